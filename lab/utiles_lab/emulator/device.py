# SPDX-License-Identifier: MIT
"""The lab's own device: Debian's systemd and every component, on one of the lab's kernels."""

from collections.abc import Sequence

from utiles_lab.builds.kernel import Kernel
from utiles_lab.component import Build

from . import program, qemu
from .computer import Computer, UnitsFailedError
from .device_root import DeviceRoot
from .disk import Card, LabCard
from .network import Network

__all__ = ["Device", "Network", "UnitsFailedError"]


class Device(Computer):
    root: DeviceRoot

    def __init__(
        self,
        machine: str = "virt",
        kernel: str = "production",
        count: bool = False,
        extras: Sequence[Build] = (),
        files: Sequence[str] = (),
        network: Network | None = None,
        units: Sequence[str] | None = None,
        smp: bool = True,
        without: Sequence[str] = (),
    ) -> None:
        self.root = DeviceRoot(extras, units, without)
        if network:
            self.root.add_network(network)
        program.add_files(self.root, files)
        built = Kernel.load(kernel, device=True).build()
        super().__init__(qemu.Board(built, machine, count, smp), network)

    def make_disk(self) -> Card:
        if not self._disk:
            self.root.finish()
            self._disk = LabCard(self.root)
        return self._disk
