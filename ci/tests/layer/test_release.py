# SPDX-License-Identifier: MIT
"""The image's version in os-release."""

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
