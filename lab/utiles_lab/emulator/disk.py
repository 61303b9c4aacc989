# SPDX-License-Identifier: MIT
"""The device's card, partitioned as the image is: boot files, two slots, and data."""

import os
import stat
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from utiles.boot import RECORD_SPACING, first_records
from utiles_lab import cache, host
from utiles_lab.errors import LabError
from utiles_lab.steps import output

from .root import Root

MIB = 1 << 20
SECTOR = 512

_BOOT = PurePosixPath("/boot")
_BOOT_START, _BOOT_SIZE, _DATA_SIZE = 4 * MIB, 16 * MIB, 64 * MIB
# At least this much is free in the root, and after the data partition.
_ROOM = 128 * MIB
_BLOCK = 4096
_TIGHT, _TIGHT_ROOM = ("-N", "8192", "-m", "0", "-O", "^has_journal,^resize_inode"), 8 * MIB

# The master boot record: an entry has a type, a first sector and a length.
_TABLE_OFFSET = 446
_ENTRY = struct.Struct("<4xB3xII")
_SIGNATURE = b"\x55\xaa"
_FAT, _LINUX = 0x0E, 0x83


class Partition(NamedTuple):
    kind: int
    # In bytes
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


def _stage(root: Root, directory: Path) -> int:
    """Returns how many bytes the files will take."""
    size = 0
    for name, (mode, content) in root.entries.items():
        path = directory / name.relative_to("/")
        size += _BLOCK + (content.stat().st_size if isinstance(content, Path) else len(content))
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
    return size


class Card:
    """A sparse file that has no name. Change it only while the device is off."""

    def __init__(self) -> None:
        host.require(["mtools"])
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.path = Path(f"/proc/{os.getpid()}/fd/{self.file.fileno()}")

    def close(self) -> None:
        self.file.close()

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def partitions(self) -> list[Partition]:
        table = os.pread(self.file.fileno(), 4 * _ENTRY.size, _TABLE_OFFSET)
        return [
            Partition(kind, first * SECTOR, length * SECTOR)
            for kind, first, length in _ENTRY.iter_unpack(table)
            if kind
        ]

    def contents(self, partition: Partition) -> bytes:
        return os.pread(self.file.fileno(), partition.size, partition.start)

    def boot_files(self) -> dict[str, bytes]:
        """Returns what a computer would see at the top of the card."""
        with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
            self.get_boot_files(Path(scratch))
            paths = filter(Path.is_file, Path(scratch).iterdir())
            return {path.name: path.read_bytes() for path in paths}

    def put_boot_file(self, name: str, data: bytes) -> None:
        with tempfile.NamedTemporaryFile(buffering=0) as source:
            source.write(data)
            self._mtools("mcopy", "-o", source.name, f"::{name}")

    def put_boot_files(self, directory: Path) -> None:
        for path in sorted(directory.iterdir()):
            self._mtools("mcopy", "-s", "-o", path, "::")

    def get_boot_files(self, directory: Path) -> None:
        self._mtools("mcopy", "-s", "::", directory)

    def get_root_file(self, name: str, path: Path) -> None:
        """Copies a file out of slot A, if it is there."""
        host.require(["e2fsprogs"])
        slot = f"{self.path}?offset={self.partitions()[1].start}"
        output(["debugfs", "-R", f'dump {name} "{path}"', slot])

    def leave_room_after(self, end: int) -> None:
        # QEMU wants an SD card's size to be a power of two.
        self.file.truncate(1 << (end + _ROOM).bit_length())

    def _mtools(self, tool: str, *arguments: str | Path) -> None:
        output([tool, "-i", f"{self.path}@@{self.partitions()[0].start}", *arguments])


class FlashedCard(Card):
    """Holds a copy of an image, which stays as it is."""

    def __init__(self, image: Path) -> None:
        with image.open("rb") as file:
            if file.read(SECTOR)[-len(_SIGNATURE) :] != _SIGNATURE:
                raise LabError(f"{image} has no partition table; give an uncompressed .wic file")
        super().__init__()
        output(["cp", "--sparse=always", "--", image, self.path])
        partitions = self.partitions()
        if len(partitions) < 2:
            raise LabError(f"{image} does not have a boot partition and a root")
        if self.size < max(partition.end for partition in partitions):
            raise LabError(f"{image} ends before its last partition does")
        self.leave_room_after(self.size)


@contextmanager
def _staged(root: Root) -> Iterator[tuple[Path, Path, int]]:
    """Yields directories with the root's files and the boot partition's, and their size."""
    host.require(["dosfstools", "e2fsprogs", "fakeroot"])
    # In the cache, most files can be links to its own.
    with tempfile.TemporaryDirectory(prefix="root-", dir=cache.root()) as scratch:
        files, boot_files = Path(scratch, "root"), Path(scratch, "boot")
        files.mkdir()
        size = _stage(root, files)
        (files / _BOOT.name).rename(boot_files)
        (files / _BOOT.name).mkdir()
        yield files, boot_files, size


def _make_ext4(path: Path, partition: Partition, *options: str | Path) -> None:
    # Or else the guest would spend its first minutes zeroing what is zero already.
    extended = f"offset={partition.start},nodiscard,lazy_itable_init=0,lazy_journal_init=1"
    command = ["mke2fs", "-q", "-F", "-t", "ext4", "-b", str(_BLOCK), "-E", extended]
    # Under fakeroot every file seems to be root's, whoever runs the lab.
    output(["fakeroot", *command, *options, path, str(partition.size // _BLOCK)])


def write_root(root: Root, path: Path, size: int) -> None:
    """Makes a file that holds a slot's file system alone."""
    with _staged(root) as (files, _, _):
        _make_ext4(path, Partition(_LINUX, 0, size), *_TIGHT, "-d", files)


class LabCard(Card):
    """Holds a root that the lab has assembled. Unless it is `updatable`, slot B is a token."""

    def __init__(self, root: Root, updatable: bool = False) -> None:
        super().__init__()
        with _staged(root) as (files, boot_files, used):
            # RAUC reads the whole of both slots, so then they have little room to spare.
            size = (used + _TIGHT_ROOM if updatable else used * 9 // 8 + _ROOM) // MIB * MIB
            boot, system, _, data = self._partition(size, size if updatable else MIB)

            place = [f"--offset={boot.start // SECTOR}", str(self.path), str(boot.size // 1024)]
            output(["mkfs.fat", "-F", "16", "-s", "4", "-n", "BOOT", *place])
            self.put_boot_files(boot_files)
            options = _TIGHT if updatable else ("-N", "32768")
            _make_ext4(self.path, system, "-L", "root", *options, "-d", files)
            # Few inodes, since the guest has to zero the tables of those that growing adds.
            _make_ext4(self.path, data, "-L", "data", "-i", "65536")
        os.pwrite(self.file.fileno(), first_records(), RECORD_SPACING)

    def _partition(self, *slot_sizes: int) -> list[Partition]:
        partitions = [Partition(_FAT, _BOOT_START, _BOOT_SIZE)]
        for size in (*slot_sizes, _DATA_SIZE):
            partitions.append(Partition(_LINUX, partitions[-1].end, size))
        self.leave_room_after(partitions[-1].end)
        table = b"".join(
            _ENTRY.pack(each.kind, each.start // SECTOR, each.size // SECTOR) for each in partitions
        )
        os.pwrite(self.file.fileno(), table + _SIGNATURE, _TABLE_OFFSET)
        return partitions
