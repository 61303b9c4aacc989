# SPDX-License-Identifier: MIT
"""Builds and installs a meson project of the checkout, for the guest or for the host."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from utiles_lab import cache, component, host, layout, trees
from utiles_lab.architecture import ARCH
from utiles_lab.component import Build
from utiles_lab.steps import Step, jobs, output
from utiles_lab.trees import Tree

from . import interface
from .sysroot import Sysroot

_TIME64 = "-D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64"
TIME64_OPTIONS = (f"-Dc_args={_TIME64}", f"-Dcpp_args={_TIME64}")

CROSS_FILE = "\n".join(
    [
        "[binaries]",
        f"c = '{ARCH.cross}gcc'",
        f"cpp = '{ARCH.cross}g++'",
        *(f"{tool} = '{ARCH.cross}{tool}'" for tool in ("ar", "objcopy", "strip")),
        "[host_machine]",
        "system = 'linux'",
        f"cpu_family = '{ARCH.meson_family}'",
        f"cpu = '{ARCH.meson_cpu}'",
        "endian = 'little'",
    ]
)
_SETUP = ("--prefix=/usr", "--libdir=lib", "--libexecdir=libexec", "--werror")
_LINKED = ("executable", "shared library", "shared module")


def _name(path: Path) -> str:
    return str(path.relative_to(layout.ROOT))


def listed(*metadata: Path) -> list[Path]:
    """Returns the files and directories beside them that these bitbake files have in SRC_URI."""
    return [
        path.parent / name
        for path in metadata
        for name in re.findall(r'(?:^ +|^SRC_URI \S+ ")file://([^\s"]+)', path.read_text(), re.M)
    ]


@dataclass(frozen=True)
class Meson:
    # Names its place in the cache, so each set of options needs its own.
    name: str
    project: Path
    options: Sequence[str] = ()
    # What it is built against, with what those need in turn
    needs: Sequence[Build] = ()
    # The files and directories of the project that it reads, if not all
    sources: Sequence[Path] = ()
    # Files and directories outside the project that it reads, by relative paths
    also: Sequence[Path] = ()
    # Files to add to the installation, from among the project's and `also`
    install_files: Mapping[str, Path] = field(default_factory=dict)
    # For the compiler's command and for every link, beside those that find `needs`
    cc_flags: Sequence[str] = ()
    link_flags: Sequence[str] = ()
    native: bool = False
    host_packages: Sequence[str] = ()
    description: str = ""

    @property
    def title(self) -> str:
        return self.description or self.name

    @property
    def paths(self) -> Sequence[Path]:
        return self.sources or [self.project]

    def install(self) -> Path:
        tree, needs = self._sources(), component.install(self.needs)

        def make(into: Path) -> None:
            step = cache.step(self.name, f"building {self.title}")
            build = self._configure(step, tree, needs)
            step.run(["ninja", "-C", build, f"-j{jobs()}"])
            step.run(["meson", "install", "-C", build, "--no-rebuild", "--destdir", into])
            for name, path in self.install_files.items():
                trees.write(into / name, tree[_name(path)])

        digest = cache.key(self._tools_key(), tree, interface.keys(needs), list(self.install_files))
        return cache.result(self.name, digest, make)

    @contextmanager
    def configured(self) -> Iterator[tuple[Step, Path]]:
        """Yields the build directory, for `meson test` and the like."""
        needs = component.install(self.needs)
        with cache.lock(self.name):
            step = cache.step(self.name, f"configuring {self.title}")
            build = self._configure(step, self._sources(), needs)
            step.run(["ninja", "-C", build, "build.ninja"])
            yield step, build

    @contextmanager
    def tidy_arguments(self) -> Iterator[dict[Path, list[str]]]:
        with self.configured() as (_, build):
            copy = build.with_name("checkout") / _name(self.project)
            commands = json.loads((build / "compile_commands.json").read_text())
            sources = {(build / command["file"]).resolve() for command in commands}
            yield {
                self.project / path.relative_to(copy): [f"-p={build}", str(path)]
                for path in sorted(sources)
                if path.is_relative_to(copy) and path.suffix in (".c", ".cc", ".cpp")
            }

    def _sources(self) -> Tree:
        return trees.snapshot([*self.paths, *self.also])

    def _tools_key(self) -> str:
        tools = host.toolchain()
        host.require(self.host_packages)
        native = host.versions(["gcc", "libc6-dev", *self.host_packages]) if self.native else None
        flags = [*self.cc_flags, *self.link_flags]
        return cache.key(tools, native, CROSS_FILE, _SETUP, (*self.options, *flags))

    def _configure(self, step: Step, tree: Tree, needs: Sequence[Path]) -> Path:
        # Start afresh after what ninja cannot notice: a new header that hides another, or a
        # change to the options, tools and dependencies that meson records once.
        settings = [self.project / "meson.build", self.project / "meson_options.txt"]
        work = cache.workspace(
            self.name,
            cache.key(
                self._tools_key(),
                output(["meson", "--version"]),
                [name for name in tree if name.endswith(".h")],
                {name: tree.get(name) for name in map(_name, settings)},
                [path.read_bytes() for need in needs for path in sorted(need.rglob("*.pc"))],
                bool(needs),
            ),
        )
        checkout, build, sysroot = work / "checkout", work / "build", Sysroot(work / "sysroot")
        trees.sync(checkout, dict(tree))
        sysroot.update(needs, _linked(build))
        if not (build / "build.ninja").exists():
            shutil.rmtree(build, ignore_errors=True)
            files = []
            if not self.native:
                files.append(work / "cross.ini")
                files[-1].write_text(CROSS_FILE)
            if needs or self.cc_flags or self.link_flags:
                files.append(work / "sysroot.ini")
                files[-1].write_text(self._machine_file(sysroot))
            options = [f"--{'native' if self.native else 'cross'}-file={path}" for path in files]
            options += [*_SETUP, *self.options]
            step.run(["meson", "setup", *options, build, checkout / _name(self.project)])
        return build

    def _machine_file(self, sysroot: Sysroot) -> str:
        # In the compiler's command, the flags outlive a -Dc_args among the options.
        flags = [*self.cc_flags, *(f"-isystem{path}" for path in sysroot.include_directories)]
        link_flags = [*sysroot.ldflags, *self.link_flags]
        search = sysroot.pkg_config_path
        if self.native:
            search += output(["pkg-config", "--variable=pc_path", "pkg-config"]).strip().split(":")
        prefix = "" if self.native else ARCH.cross
        return "\n".join(
            [
                "[binaries]",
                f"c = {[f'{prefix}gcc', *flags]}",
                f"cpp = {[f'{prefix}g++', *flags]}",
                "pkgconfig = 'pkg-config'",
                "pkg-config = 'pkg-config'",
                "[properties]",
                f"sys_root = '{sysroot.path}'",
                f"pkg_config_libdir = {search}",
                "[built-in options]",
                f"c_link_args = {link_flags}",
                f"cpp_link_args = {link_flags}",
            ]
        )


def _linked(build: Path) -> list[Path]:
    listing = build / "meson-info/intro-targets.json"
    targets = json.loads(listing.read_text()) if listing.exists() else []
    return [Path(name) for t in targets if t["type"] in _LINKED for name in t["filename"]]
