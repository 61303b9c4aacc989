# SPDX-License-Identifier: MIT
"""The class utiles-harden, and the example that is built with it and without it."""

from utiles.harden import flags, install
from utiles_lab import layout
from utiles_lab.builds import testlib
from utiles_lab.builds.meson import Meson
from utiles_lab.component import Component, Ptest

from . import _harden

_RECIPES = layout.LAYER / "recipes-core/utiles-example"
_PROJECT = _RECIPES / "utiles-example"
_PTEST = "/usr/lib/utiles-example/ptest"

_SETTINGS = _harden.settings(_RECIPES / "utiles-example_git.bb")
_THREADS = bool(flags.thread_keys(_SETTINGS))

PLAIN = Meson("utiles-example-plain", _PROJECT, ["-Dname=utiles-example-plain"])
HARDENED = _harden.Hardened(
    "utiles-example",
    Meson(
        "utiles-example-linked",
        _PROJECT,
        ["-Dtests=true"],
        cc_flags=flags.compiler_flags(_THREADS),
        link_flags=flags.linker_flags(_THREADS),
        needs=[*_harden.RUNTIME, testlib.LIBRARY],
    ),
    install.Request(_SETTINGS),
)

COMPONENT = Component(
    paths=[_RECIPES, layout.LAYER / "classes", layout.LAYER / "lib/utiles/harden"],
    device=[PLAIN, HARDENED],
    extras={"utiles-example": [PLAIN, HARDENED]},
    builds={"the example of utiles-harden": HARDENED},
    ptests=[Ptest(f"{_PTEST}/run-ptest", programs=["example"], timeout=300)],
    tidy=[PLAIN],
)
