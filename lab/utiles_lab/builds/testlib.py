# SPDX-License-Identifier: MIT
"""The builds of what tests and benchmarks share."""

from utiles_lab import layout

from . import archive
from .meson import TIME64_OPTIONS, Meson, listed

_COMMON = layout.TESTLIB / "utile-testlib.inc"

LIBRARY = Meson(
    "utile-testlib",
    layout.TESTLIB,
    TIME64_OPTIONS,
    sources=listed(_COMMON, layout.TESTLIB / "utile-testlib_git.bb"),
)
# Built against Debian's libcrypto, it links with that and with the layer's, which is newer.
CENSUS = Meson(
    "utile-census",
    layout.TESTLIB,
    ["-Dcensus=true", *TIME64_OPTIONS],
    needs=[archive.Packages("libssl-dev")],
    sources=listed(_COMMON, layout.TESTLIB / "utile-census_git.bb"),
)
