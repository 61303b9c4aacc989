# SPDX-License-Identifier: MIT
"""bmaptool writes every block of the image, so nothing that a card held there survives."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import bb
import pytest

from utiles_lab import host

MIB = 1 << 20


@pytest.fixture
def d(parse: Callable[..., Any], tmp_path: Path) -> Any:
    with (tmp_path / "image.wic").open("wb") as wic:
        wic.write(b"boot")
        wic.seek(3 * MIB)
        wic.write(b"root")
        wic.truncate(9 * MIB)
    return parse(
        "classes-recipe/utiles-overwrite.bbclass",
        IMGDEPLOYDIR=str(tmp_path),
        IMAGE_NAME="image",
        IMAGE_FSTYPES="wic wic.bmap",
    )


def mapped(directory: Path) -> int:
    """Map the image as the build does, and return the bytes that bmaptool would write."""
    host.require(["bmap-tools"])
    bmap = directory / "image.wic.bmap"
    subprocess.run(["bmaptool", "create", directory / "image.wic", "-o", bmap], check=True)
    root = ElementTree.parse(bmap)
    return int(root.findtext("MappedBlocksCount")) * int(root.findtext("BlockSize"))


def test_the_map_covers_the_image(d: Any, run: Callable[[Any, str], None], tmp_path: Path) -> None:
    image = (tmp_path / "image.wic").read_bytes()
    script = "out=image\n" + d.getVar("IMAGE_CMD:wic")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)

    assert (tmp_path / "image.wic").read_bytes() == image
    assert mapped(tmp_path) == len(image)
    run(d, "utiles_check_bmap")


def test_a_map_with_holes_stops_the_build(
    d: Any, run: Callable[[Any, str], None], tmp_path: Path, caplog: pytest.LogCaptureFixture
) -> None:
    assert mapped(tmp_path) < MIB
    assert "utiles_check_bmap" in d.getVarFlag("do_image_wic", "postfuncs").split()
    with pytest.raises(bb.BBHandledException):
        run(d, "utiles_check_bmap")
    assert "old data" in caplog.text
