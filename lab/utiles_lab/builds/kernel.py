# SPDX-License-Identifier: MIT
"""Builds the lab's kernels from Linux, the layer's overlay and the layer's patches."""

import functools
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from utiles import kconfig
from utiles.patches import series
from utiles_lab import cache, host, layout, trees
from utiles_lab.architecture import ARCH, ARCHITECTURES, BOARD_VARIABLE, chosen
from utiles_lab.errors import LabError
from utiles_lab.steps import Step, jobs, output
from utiles_lab.trees import File, Tree

from . import archive
from .patching import changed_files

VERSION = "6.18.15-1~bpo13+1"
SUITE = "trixie-backports"
# Debian keeps 6.18 only as a leftover, so kernel.org stands behind it.
RELEASE = "v6.x/linux-6.18.15.tar.xz"
RELEASE_SHA256 = "7c716216c3c4134ed0de69195701e677577bbcdd3979f331c182acd06bf2f170"

NAMES = ("production", "debug", "stock")
_BOOT = f"arch/{ARCH.linux}/boot"
_DTBS = [f"{_BOOT}/dts/{name}" for name in ARCH.dtbs]
PRODUCTS = (f"{_BOOT}/{ARCH.kernel_image}", *_DTBS, "vmlinux", ".config")

# The same sources give the same image, and so the same instruction counts.
MAKE_VARIABLES = (
    f"ARCH={ARCH.linux}",
    f"CROSS_COMPILE={ARCH.cross}",
    "KBUILD_BUILD_HOST=lab",
    "KBUILD_BUILD_TIMESTAMP=2026-01-01",
    "KBUILD_BUILD_USER=utiles",
    "KBUILD_BUILD_VERSION=1",
)

_CONFIGS = layout.LAB / "kernel"
_BASE = ("base", "utiles")
_DEVICE = ("device", "utiles-image")
_PRODUCTION = (*_BASE, *_DEVICE, "production", "utiles-hardening")
# Not hardened: it has /dev/mem and the like, to test that they do not reach a tile.
_DEBUG = (*_BASE, "debug")
# The last line for an option wins.
_FRAGMENTS = {
    "production": _PRODUCTION,
    "stock": _PRODUCTION,
    "debug": _DEBUG,
    "debug-device": (*_DEBUG, *_DEVICE, "radios"),
}

_SIGN = ("scripts/sign-file", "sha512", "certs/signing_key.pem", "certs/signing_key.x509")

# sparse cannot follow guard() and scoped_guard(). On the debug kernel, lockdep checks locks.
_SPARSE = ("C=2", "CF=-Wno-context")


@functools.cache
def source() -> Path:
    """Returns the pristine kernel tree."""
    host.toolchain()
    site = os.environ.get("UTILES_KERNEL_MIRROR") or "https://cdn.kernel.org/pub/linux/kernel"
    release = archive.Release(f"{site.rstrip('/')}/{RELEASE}", RELEASE_SHA256)
    return archive.Source("linux", VERSION, SUITE, release).tree()


def _base_key() -> str:
    return cache.key((source().parent / "version").read_text(), host.toolchain(), MAKE_VARIABLES)


def board_of(name: str) -> str:
    """By default the two usual kernels cover both boards. ARMv7's have no board."""
    usual = "pi5" if name.startswith("debug") else "pi4"
    return chosen(BOARD_VARIABLE, ARCH.boards) or (usual if ARCH.boards else "")


def _fragment(name: str) -> str:
    """Returns its common part, and then the architecture's. It may lack either."""
    if name.startswith("utiles"):
        paths = [layout.KERNEL_FILES / f"{each}.cfg" for each in (name, f"{name}-{ARCH.linux}")]
    else:
        paths = [top / f"{name}.cfg" for top in (_CONFIGS, _CONFIGS / ARCH.linux)]
    return "\n".join(path.read_text() for path in paths if path.exists())


def _overlay() -> Tree:
    """Leaves out the other architecture's files, so that an edit there rebuilds nothing here."""
    foreign = tuple(
        prefix
        for other in ARCHITECTURES.values()
        if other is not ARCH
        for prefix in (
            f"arch/{other.linux}/",
            f"include/uapi/linux/utile_{other.linux}.h",
            f"security/utile/{other.backend}/",
        )
    )
    files = trees.read(layout.OVERLAY).items()
    return {name: file for name, file in files if not name.startswith(foreign)}


