# SPDX-License-Identifier: MIT
"""Makes what U-Boot reads: the files of the boot partition, and those of a slot."""

import hashlib
import re
import shutil
import struct
import zlib
from collections.abc import Sequence
from pathlib import Path

from .command import output

# In the root file system
SLOT_DIRECTORY = "/usr/lib/utiles/boot"
# Slot A's record is this far into the card, and slot B's twice as far.
RECORD_SPACING = 1 << 20

_SECTOR = 512
_COMMANDS = {"zImage": "bootz", "Image": "booti"}


def script_image(text: str) -> bytes:
    """Does the work of `mkimage -T script`, whose recipe takes long to build."""
    code = re.sub(r"(?m)^\s*#.*\n", "", text).encode()
    data = struct.pack(">II", len(code), 0) + code

    def header(checksum: int) -> bytes:
        # Linux, ARM, a script, not compressed
        fields = (0x27051956, checksum, 0, len(data), 0, 0, zlib.crc32(data), 5, 2, 6, 0, b"")
        return struct.pack(">7I4B32s", *fields)

    return header(zlib.crc32(header(0))) + data


def first_records() -> bytes:
    """Both are written out, because a flashed card keeps its old data where the image has none."""
    good = b"tries=0\nstate=good\nrank=1\n".ljust(RECORD_SPACING, b"\0")
    return good + b"tries=0\nstate=empty\nrank=0\n".ljust(_SECTOR, b"\0")


def _add_tree(tree: Path, config: str, into: Path) -> None:
    """Applies the overlays of a Pi's config.txt, and names the result after its board."""
    board = output("fdtget", tree, "/", "compatible").split()[0]
    result = into / f"{board}.dtb"
    if result.exists():
        raise ValueError(f"{tree.name} is not the only device tree for {board}")
    into.mkdir(exist_ok=True)
    shutil.copyfile(tree, result)
    for name, parameters in re.findall(r"(?m)^dtoverlay=([\w-]+)(.*)", config):
        output("fdtoverlay", "-i", result, "-o", result, tree.with_name(f"{name}.dtbo"))
        if mode := re.search(r"\bdr_mode=(\w+)", parameters):
            usb = output("fdtget", result, "/__symbols__", "usb").strip()
            output("fdtput", "--type=s", result, usb, "dr_mode", mode[1])


def write_slot(
    into: Path, scripts: Path, kernel: Path, trees: Sequence[Path], config: str, arguments: str
) -> str:
    """Fills a slot's SLOT_DIRECTORY, and returns a name for its set of device trees."""
    if kernel.name not in _COMMANDS:
        raise ValueError(f"the kernel must be one of {', '.join(_COMMANDS)}, not {kernel.name}")
    if not re.fullmatch(r"[\w .,:=/+-]*", arguments, re.ASCII):
        raise ValueError(f"U-Boot would misread the kernel's arguments {arguments!r}")
    into.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(kernel, into / kernel.name)
    for tree in trees:
        _add_tree(tree, config, into / "trees")
    contents = b"".join(path.read_bytes() for path in sorted(into.glob("trees/*")))
    values = {
        "arguments": arguments,
        "command": _COMMANDS[kernel.name],
        "kernel": kernel.name,
        "trees": hashlib.sha256(contents).hexdigest(),
    }
    template = (scripts / "start-slot.cmd.in").read_text()
    script = re.sub(r"@(\w+)@", lambda found: values[found[1]], template)
    (into / "start.scr").write_bytes(script_image(script))
    return values["trees"]


def write_boot_files(into: Path, scripts: Path, trees: str) -> None:
    into.mkdir(parents=True, exist_ok=True)
    (into / "boot.scr").write_bytes(script_image((scripts / "choose-slot.cmd").read_text()))
    (into / "device-trees.txt").write_text(f"card_trees={trees}\n")
