# SPDX-License-Identifier: MIT
"""Boots an image that Yocto has built: its own kernel and root, with the lab's agent in RAM."""

import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path

from utiles.boot import SLOT_DIRECTORY
from utiles_lab import host, layout
from utiles_lab.architecture import ARCH, ARCHITECTURES, Machine
from utiles_lab.errors import LabError
from utiles_lab.steps import output
from utiles_lab.trees import File, write

from . import program, qemu
from .computer import Computer
from .disk import Card, FlashedCard
from .initramfs import Initramfs
from .network import Network
from .root import Root, guest_program

# The names of kernels on a boot partition, and the machine for each
_KERNELS = {
    "arm": {"kernel7.img": "raspi2b", "zImage": "virt"},
    "arm64": {"kernel8.img": "virt", "kernel_2712.img": "virt", "Image": "virt"},
}
# QEMU has no Pi 4 or 5, so their kernels must be able to drive virt.
_VIRT_DRIVERS = ("virtio-mmio", "virtio_blk", "virtio_console")
# QEMU has no later Pi with a 32-bit CPU, and one kernel serves them all.
_PI_TREE = f"{SLOT_DIRECTORY}/trees/raspberrypi,2-model-b.dtb"
# The lab decides where the log goes, and that a crash ends the run.
_REPLACED = ("console=", "panic=")

_GUEST = layout.LAB / "guest"
_SETTINGS = ("systemd/system/lab-agent.service", "systemd/system.conf.d/lab.conf")
_UNITS = "/run/systemd/system"


class _Brought(Root):
    """What the user brings. It never reaches the image's root."""

    lab = "/run/lab"

    def add_components(self, installations: Sequence[Path]) -> None:
        """Adds nothing: a program is to meet the image's own libraries."""


def _find_kernel(image: Path, boot: Path) -> Path:
    for arch in (ARCH.linux, *ARCHITECTURES):
        for kernel in (boot / name for name in _KERNELS[arch] if (boot / name).exists()):
            if arch != ARCH.linux:
                raise LabError(f"{image} is for {ARCHITECTURES[arch].title}; use --arch {arch}")
            if kernel.suffix == ".img" and _KERNELS[arch][kernel.name] == "virt":
                _check_drivers(kernel)
            return kernel
    raise LabError(f"{image} has no kernel named {' or '.join(_KERNELS[ARCH.linux])}")


def _take_slots_kernel(card: Card, boot: Path) -> None:
    """On a Pi, it takes the place of U-Boot, which has the name of the board's kernel."""
    for kernel in (boot / each.kernel_image for each in ARCHITECTURES.values()):
        card.get_root_file(f"{SLOT_DIRECTORY}/{kernel.name}", kernel)
        if kernel.exists() and (loader := next(boot.glob("kernel*.img"), None)):
            kernel.replace(loader)


def _check_drivers(kernel: Path) -> None:
    code = kernel.read_bytes()
    if lacking := [name for name in _VIRT_DRIVERS if name.encode() not in code]:
        raise LabError(
            f"QEMU has no Pi 4 or 5, and {kernel.name} lacks {', '.join(lacking)} for virt; "
            "build the image for qemuarm64"
        )


def _be_the_firmware(card: Card, boot: Path, tree: Path) -> list[str]:
    """Writes a Pi's device tree, and returns its kernel's arguments. QEMU runs no firmware."""
    host.require(["device-tree-compiler"])
    card.get_root_file(_PI_TREE, tree)
    if not tree.exists():
        raise LabError(f"the image lacks {_PI_TREE}, which QEMU's Pi needs")
    arguments = output(["fdtget", "--default=", tree, "/chosen", "bootargs"]).split()
    arguments += (boot / "cmdline.txt").read_text("latin-1").split()
    return [each for each in arguments if not each.startswith(_REPLACED)]


def _initramfs(machine: Machine) -> Initramfs:
    """Its init hands all that is in /run on to the image."""
    root = Initramfs([])
    root.add_file("/init", File.read(_GUEST / "image/init"))
    root.add_file("/lab/fit-sd-card", File.read(_GUEST / "device/lab/fit-sd-card"))
    root.add_file("/run/lab/agent", guest_program("agent"))
    for name in _SETTINGS:
        text = (_GUEST / "device/etc" / name).read_text().replace("/lab", "/run/lab")
        root.add_file(f"/run/{name}", File(text.encode()))
    root.add_host_path(f"{_UNITS}/lab-files.service", _GUEST / "image/lab-files.service")
    for unit in ("lab-agent.service", "lab-files.service"):
        root.add_link(f"{_UNITS}/sysinit.target.wants/{unit}", f"../{unit}")
    # A login would take the agent's line, and QEMU's SD card is too slow to erase.
    for unit in (f"serial-getty@{Path(machine.line).name}.service", "utiles-grow.service"):
        root.add_link(f"{_UNITS}/{unit}", "/dev/null")
    return root


class Image(Computer):
    """Runs on a copy of the file. `root` takes files for /tmp and /boot."""

    def __init__(
        self,
        path: Path,
        count: bool = False,
        files: Sequence[str] = (),
        network: Network | None = None,
    ) -> None:
        self.root = _Brought()
        program.add_files(self.root, files)
        self._card = FlashedCard(path)
        self._scratch = tempfile.TemporaryDirectory(prefix="utiles-")
        self._files = Path(self._scratch.name)
        boot = self._files / "boot"
        boot.mkdir()
        self._card.get_boot_files(boot)
        _take_slots_kernel(self._card, boot)

        kernel = _find_kernel(path, boot)
        self.machine = _KERNELS[ARCH.linux][kernel.name]
        kernel.rename(self._files / ARCH.kernel_image)
        on_a_pi = self.machine == "raspi2b"
        self._arguments = (
            _be_the_firmware(self._card, boot, self._files / Path(ARCH.dtbs[0]).name)
            if on_a_pi
            else []
        )
        super().__init__(qemu.Board(self._files, self.machine, count), network)

    def close(self) -> None:
        super().close()
        self._card.close()
        self._scratch.cleanup()

    def make_disk(self) -> Card:
        if not self._disk:
            self._place_files()
            self._disk = self._card
        return self._disk

    def _place_files(self) -> None:
        initramfs, for_card = _initramfs(ARCH.machines[self.machine]), self._files / "for-card"
        for_card.mkdir()
        for path, entry in self.root.entries.items():
            if path.is_relative_to("/tmp"):
                initramfs.entries["/run/lab" / path.relative_to("/")] = entry
            elif path.is_relative_to(self.root.lab):
                initramfs.entries[path] = entry
            elif stat.S_ISREG(entry.mode):
                if not path.is_relative_to("/boot"):
                    raise LabError(f"cannot copy to {path}: an image takes only /tmp and /boot")
                write(for_card / path.relative_to("/boot"), File(entry.data()))
        self._card.put_boot_files(for_card)
        with (self._files / "initrd").open("wb") as file:
            initramfs.write(file)

    def _boot_options(self) -> tuple[list[str], list[str]]:
        return ["-initrd", str(self._files / "initrd")], list(self._arguments)
