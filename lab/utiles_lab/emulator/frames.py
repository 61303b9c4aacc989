# SPDX-License-Identifier: MIT
"""What passes over the guest's serial line. lab/guest/relay.h describes the format."""

import re
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from utiles_lab.errors import LabError

from .root import encode_command

Sink = Callable[[bytes], object]

_HEADER = struct.Struct("<cH")
_MAX = 4096

KILL = _HEADER.pack(b"k", 0)


def _encode(kind: bytes, data: bytes) -> bytes:
    parts = (data[start : start + _MAX] for start in range(0, len(data), _MAX))
    return b"".join(_HEADER.pack(kind, len(part)) + part for part in parts)


def clock(nanoseconds: int) -> bytes:
    return _encode(b"t", struct.pack("<qq", *divmod(nanoseconds, 10**9)))


def command(argv: Sequence[str], stdin: bytes = b"") -> bytes:
    return _encode(b"a", encode_command(argv)) + _encode(b"0", stdin) + _HEADER.pack(b"r", 0)


class Exit(NamedTuple):
    status: int
    taint: int


class Decoder:
    def __init__(self, stdout: Sink, stderr: Sink) -> None:
        # How often the agent has started
        self.ready = 0
        self._pending = bytearray()
        self.expect(stdout, stderr)

    def expect(self, stdout: Sink, stderr: Sink) -> None:
        """Prepares for the next program."""
        self.exit: Exit | None = None
        self._sinks = {b"1": stdout, b"2": stderr, b"x": self._on_exit, b"y": self._on_ready}

    def feed(self, data: bytes) -> None:
        self._pending += data
        while len(self._pending) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._pending)
            if kind not in self._sinks:
                raise LabError("the guest's serial line carries something other than frames")
            end = _HEADER.size + length
            if len(self._pending) < end:
                return
            self._sinks[kind](bytes(self._pending[_HEADER.size : end]))
            del self._pending[:end]

    def _on_ready(self, _payload: bytes) -> None:
        self.ready += 1

    def _on_exit(self, payload: bytes) -> None:
        if not re.fullmatch(rb"\d+ \d+\n", payload):
            raise LabError(f"the guest sent a malformed exit status: {payload!r}")
        self.exit = Exit(*map(int, payload.split()))
