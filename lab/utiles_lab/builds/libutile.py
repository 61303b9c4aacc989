# SPDX-License-Identifier: MIT
"""The builds of libutile's meson project. Every component depends on its core."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from utiles_lab import layout
from utiles_lab.component import Build

from . import testlib
from .meson import TIME64_OPTIONS, Meson, listed

RUN_PTEST = "/usr/lib/libutile/ptest/run-ptest"
EXAMPLES = "/usr/libexec/libutile/examples"
BENCHMARKS = "/usr/libexec/libutile/bench"

_PROGRAMS = ("bench", "examples", "tests")
_UAPI_HEADERS = sorted(layout.UAPI.glob("linux/*.h"))


def files(recipe: str) -> list[Path]:
    """Returns what the recipe lists of the project."""
    return listed(layout.LIBUTILE / "libutile.inc", layout.LIBUTILE / f"{recipe}_git.bb")


def part(recipe: str, needs: Sequence[Build] = ()) -> Meson:
    """The recipe's part alone, so that an edit to a test rebuilds nothing that needs the part."""
    name = "core" if recipe == "libutile" else recipe.removeprefix("libutile-")
    sources = [path for path in files(recipe) if path.parent.name not in _PROGRAMS]
    return Meson(recipe, layout.LIBUTILE, [f"-Dparts={name}"], needs, sources, also=[layout.UAPI])


def with_tests(build: Meson, needs: Sequence[Build] = ()) -> Meson:
    """With 64-bit time, as Yocto builds it: some of glibc's functions then have other names."""
    return replace(
        build,
        name=f"{build.name}-full",
        description=f"{build.name} with its tests",
        options=[*build.options, "-Dtests=true", *TIME64_OPTIONS],
        needs=[*build.needs, testlib.LIBRARY, *needs],
        sources=files(build.name),
    )


LIBRARY = replace(
    part("libutile"),
    # On a device, the kernel's headers provide these.
    install_files={f"usr/include/linux/{path.name}": path for path in _UAPI_HEADERS},
)
FULL = with_tests(LIBRARY)
KERNEL_TESTS = Meson(
    "utile-selftests",
    layout.KERNEL_TESTS,
    TIME64_OPTIONS,
    needs=[LIBRARY, testlib.LIBRARY],
    sources=listed(layout.KERNEL_TESTS / "utile-selftests_git.bb"),
    also=[layout.UAPI],
    description="the kernel's tests",
)
# All that libutile-ptest installs
PTESTS = [FULL, KERNEL_TESTS]
