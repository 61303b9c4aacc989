# SPDX-License-Identifier: MIT
"""Assembles the guest's root file system."""

import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from . import archive, cache, host, layout, trees
from .errors import LabError
from .trees import File

WORKING_DIRECTORY = PurePosixPath("/tmp")
INIT_SOURCE = layout.CI / "guest/init.c"
INIT_FLAGS = ("-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Werror")

_TOOLCHAIN_LIBRARIES = Path("/usr/arm-linux-gnueabihf/lib")
_LIBRARIES = (
    *("ld-linux-armhf.so.3", "libc.so.6", "libm.so.6", "libresolv.so.2"),
    *("libdl.so.2", "libpthread.so.0", "librt.so.1"),
    *("libatomic.so.1", "libgcc_s.so.1", "libstdc++.so.6"),
)
_MOUNT_POINTS = ("dev", "proc", "sys")
_NOT_AT_RUN_TIME = re.compile(
    r"usr/(include|share/(doc|info|locale|man))(/|$)|usr/lib/.*\.l?a$|(dev|proc|sys)(/|$)"
)
_ETC = {
    "passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
    "group": "root:x:0:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost\n",
}


def _init() -> File:
    source = File.read(INIT_SOURCE)

    def make(into: Path) -> None:
        trees.write(into / "init.c", source)
        step = cache.step("init", "building the guest's init")
        step.run([f"{host.CROSS}gcc", *INIT_FLAGS, "-o", "init", "init.c"], cwd=into)

    built = cache.result("init", cache.key(host.toolchain(), INIT_FLAGS, source), make)
    return File.read(built / "init")


def runtime_files(installations: Sequence[Path]) -> dict[str, Path]:
    """Leaves out what only a compiler or a reader would use."""
    files = trees.merge(installations, directories=True)
    return {name: path for name, path in files.items() if not _NOT_AT_RUN_TIME.match(name)}


class Initramfs:
    """Starts as busybox, the C and C++ libraries, init and some installations."""

    def __init__(self, installations: Sequence[Path]) -> None:
        self._entries: dict[PurePosixPath, tuple[int, bytes]] = {}
        self._add("/tmp", stat.S_IFDIR | 0o1777)
        self._add("/root", stat.S_IFDIR | 0o700)
        for name in trees.MERGED:
            self._add(f"/usr/{name}", stat.S_IFDIR | 0o755)
            self._add(f"/{name}", stat.S_IFLNK | 0o777, f"usr/{name}".encode())
        for name, text in _ETC.items():
            self.add_file(f"/etc/{name}", File(text.encode()))
        for name in _LIBRARIES:
            self.add_file(f"/lib/{name}", File.read(_TOOLCHAIN_LIBRARIES / name))
        busybox = next(archive.armhf_package("busybox").glob("**/bin/busybox"))
        self.add_file("/bin/busybox", File.read(busybox))
        self.add_file("/init", _init())
        self.add_installations(installations)

    def __contains__(self, name: str) -> bool:
        return self._resolve(name) in self._entries

    def add_file(self, name: str, file: File) -> None:
        self._add(name, stat.S_IFREG | (0o755 if file.executable else 0o644), file.data)

    def add_host_path(self, name: str, source: Path) -> None:
        """Copies a file, or a directory with everything in it."""
        if source.is_file():
            self.add_file(name, File.read(source))
        elif source.is_dir():
            self._add(name, stat.S_IFDIR | 0o755)
            for child in sorted(source.iterdir()):
                target = f"{name}/{child.name}"
                if child.is_symlink():
                    self._add(target, stat.S_IFLNK | 0o777, os.fsencode(child.readlink()))
                else:
                    self.add_host_path(target, child)
        else:
            raise LabError(f"{source}: no such file or directory, or a special file")

    def add_installations(self, installations: Sequence[Path]) -> None:
        for name, source in runtime_files(installations).items():
            if source.is_symlink():
                self._add(f"/{name}", stat.S_IFLNK | 0o777, os.fsencode(source.readlink()))
            else:
                data = source.read_bytes() if source.is_file() else b""
                self._add(f"/{name}", source.stat().st_mode, data)

    def set_command(self, argv: Sequence[str]) -> None:
        self.add_file("/lab/argv", File(b"".join(os.fsencode(arg) + b"\0" for arg in argv)))

    def write(self, file: IO[bytes]) -> None:
        """Writes the kernel's "newc" format, with no owner or time that could vary."""
        members = [(os.fsencode(path)[1:], *entry) for path, entry in self._entries.items()]
        for inode, (name, mode, data) in enumerate([*members, (b"TRAILER!!!", 0, b"")], 1):
            fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
            header = b"070701" + b"".join(b"%08x" % field for field in fields) + name + b"\0"
            for part in (header, data):
                file.write(part)
                file.write(bytes(-len(part) % 4))
        file.flush()

    @staticmethod
    def _resolve(name: str) -> PurePosixPath:
        parts = PurePosixPath(os.path.normpath(WORKING_DIRECTORY / name)).parts[1:]
        merged = len(parts) > 1 and parts[0] in trees.MERGED
        return PurePosixPath("/usr" if merged else "/", *parts)

    def _add(self, name: str, mode: int, data: bytes = b"") -> None:
        path = self._resolve(name)
        if not path.name or path.parts[1] in _MOUNT_POINTS:
            raise LabError(f"cannot copy to {path}: the guest mounts a file system there")
        if path.parent.name:
            self._add(str(path.parent), stat.S_IFDIR | 0o755)
        if path in self._entries:
            if stat.S_ISDIR(mode) != stat.S_ISDIR(self._entries[path][0]):
                kind = "not a directory" if stat.S_ISDIR(mode) else "a directory"
                raise LabError(f"cannot copy to {path}: in the guest it is {kind}")
            if stat.S_ISDIR(mode):
                return
        self._entries[path] = (mode, data)
