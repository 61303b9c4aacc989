# SPDX-License-Identifier: MIT
"""Writes the device's disk, which is one ext4 file system with no partition table."""

import os
import stat
import tempfile
from pathlib import Path

from . import cache, host
from .root import Root
from .steps import output

# QEMU wants an SD card's size to be a power of two. The file is sparse.
SIZE = 1 << 30

_MKFS = ("mke2fs", "-q", "-t", "ext4", "-b", "4096", "-N", "32768")
# Or else the guest would spend its first minutes zeroing what is zero already.
_MKFS_EXTENDED = "lazy_itable_init=0,lazy_journal_init=1"


def _stage(root: Root, directory: Path) -> None:
    for name, (mode, content) in root.entries.items():
        path = directory / name.relative_to("/")
        if isinstance(content, Path):
            if content.stat().st_mode == mode and content.stat().st_dev == directory.stat().st_dev:
                path.hardlink_to(content)
                continue
            path.write_bytes(content.read_bytes())
        elif stat.S_ISLNK(mode):
            path.symlink_to(os.fsdecode(content))
            continue
        elif stat.S_ISDIR(mode):
            path.mkdir()
        else:
            path.write_bytes(content)
        path.chmod(stat.S_IMODE(mode))


def write(root: Root, image: Path) -> None:
    host.require(["e2fsprogs", "fakeroot"])
    os.truncate(image, SIZE)
    # In the cache, most files can be links to its own.
    with tempfile.TemporaryDirectory(prefix="root-", dir=cache.root()) as scratch:
        _stage(root, Path(scratch))
        # Under fakeroot every file seems to be root's, whoever runs the lab.
        output(["fakeroot", *_MKFS, "-E", _MKFS_EXTENDED, "-d", scratch, image])


def kernel_arguments(device: str) -> list[str]:
    return [f"root={device}", "rootfstype=ext4", "rootwait", "rw"]
