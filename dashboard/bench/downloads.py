# SPDX-License-Identifier: MIT
"""Plays devices that stream a bundle as RAUC does: a few ranges at once, as fast as they come."""

import asyncio
import multiprocessing
import os
import re
import ssl
import tempfile
import urllib.parse
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from harness import bundles, processes
from utiles_dashboard import clock, ingest, protocol, rollouts
from utiles_dashboard.bundles import BundleStore
from utiles_dashboard.database import Database
from utiles_dashboard.settings import Settings
from utiles_dashboard.web.device_api import BUNDLES

SIZE = 16 << 20
PIECE = 128 << 10
CONNECTIONS = 2

_VERSION = "2.0"


def _report(db: Database, devices: int) -> list[str]:
    """Returns the tickets that the devices are offered."""
    boot = {"id": "offer", "image": "1.3", "age_ms": 60_000, "clock": "running"}
    update = {"compatible": bundles.BOARD, "state": "idle"}
    report = protocol.report(protocol.Fields({"boot": boot, "update": update}))
    deliveries = [ingest.Delivery(n, clock.now(), report, 3600) for n in range(1, devices + 1)]
    return [each.offer["ticket"] for each in ingest.store(db, deliveries) if each and each.offer]


@contextmanager
def rollout(settings: Settings, devices: int) -> Iterator[tuple[int, list[str]]]:
    """Gives its id, and the tickets."""
    with closing(Database.open(settings)) as db, tempfile.TemporaryDirectory() as scratch:
        store = BundleStore(db, settings.bundles)
        with bundles.make(Path(scratch, "bundle"), _VERSION, size=SIZE).open("rb") as file:
            bundle, _ = store.add(file)
        _report(db, devices)
        started, _ = rollouts.start(db, rollouts.Plan(_VERSION, stages=[100]), "bench")
        try:
            yield started, _report(db, devices)
        finally:
            rollouts.steer(db, started, "stop")
            _report(db, devices)
            store.remove(bundle["id"])


class Streaming:
    """Is entered once every connection has had an answer."""

    def __init__(self, url: str, trust: ssl.SSLContext, tickets: Sequence[str]) -> None:
        self._url = urllib.parse.urlsplit(url)
        self._trust = trust
        self._tickets = [*tickets] * CONNECTIONS
        fork = multiprocessing.get_context("fork")
        self.received, self._answered = fork.RawValue("q"), fork.RawValue("q")
        self._process = fork.Process(target=lambda: asyncio.run(self._play()))

    def __enter__(self) -> Self:
        self._process.start()
        try:
            while self._answered.value < len(self._tickets):
                before = self._answered.value
                processes.wait_for(lambda n=before: self._answered.value > n)  # type: ignore[misc]
        except BaseException:
            self._process.kill()
            raise
        return self

    def __exit__(self, *_details: object) -> None:
        has_lasted = self._process.is_alive()
        self._process.kill()
        self._process.join()
        assert has_lasted or not self._tickets, "a download failed"

    async def _play(self) -> None:
        # Real devices would not take the server's cores.
        os.nice(19)
        arriving = asyncio.Semaphore(8)
        await asyncio.gather(*(self._stream(ticket, arriving) for ticket in self._tickets))

    async def _stream(self, ticket: str, arriving: asyncio.Semaphore) -> None:
        async with arriving:
            reader, writer = await asyncio.open_connection(
                self._url.hostname, self._url.port, ssl=self._trust, limit=PIECE
            )

        async def fetch(start: int, size: int) -> None:
            span = f"Range: bytes={start}-{start + size - 1}"
            writer.write(
                f"GET {BUNDLES}{ticket}.raucb HTTP/1.1\r\nHost: x\r\n{span}\r\n\r\n".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            assert re.match(rb"HTTP/1.1 206 ", head), head
            await reader.readexactly(size)
            self.received.value += size

        await fetch(0, 4)
        self._answered.value += 1
        # Otherwise the last to connect would wait for minutes behind the first.
        while self._answered.value < len(self._tickets):
            await asyncio.sleep(2)
        while True:
            for start in range(0, SIZE, PIECE):
                await fetch(start, PIECE)
