# SPDX-License-Identifier: MIT
"""Decodes what the guest's init sends; ci/guest/init.c describes the format."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from .errors import LabError

Sink = Callable[[bytes], object]

_HEADER = struct.Struct("<cH")


class Exit(NamedTuple):
    status: int
    taint: int


class Decoder:
    def __init__(self, stdout: Sink, stderr: Sink) -> None:
        self.exit: Exit | None = None
        self._sinks = {b"1": stdout, b"2": stderr, b"x": self._on_exit}
        self._pending = bytearray()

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

    def _on_exit(self, payload: bytes) -> None:
        if not re.fullmatch(rb"\d+ \d+\n", payload):
            raise LabError(f"the guest sent a malformed exit status: {payload!r}")
        self.exit = Exit(*map(int, payload.split()))
