# SPDX-License-Identifier: MIT
"""The programs and shared objects in an installed tree, and the names that lead to them."""

import os
import posixpath
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from .elf import Elf, is_linked_for_arm
from .tools import Tools

# The runtime looks here whatever the distro's libdir is.
POLICY_DIR = "/usr/lib/utiles/policy.d"
SYMBOLS_DIR = "/usr/lib/utiles/symbols"
ADMIN_POLICY_DIR = "/etc/utiles/policy.d"

_MAX_LINKS = 40


def policy_path(program: str) -> str:
    return f"{POLICY_DIR}/{posixpath.basename(program)}.conf"


def symbols_path(elf: Elf) -> str:
    return f"{SYMBOLS_DIR}/{elf.build_id}.sym"


def is_below(path: str, directory: str) -> bool:
    return path.startswith(directory.rstrip("/") + "/")


def _holds_only_symbols(path: str) -> bool:
    return "/.debug/" in path or is_below(path, "/usr/lib/debug") or is_below(path, SYMBOLS_DIR)


class Tree:
    """A directory that stands for "/". Every path that is a `str` is a path on the device.

    `links` has the symbolic links that the device will have and the directory has not.
    """

    def __init__(self, root: Path, tools: Tools, links: Mapping[str, str] | None = None) -> None:
        self.root = root
        self.programs: dict[str, Elf] = {}
        self.libraries: dict[str, Elf] = {}
        self._symbol_files: list[Elf] = []
        self._links = dict(links or {})
        by_inode: dict[int, Elf] = {}
        for directory, subdirectories, files in os.walk(root):
            subdirectories.sort()
            for file in (Path(directory, name) for name in sorted(subdirectories + files)):
                path = f"/{file.relative_to(root)}"
                if file.is_symlink():
                    self._links[path] = os.readlink(file)
                elif file.is_file() and is_linked_for_arm(file):
                    inode = file.stat().st_ino
                    if inode not in by_inode:
                        by_inode[inode] = Elf(file, tools)
                    self._add(path, by_inode[inode])

    def _add(self, path: str, elf: Elf) -> None:
        if _holds_only_symbols(path):
            self._symbol_files.append(elf)
        elif not elf.is_program:
            self.libraries[path] = elf
        elif elf.file.stat().st_mode & 0o111:
            self.programs[path] = elf

    def file(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def resolve(self, path: str) -> str:
        """realpath() as on the device. It never leaves the tree, and stops at a loop."""
        real, rest, followed = "/", path.split("/"), 0
        while rest:
            step = posixpath.normpath(posixpath.join(real, rest.pop(0)))
            target = self._links.get(step)
            if target is None or followed == _MAX_LINKS:
                real = step
                continue
            followed += 1
            rest = target.split("/") + rest
            if target.startswith("/"):
                real = "/"
        return real

    def hard_links(self, program: str) -> list[str]:
        """Every path of the program. Its policy goes by the one that it was started with."""
        return [path for path, elf in self.programs.items() if elf is self.programs.get(program)]

    def find(self, pattern: str) -> set[str]:
        """The programs that a glob leads to. One with no slash is matched against file names."""
        names = [*self.programs, *self._links]
        if "/" in pattern:
            patterns = (pattern, self.resolve(pattern))
            found = [name for name in names if any(fnmatchcase(name, p) for p in patterns)]
        else:
            found = [name for name in names if fnmatchcase(posixpath.basename(name), pattern)]
        return {path for name in found for path in self.hard_links(self.resolve(name))}

    def with_symbols(self, elf: Elf) -> Elf:
        """The file that has the symbols which were stripped from `elf`, or else `elf`."""
        twins = (file for file in self._symbol_files if file.build_id == elf.build_id)
        return next(twins, elf) if elf.build_id else elf
