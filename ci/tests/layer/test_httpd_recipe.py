# SPDX-License-Identifier: MIT
"""The recipe of httpd and the lab use the same patches, and the image has no test module."""

import re
from pathlib import Path

LAYER = Path(__file__).resolve().parents[3] / "meta-utiles"
RECIPE = LAYER / "recipes-apps/apache2"


def test_the_recipe_lists_the_patches_that_the_lab_applies() -> None:
    listed = re.findall(r"file://patches/(\S+)", (RECIPE / "apache2-utiles.inc").read_text())
    assert listed
    assert listed == sorted(path.name for path in (RECIPE / "files/patches").iterdir())


def test_the_image_has_the_server_but_not_its_tests() -> None:
    image = (LAYER / "recipes-core/images/utiles-image.bb").read_text()
    assert "apache2" in image.split()
    assert "ptest" not in image
