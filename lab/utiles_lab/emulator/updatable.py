# SPDX-License-Identifier: MIT
"""A device that boots through U-Boot and can be updated, and bundles for it."""

import copy
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from utiles import boot, bundle
from utiles_lab import layout, trees
from utiles_lab.architecture import ARCH
from utiles_lab.builds import archive, rauc
from utiles_lab.component import Build
from utiles_lab.errors import LabError, Status
from utiles_lab.trees import File

from . import disk
from .computer import BOOT_TIMEOUT
from .device import Device
from .disk import Card, LabCard
from .network import Network
from .root import Root

COMPATIBLE = f"utiles-lab-{ARCH.linux}"

_SCRIPTS = layout.LAYER / "recipes-bsp/utiles-boot/files"
# To inflate the root would cost the guest more than all the rest of an update.
_UNCOMPRESSED = ("--mksquashfs-args=-noD -noF",)


def _stamp(root: Root, version: str) -> None:
    lines = root.text("/etc/os-release").partition("IMAGE_VERSION=")[0]
    root.add_file("/etc/os-release", File(f"{lines}IMAGE_VERSION={version}\n".encode()))


def trust_files(key: Path) -> dict[str, File]:
    """Returns what makes a root trust the key in this directory, which is made if missing."""
    bundle.make_key(key)
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        bundle.write_trust(Path(scratch), COMPATIBLE, key)
        files = trees.read(Path(scratch))
    return {f"{bundle.TRUST_DIRECTORY}/{name}": file for name, file in files.items()}


def slot_files(kernel: Path, device_trees: Sequence[Path] = (), arguments: str = "") -> trees.Tree:
    """Returns what U-Boot reads from a slot."""
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        boot.write_slot(Path(scratch), _SCRIPTS, kernel, device_trees, "", arguments)
        files = trees.read(Path(scratch))
    return {f"{boot.SLOT_DIRECTORY}/{name}": file for name, file in files.items()}


class UpdatableDevice(Device):
    """It restarts by itself. Before the next command after that, call wait_for_restart()."""

    def __init__(
        self,
        key: Path,
        version: str = "1.0",
        extras: Sequence[Build] = (),
        network: Network | None = None,
        units: Sequence[str] | None = None,
        smp: bool = True,
        without: Sequence[str] = (),
    ) -> None:
        extras = [rauc.LIBRARIES, rauc.PROGRAM, *extras]
        super().__init__(extras=extras, network=network, units=units, smp=smp, without=without)
        self._key = key
        self.kernel = self._board.kernel / ARCH.kernel_image
        loaders = archive.single_package("u-boot-qemu") / "usr/lib/u-boot"
        self._board = replace(self._board, boot_loader=loaders / ARCH.u_boot / "u-boot.bin")

        self.root.enable("utiles-slots.service")
        _stamp(self.root, version)
        for name, file in (trust_files(key) | slot_files(self.kernel)).items():
            self.root.add_file(name, file)
        with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
            boot.write_boot_files(Path(scratch), _SCRIPTS, "none")
            self.root.add_host_path("/boot", Path(scratch))

    def make_disk(self) -> Card:
        if not self._disk:
            self.root.finish()
            self._disk = LabCard(self.root, updatable=True)
        return self._disk

    def make_root(self, path: Path, version: str, files: Mapping[str, File] | None = None) -> None:
        """Writes the device's first root as a slot holds it, with `files` added or replaced."""
        size = self.make_disk().partitions()[1].size
        root = copy.copy(self.root)
        root.entries = dict(root.entries)
        _stamp(root, version)
        for name, file in (files or {}).items():
            root.add_file(name, file)
        disk.write_root(root, path, size)

    def make_bundle(
        self,
        path: Path,
        version: str,
        files: Mapping[str, File] | None = None,
        key: Path | None = None,
        compatible: str = COMPATIBLE,
        compressed: bool = False,
    ) -> Path:
        """Signs what make_root() writes."""
        with tempfile.NamedTemporaryFile(dir=path.parent) as image:
            self.make_root(Path(image.name), version, files)
            signing = (key or self._key, rauc.on_host(), () if compressed else _UNCOMPRESSED)
            bundle.write(path, Path(image.name), compatible, version, *signing)
        return path

    def wait_for_restart(self, timeout: float = BOOT_TIMEOUT, units: bool = True) -> None:
        """Returns when every unit has started again or, without `units`, the agent."""
        deadline = time.monotonic() + timeout
        self._await_agent(timeout)
        if units:
            self._await_units(deadline, timeout)

    def wait_for_log(self, text: str, timeout: float = BOOT_TIMEOUT) -> None:
        """Waits for a message on the console. No crash up to its end counts as a failure."""
        running = self._running()
        if not running.wait(lambda: text in running.log(), timeout):
            raise LabError(f"no {text!r} in the log:\n{running.log()[-2000:]}", Status.TIMEOUT)
        running.excused += running.log().index(text) + len(text)

    def status(self) -> dict[str, str]:
        lines = self.output(["cat", "/run/utiles-update/status"]).splitlines()
        return dict(line.partition("=")[::2] for line in lines)