@dataclass(frozen=True)
class Kernel:
    """A snapshot of everything that goes into one kernel."""

    name: str
    options: dict[str, str]
    overlay: Tree
    patches: Tree

    @classmethod
    def load(cls, name: str, device: bool = False) -> "Kernel":
        """The debug kernel builds much sooner without what only a `device` needs."""
        stock = name == "stock"
        if device and name == "debug":
            name = "debug-device"
        fragments = list(_FRAGMENTS[name])
        if board := board_of(name):
            fragments.append(board)
            name = f"{name}-{board}"
        options = kconfig.parse("\n".join(map(_fragment, fragments)))
        if stock:
            options = {k: v for k, v in options.items() if "_SECURITY_UTILE" not in k}
            return cls(name, options, {}, {})
        names = series(layout.PATCHES, ARCH.linux)
        patches = {patch: File.read(layout.PATCHES / patch) for patch in names}
        return cls(name, options, _overlay(), patches)

    @property
    def key(self) -> str:
        return cache.key(_base_key(), PRODUCTS, self.options, self.overlay, self.patches)

    def build(self) -> Path:
        """Returns a directory with the PRODUCTS."""

        def make(into: Path) -> None:
            step = cache.step(self._lock, f"building the {self.name} kernel")
            objects = self._prepare(step)
            _make(step, objects, ARCH.kernel_image, *ARCH.dtbs)
            for product in PRODUCTS:
                shutil.copy(objects / product, into)

        return cache.result(self._lock, self.key, make)

    def module(self, name: str, signed: bool = False) -> Path:
        """Returns one of the lab's modules. Only the production kernel loads modules."""
        sources = trees.read(layout.MODULES / name)

        def make(into: Path) -> None:
            step = cache.step("module", f"building the module {name}")
            trees.sync(into / "sources", sources)
            with cache.lock(self._lock):
                objects = self._prepare(step)
                _make(step, objects, "modules")
                _make(step, objects, f"M={into / 'sources'}", "modules")
                if signed:
                    step.run([*_SIGN, into / "sources" / f"{name}.ko"], cwd=objects)
            (into / "sources" / f"{name}.ko").rename(into / f"{name}.ko")
            shutil.rmtree(into / "sources")

        digest = cache.key(self.key, sources, signed)
        return cache.result("module", digest, make) / f"{name}.ko"

    def sparse(self, sources: Sequence[str]) -> str:
        """Returns what sparse says about these C files of the overlay."""

        def check(into: Path) -> None:
            step = cache.step("sparse", "running sparse")
            targets = [f"{name[:-2]}.o" for name in sources]
            with cache.lock(self._lock):
                _make(step, self._prepare(step), *_SPARSE, *targets)
            shutil.copy(step.log, into / "log")

        digest = cache.key(self.key, sources, _SPARSE, output(["sparse", "--version"]))
        return (cache.result("sparse", digest, check) / "log").read_text()

    @property
    def _lock(self) -> str:
        return f"kernel-{self.name}"

    def _prepare(self, step: Step) -> Path:
        """Brings this kernel's tree and .config up to date, and returns its object directory."""
        work = cache.workspace(self._lock, _base_key())
        tree, objects = work / "linux", work / "objects"
        if not tree.exists():
            shutil.rmtree(work / "partial", ignore_errors=True)
            step.run(["cp", "--archive", "--link", source(), work / "partial"])
            (work / "partial").rename(tree)
        trees.sync(tree, changed_files(step, source(), self.overlay, self.patches), source())

        objects.mkdir(exist_ok=True)
        wanted = "".join(f"{name}={value}\n" for name, value in self.options.items())
        (work / "wanted.cfg").write_text(wanted)
        _make(step, objects, f"KCONFIG_ALLCONFIG={work / 'wanted.cfg'}", "alldefconfig")
        # Kconfig silently drops an option whose dependency is missing.
        check = kconfig.problems if self.overlay else kconfig.unmet
        if problems := check(wanted, (objects / ".config").read_text()):
            raise LabError("\n  ".join(["options did not reach the final .config:", *problems]))
        return objects


def _make(step: Step, objects: Path, *arguments: str) -> None:
    command = ["make", f"-j{jobs()}", f"O={objects}", *MAKE_VARIABLES, *arguments]
    step.run(command, cwd=objects.with_name("linux"))
