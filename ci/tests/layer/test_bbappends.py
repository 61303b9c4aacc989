# SPDX-License-Identifier: MIT
"""No bbappend does anything unless the distro feature is on."""

import re
from pathlib import Path

import pytest

LAYER = Path(__file__).resolve().parents[3] / "meta-utiles"
GUARDED = (
    r"require \$\{@bb\.utils\.contains\('DISTRO_FEATURES', 'utiles(-device)?', '[^']+', '', d\)\}"
)


@pytest.mark.parametrize("path", sorted(LAYER.rglob("*.bbappend")), ids=lambda path: path.name)
def test_it_only_requires_a_file_under_the_feature(path: Path) -> None:
    lines = [line for line in path.read_text().splitlines() if line and not line.startswith("#")]
    assert lines
    assert all(re.fullmatch(GUARDED, line) for line in lines)
