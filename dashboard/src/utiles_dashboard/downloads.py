# SPDX-License-Identifier: MIT
"""Answers the requests for bundles, on one thread that never waits for a device.

On a worker's usual threads, 32 slow links would leave none for reports and pages.
"""

import logging
import selectors
import socket
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

# The thread works for this share of the time. Its steps take longer while other work wants the CPU
# or the interpreter's lock, and so it then rests longer too.
SHARE = 0.25
LONGEST_REST_S = 0.1
STALLED_AFTER_S = 60

# Each step sends what the socket will take. The result says whether the connection can go on.
Steps = Generator[None, None, bool]

_log = logging.getLogger(__name__)


def send(connection: socket.socket, chunks: Iterable[bytes]) -> Generator[None, None, None]:
    for number, chunk in enumerate(chunks):
        if number:
            yield
        rest = memoryview(chunk)
        while rest:
            try:
                rest = rest[connection.send(rest) :]
            except (BlockingIOError, ssl.SSLWantWriteError):
                yield


@dataclass
class _Transfer:
    steps: Steps
    finish: Callable[[bool], None]
    moved: float


class Lane:
    def __init__(self) -> None:
        # Only with epoll does a socket count at once that is registered during a wait.
        self._writable = selectors.EpollSelector()
        self._lock = threading.Lock()
        threading.Thread(target=self._run, name="downloads", daemon=True).start()

    def add(self, connection: socket.socket, steps: Steps, finish: Callable[[bool], None]) -> None:
        connection.setblocking(False)
        transfer = _Transfer(steps, finish, time.monotonic())
        with self._lock:
            self._writable.register(connection, selectors.EVENT_WRITE, transfer)

    def _end(self, key: selectors.SelectorKey, is_reusable: bool) -> None:
        with self._lock:
            self._writable.unregister(key.fileobj)
        key.data.steps.close()
        key.data.finish(is_reusable)

    def _step(self, key: selectors.SelectorKey) -> None:
        try:
            next(key.data.steps)
            key.data.moved = time.monotonic()
        except StopIteration as end:
            self._end(key, end.value)
        except Exception as error:
            if not isinstance(error, OSError):
                _log.exception("a download failed")
            self._end(key, False)

    def _run(self) -> None:
        swept = time.monotonic()
        while True:
            began, ready = time.monotonic(), self._writable.select(STALLED_AFTER_S)
            for key, _ in ready:
                before = time.monotonic()
                self._step(key)
                time.sleep(min((time.monotonic() - before) * (1 / SHARE - 1), LONGEST_REST_S))
            if began > swept + 1:
                swept = began
                with self._lock:
                    keys = list(self._writable.get_map().values())
                for key in keys:
                    if key.data.moved < began - STALLED_AFTER_S:
                        self._end(key, False)
