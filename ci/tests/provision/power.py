# SPDX-License-Identifier: MIT
"""Finds every state in which a power cut could leave a program's files.

The program is stopped at each system call. A file or directory may then be as it was at any time
since its last fsync, whatever became of the others, and a file may be any mix of sectors of two
successive versions. That promises less than ext4 does.
"""

import ctypes
import itertools
import os
import platform
import signal
import stat
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

SECTOR = 512

_PTRACE_TRACEME, _PTRACE_SYSCALL = 0, 24
_FSYNC = {"x86_64": 74, "aarch64": 82}
_libc = ctypes.CDLL(None)

# A file's bytes, a link's target, or a directory's names and inodes
Version = bytes | str | tuple[tuple[str, int], ...]
# Each path, with its inode and its version; parents come first.
State = tuple[tuple[str, int, Version | None], ...]


def _torn(old: bytes, new: bytes) -> Iterator[bytes]:
    starts = range(0, len(new), SECTOR)
    sectors = [{old[at : at + SECTOR], new[at : at + SECTOR]} for at in starts]
    if len(old) == len(new):
        yield from map(b"".join, itertools.product(*sectors))
    else:
        yield from (new[:at] for at in starts)


class Disk:
    def __init__(self, root: Path, tops: Sequence[str], never_synced: str = "") -> None:
        """`never_synced` names a directory whose fsync does nothing, as if it were forgotten."""
        self._root, self._never_synced = root, root / never_synced
        self._tops = tuple((top, (root / top).stat().st_ino) for top in tops)
        # Held open, so that no number is used twice.
        self._open: dict[int, int] = {}
        self._versions: dict[int, list[Version]] = {}
        self._look()
        self._versions = {inode: versions[-1:] for inode, versions in self._versions.items()}

    def _visit(self, path: Path) -> int:
        inode, mode = (status := path.lstat()).st_ino, status.st_mode
        now: Version
        if stat.S_ISLNK(mode):
            now = empty = os.readlink(path)
        elif stat.S_ISDIR(mode):
            now, empty = tuple((p.name, self._visit(p)) for p in sorted(path.iterdir())), ()
        else:
            now, empty = path.read_bytes(), b""
        if inode not in self._open:
            self._open[inode] = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            self._versions[inode] = [empty]
        versions = self._versions[inode]
        if now != (last := versions[-1]):
            if isinstance(now, bytes) and isinstance(last, bytes):
                versions += _torn(last, now)
            versions.append(now)
        return inode

    def _look(self) -> None:
        for top, _ in self._tops:
            self._visit(self._root / top)

    def _states(self) -> Iterator[State]:
        choices = {inode: dict.fromkeys(versions) for inode, versions in self._versions.items()}
        for picks in itertools.product(*choices.values()):
            chosen, state, queue = dict(zip(choices, picks, strict=True)), [], list(self._tops)
            for path, inode in queue:
                if isinstance(version := chosen[inode], tuple):
                    queue += [(f"{path}/{name}", child) for name, child in version]
                state.append((path, inode, None if isinstance(version, tuple) else version))
            yield tuple(state)

    def cut(self, command: Sequence[str], env: dict[str, str]) -> set[State]:
        """Runs the command to its end."""
        states: set[State] = set()
        seen, syncing = None, None
        process = subprocess.Popen(
            command,
            env=env,
            preexec_fn=lambda: _libc.ptrace(_PTRACE_TRACEME, 0, None, None),  # noqa: PLW1509
        )
        while os.WIFSTOPPED(status := os.waitpid(process.pid, 0)[1]):
            assert os.WSTOPSIG(status) == signal.SIGTRAP
            call = Path(f"/proc/{process.pid}/syscall").read_text().split()
            self._look()
            if seen != (seen := repr(self._versions)):
                states.update(self._states())
            # Each call stops it twice, and an fsync counts only at the second.
            if syncing:
                if syncing.resolve() != self._never_synced:
                    del self._versions[syncing.stat().st_ino][:-1]
                syncing = None
            elif int(call[0]) == _FSYNC[platform.machine()]:
                syncing = Path(f"/proc/{process.pid}/fd/{int(call[1], 16)}")
            _libc.ptrace(_PTRACE_SYSCALL, process.pid, None, None)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0
        for fd in self._open.values():
            os.close(fd)
        return states


def restore(state: State, root: Path) -> None:
    first: dict[int, Path] = {}
    for name, inode, version in state:
        path = root / name
        if version is None:
            path.mkdir(parents=True)
        elif isinstance(version, str):
            path.symlink_to(version)
        elif inode in first:
            path.hardlink_to(first[inode])
        else:
            assert isinstance(version, bytes)
            first[inode] = path
            path.write_bytes(version)
