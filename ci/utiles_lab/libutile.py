# SPDX-License-Identifier: MIT
"""Cross-builds and installs libutile with its own meson project."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import cache, host, layout, trees
from .steps import Step, jobs, output
from .trees import File, Tree

RUN_PTEST = "/usr/lib/libutile/ptest/run-ptest"
EXAMPLES = "/usr/libexec/libutile/examples"
BENCHMARKS = "/usr/libexec/libutile/bench"

_PROJECT = layout.LIBUTILE.relative_to(layout.ROOT)
_HEADER = layout.UAPI.relative_to(layout.ROOT) / "linux/utile.h"
_CROSS_FILE = "ci/guest/armhf.ini"

_SETUP = ("--prefix=/usr", "--libdir=lib", "--libexecdir=libexec", "--werror")
_PROGRAMS = ("-Dtests=true", "-Dexamples=true", "-Dbenchmarks=true")
_TIME64 = "-D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64"


def sources() -> Tree:
    """Returns the build's inputs, named as in the checkout."""
    project = {str(_PROJECT / name): file for name, file in trees.read(layout.LIBUTILE).items()}
    return project | {str(name): File.read(layout.ROOT / name) for name in (_HEADER, _CROSS_FILE)}


@dataclass(frozen=True)
class Variant:
    name: str
    title: str
    options: tuple[str, ...]

    def install(self) -> Path:
        """Returns the root of an installation."""
        tree = sources()

        def make(into: Path) -> None:
            step = cache.step(self.name, f"building {self.title}")
            build = self._configure(step, tree)
            step.run(["ninja", "-C", build, f"-j{jobs()}"])
            step.run(["meson", "install", "-C", build, "--no-rebuild", "--destdir", into])
            # On a device, the kernel's headers provide this one.
            trees.write(into / "usr/include/linux/utile.h", tree[str(_HEADER)])

        return cache.result(self.name, cache.key(self._tools_key(), tree), make)

    @contextmanager
    def configured(self) -> Iterator[tuple[Path, Path]]:
        """Yields a copy of the project, and the directory with its compile_commands.json."""
        with cache.lock(self.name):
            step = cache.step(self.name, f"configuring {self.title}")
            build = self._configure(step, sources())
            step.run(["ninja", "-C", build, "build.ninja"])
            yield build.with_name("checkout") / _PROJECT, build

    def _tools_key(self) -> str:
        return cache.key(host.toolchain(), _SETUP, self.options)

    def _configure(self, step: Step, tree: Tree) -> Path:
        # Start afresh after what ninja cannot notice: a new header that hides another, or a
        # change to the options and tools that meson records once.
        settings = [_CROSS_FILE, _PROJECT / "meson.build", _PROJECT / "meson_options.txt"]
        work = cache.workspace(
            self.name,
            cache.key(
                self._tools_key(),
                output(["meson", "--version"]),
                [name for name in tree if name.endswith(".h")],
                [tree[str(name)] for name in settings],
            ),
        )
        checkout, build = work / "checkout", work / "build"
        trees.sync(checkout, dict(tree))
        if not (build / "build.ninja").exists():
            shutil.rmtree(build, ignore_errors=True)
            options = [f"--cross-file={checkout / _CROSS_FILE}", *_SETUP, *self.options]
            step.run(["meson", "setup", *options, build, checkout / _PROJECT])
        return build


LIBRARY = Variant("libutile", "libutile", ())
FULL = Variant("libutile-full", "libutile with its tests, examples and benchmarks", _PROGRAMS)
TIME64 = Variant(
    "libutile-time64",
    "libutile with 64-bit time",
    (*_PROGRAMS, f"-Dc_args={_TIME64}", f"-Dcpp_args={_TIME64}"),
)
