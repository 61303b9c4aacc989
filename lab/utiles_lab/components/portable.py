# SPDX-License-Identifier: MIT
"""The libraries on the host, which has no tiles and is most likely 64-bit."""

from dataclasses import replace

from utiles_lab import layout
from utiles_lab.builds import libutile, testlib
from utiles_lab.builds.meson import Meson
from utiles_lab.checks import lint
from utiles_lab.checks.tally import Tally
from utiles_lab.component import Component
from utiles_lab.steps import jobs

_TESTS = layout.LIBUTILE / "tests/portable"
_RECIPES = ("libutile", "libutile-policy", "libutile-harden")

_BUILD = Meson(
    "libutile-portable",
    layout.LIBUTILE,
    ["-Dparts=core,policy,harden", "-Dtests=true"],
    needs=[replace(testlib.LIBRARY, name="utile-testlib-native", native=True)],
    sources=[*(path for recipe in _RECIPES for path in libutile.files(recipe)), _TESTS],
    also=[layout.UAPI],
    native=True,
    host_packages=["g++"],
    description="the libraries for the host",
)
_INCLUDES = (
    *(layout.LIBUTILE / name for name in ("include", "src", "src/arch/generic", "src/internal")),
    layout.TESTLIB / "include",
)


def _test(tally: Tally) -> None:
    with tally.check("the libraries on the host"), _BUILD.configured() as (step, build):
        step.run(["ninja", "-C", build, f"-j{jobs()}"])
        step.run(["meson", "test", "-C", build, "--print-errorlogs"])


COMPONENT = Component(
    paths=[_TESTS],
    parts={"portable": _test},
    tidy=[
        lint.CFiles(
            sorted(_TESTS.glob("*.c")),
            flags=lambda: ["-D_GNU_SOURCE", *(f"-I{path}" for path in _INCLUDES)],
        )
    ],
)
