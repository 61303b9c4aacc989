# SPDX-License-Identifier: MIT
"""Snapshots of source trees.

A build hashes a snapshot and compiles that same snapshot, so an edit made in between cannot
end up under the wrong key.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from . import layout

# In every guest, these are links into /usr.
MERGED = ("bin", "lib", "sbin")


class File(NamedTuple):
    data: bytes
    executable: bool = False

    @classmethod
    def read(cls, path: Path) -> "File":
        return cls(path.read_bytes(), bool(path.stat().st_mode & 0o100))


Tree = dict[str, File]


def read(directory: Path) -> Tree:
    return {
        str(path.relative_to(directory)): File.read(path)
        for path in sorted(directory.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }


def snapshot(paths: Iterable[Path]) -> Tree:
    """Reads files and directories of the checkout, and names them as they are there."""
    tree: Tree = {}
    for path in paths:
        top = path.relative_to(layout.ROOT)
        files = read(path) if path.is_dir() else {"": File.read(path)}
        tree |= {str(top / name): file for name, file in files.items()}
    return tree


def merged(name: str) -> str:
    """Returns where a name relative to the root really is."""
    return f"usr/{name}" if name.partition("/")[0] in MERGED else name


def merge(roots: Iterable[Path], directories: bool = False) -> dict[str, Path]:
    """Maps each name to its file or link in the last of the roots that has it."""
    found = {}
    for root in roots:
        for path in sorted(root.rglob("*")):
            name = str(path.relative_to(root))
            if name not in MERGED and (directories or path.is_symlink() or not path.is_dir()):
                found[merged(name)] = path
    return found


def write(path: Path, file: File | None) -> None:
    """Gives `path` this content, or removes it, unless that changes nothing."""
    if file == (File.read(path) if path.is_file() else None):
        return
    # Never write through the old name: it may be a hard link into a pristine tree.
    path.unlink(missing_ok=True)
    if file:
        if path.is_dir():
            path.rmdir()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
        path.chmod(0o755 if file.executable else 0o644)


def sync(directory: Path, changes: Mapping[str, File | None], base: Path | None = None) -> None:
    """Makes `directory` equal to `base` plus `changes`, where None removes a file.

    It began as a copy of `base`, or empty. Only files whose content changes are touched, and
    they get the current time, so make rebuilds just what depends on them.
    """
    journal = directory.with_name(f"{directory.name}.changed")
    earlier = set(json.loads(journal.read_text())) if journal.exists() else set()

    # Record first: a later call must be able to undo one that was interrupted.
    scratch = journal.with_suffix(".new")
    scratch.write_text(json.dumps(sorted(earlier | changes.keys())))
    os.replace(scratch, journal)

    for name in sorted(earlier - changes.keys(), reverse=True):
        original = File.read(base / name) if base and (base / name).is_file() else None
        write(directory / name, original)
    for name, file in changes.items():
        write(directory / name, file)
