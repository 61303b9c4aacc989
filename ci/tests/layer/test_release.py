# SPDX-License-Identifier: MIT
"""The release's version, and the image's in os-release."""

import re
from pathlib import Path

import pytest

from utiles import release


def test_the_version_replaces_any_other_and_spares_the_package(tmp_path: Path) -> None:
    packaged, installed = tmp_path / "packaged", tmp_path / "os-release"
    packaged.write_text("ID=utiles\nIMAGE_VERSION=old")
    installed.hardlink_to(packaged)
    release.stamp(installed, "My Image", "1.4.0+rc1")
    assert installed.read_text() == "ID=utiles\nIMAGE_ID=my-image\nIMAGE_VERSION=1.4.0+rc1\n"
    assert packaged.read_text() == "ID=utiles\nIMAGE_VERSION=old"


@pytest.mark.parametrize("version", ["", "1 0", "1.0\nID=other", "${VERSION}"])
def test_a_version_that_needs_quotes_is_refused(tmp_path: Path, version: str) -> None:
    with pytest.raises(ValueError, match="letters, digits"):
        release.stamp(tmp_path / "os-release", "image", version)


def test_the_layer_takes_its_version_from_one_file(layer: Path, parse) -> None:
    (layer / "VERSION").write_text("7.8.9\n")
    assert parse("conf/distro/include/utiles-device.inc").getVar("UTILES_VERSION") == "7.8.9"


def test_no_project_has_a_version_of_its_own(root: Path) -> None:
    files = [*root.glob("meta-utiles/**/VERSION"), root / "dashboard/VERSION"]
    assert {path.resolve() for path in files} == {root / "meta-utiles/VERSION"}
    for path in root.glob("meta-utiles/**/meson.build"):
        assert not re.search(r"^project\([^)]*\bversion: '", path.read_text(), re.M), path
