# SPDX-License-Identifier: MIT
"""What the lab knows of the processors that it builds for and emulates.

One process of the lab serves one architecture, ARCH, which its environment chooses.
"""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from .errors import LabError

ARCH_VARIABLE = "UTILES_ARCH"
BOARD_VARIABLE = "UTILES_BOARD"
KPTI_VARIABLE = "UTILES_KPTI"
INNER_VARIABLE = "UTILES_INNER"


@dataclass(frozen=True)
class Machine:
    """One of QEMU's, with two serial lines: one for the kernel's log, one for the program."""

    options: str
    one_cpu: str
    four_cpus: str
    console: str
    line: str
    # For the device
    disk_options: str
    device_arguments: str
    card: str
    # QEMU makes the device tree of the others.
    needs_dtb: bool = False


@dataclass(frozen=True)
class Board:
    """A Pi that QEMU lacks. Its CPU goes in virt, and a fragment of its name in the kernel."""

    name: str
    cpu: str
    page_size: int
    usual_kpti: bool

    def has_kpti(self) -> bool:
        choice = chosen(KPTI_VARIABLE, ("on", "off"))
        return choice == "on" if choice else self.usual_kpti


@dataclass(frozen=True)
class Architecture:
    title: str
    # Its name in each of these projects
    debian: str
    triplet: str
    linux: str
    openssl: str
    u_boot: str
    meson_family: str
    meson_cpu: str
    rust_target: str
    go_target: tuple[str, ...]

    elf_machine: int
    loader: str
    kernel_image: str
    # The Raspberry Pi's, below the kernel's dts/, if QEMU has that machine
    dtbs: tuple[str, ...]
    # Its folder of security/utile
    backend: str
    qemu: str
    # The first is the most like a Pi.
    machines: Mapping[str, Machine]
    boards: Mapping[str, Board] = field(default_factory=dict)

    @property
    def usual_machine(self) -> str:
        return next(iter(self.machines))

    @property
    def cross(self) -> str:
        """The prefix of the cross tools."""
        return f"{self.triplet}-"

    @property
    def toolchain(self) -> tuple[str, ...]:
        """Debian's packages of the cross tools."""
        tools = (f"{name}-{self.triplet}" for name in ("binutils", "gcc", "g++"))
        return (*tools, f"libc6-dev-{self.debian}-cross")


_VIRT = Machine(
    options="-m 1G -serial chardev:log"
    " -device virtio-serial-device,max_ports=1 -device virtconsole,chardev=line",
    one_cpu="-smp 1",
    four_cpus="-smp 4",
    console="console=ttyAMA0",
    line="/dev/hvc0",
    disk_options="if=none,discard=unmap -device virtio-blk-device,drive=disk",
    device_arguments="root=/dev/vda2",
    card="virtio-net-device",
)

ARM = Architecture(
    title="32-bit ARM",
    debian="armhf",
    triplet="arm-linux-gnueabihf",
    linux="arm",
    openssl="linux-armv4",
    u_boot="qemu_arm",
    meson_family="arm",
    meson_cpu="armv7",
    rust_target="armv7-unknown-linux-gnueabihf",
    go_target=("GOARCH=arm", "GOARM=7"),
    elf_machine=40,
    loader="ld-linux-armhf.so.3",
    kernel_image="zImage",
    dtbs=("broadcom/bcm2836-rpi-2-b.dtb",),
    backend="domains",
    qemu="qemu-system-arm",
    machines={
        "raspi2b": Machine(
            options="-M raspi2b -serial chardev:line -serial chardev:log",
            # The others would spin in the boot loader, and idle time would pass at their pace.
            one_cpu="-global bcm2836.enabled-cpus=1",
            four_cpus="",
            # The device tree leaves the mini UART off, but an early console needs only its address.
            console="earlycon=uart8250,mmio32,0x3f215040 keep_bootcon console=ttynull",
            line="/dev/ttyAMA0",
            disk_options="if=sd",
            # QEMU's Pi resets as soon as its watchdog is armed.
            device_arguments="root=/dev/mmcblk0p2 init=/lab/init systemd.watchdog_sec=0",
            card="usb-net",
            needs_dtb=True,
        ),
        "virt": replace(_VIRT, options=f"-M virt,highmem=off -cpu cortex-a7 {_VIRT.options}"),
    },
)

ARM64 = Architecture(
    title="64-bit ARM",
    debian="arm64",
    triplet="aarch64-linux-gnu",
    linux="arm64",
    openssl="linux-aarch64",
    u_boot="qemu_arm64",
    meson_family="aarch64",
    meson_cpu="aarch64",
    rust_target="aarch64-unknown-linux-gnu",
    go_target=("GOARCH=arm64",),
    elf_machine=183,
    loader="ld-linux-aarch64.so.1",
    kernel_image="Image",
    dtbs=(),
    backend="tables",
    qemu="qemu-system-aarch64",
    machines={"virt": replace(_VIRT, options=f"-M virt {_VIRT.options}")},
    boards={
        "pi4": Board("pi4", "cortex-a72", 4096, usual_kpti=True),
        "pi5": Board("pi5", "cortex-a76", 16384, usual_kpti=False),
    },
)

ARCHITECTURES = {each.linux: each for each in (ARM, ARM64)}


def chosen(variable: str, choices: Collection[str]) -> str:
    """Returns the variable's value, or "" if it has none."""
    value = os.environ.get(variable, "")
    if value and value not in choices:
        hint = f"use {' or '.join(choices)}" if choices else "only arm64 has that choice"
        raise LabError(f"{variable} cannot be {value!r}; {hint}")
    return value


ARCH = ARCHITECTURES[chosen(ARCH_VARIABLE, ARCHITECTURES) or ARM.linux]
