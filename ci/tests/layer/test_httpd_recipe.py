# SPDX-License-Identifier: MIT
"""The recipe of httpd and the lab use the same patches."""

import re
from pathlib import Path

LAYER = Path(__file__).resolve().parents[3] / "meta-utiles"
RECIPE = LAYER / "recipes-apps/apache2"


def test_the_recipe_lists_the_patches_that_the_lab_applies() -> None:
    listed = re.findall(r"file://patches/(\S+)", (RECIPE / "apache2-utiles.inc").read_text())
    assert listed
    assert listed == sorted(path.name for path in (RECIPE / "files/patches").iterdir())
