# SPDX-License-Identifier: MIT
"""A load on memcached that checks every answer, and makes its threads work on each other's data."""

import random
import socket
import struct
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

WORKERS = 3
# A small table and little memory, so that the table grows and items are evicted.
OPTIONS = f"-t {WORKERS} -m 8 -o hashpower=12,track_sizes,idle_timeout=3600"

_CLIENTS = 6
_KEYS = 1100
_BATCH = 275
_BINARY_HEADER = struct.Struct(">BBHBBHIIQ")


class Client:
    def __init__(self, connection: socket.socket) -> None:
        self.send = connection.sendall
        self.replies = connection.makefile("rb")

    def line(self) -> bytes:
        line = self.replies.readline()
        assert line.endswith(b"\n"), "memcached closed the connection"
        return line.rstrip()

    def ask(self, command: bytes) -> bytes:
        self.send(command + b"\r\n")
        return self.line()

    def listing(self, command: bytes) -> list[bytes]:
        self.send(command + b"\r\n")
        return list(iter(self.line, b"END"))

    def stats(self, kind: bytes = b"") -> dict[str, str]:
        lines = self.listing(b"stats " + kind)
        return dict(line.decode().split(" ", 2)[1:] for line in lines)

    def store(self, items: dict[bytes, bytes], verb: bytes = b"set") -> None:
        template = b"%s %s 0 0 %d\r\n%s\r\n"
        self.send(b"".join(template % (verb, k, len(v), v) for k, v in items.items()))
        assert [self.line() for _ in items] == [b"STORED"] * len(items)

    def fetch(self, keys: list[bytes]) -> dict[bytes, bytes]:
        self.send(b"get %s\r\n" % b" ".join(keys))
        found = {}
        for line in iter(self.line, b"END"):
            _, key, _, size = line.split()
            found[key] = self.replies.read(int(size) + 2)[:-2]
        return found


@contextmanager
def connect(port: int) -> Iterator[Client]:
    with socket.create_connection(("127.0.0.1", port), 300) as connection:
        client = Client(connection)
        with client.replies:
            yield client


def _until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def _items(number: int) -> dict[bytes, bytes]:
    source = random.Random(number)
    sizes = (source.choice((5, 5, 60, 700)) for _ in range(_KEYS))
    return {b"c%d:key-number-%d" % (number, n): source.randbytes(s) for n, s in enumerate(sizes)}


def _write(port: int, number: int) -> None:
    items = list(_items(number).items())
    # Each connection goes to the next worker, and takes over what an earlier one has left.
    for start in range(0, _KEYS, _BATCH):
        with connect(port) as client:
            client.store(dict(items[start : start + _BATCH]))
            assert client.ask(b"incr counter 1").isdigit()


def _read(port: int, number: int) -> None:
    items = _items(number)
    with connect(port) as client:
        # One request, longer than a connection's usual buffer
        assert client.fetch(list(items)) == items
        key = next(iter(items))
        client.store({key: b"more"}, b"append")
        assert client.fetch([key]) == {key: items[key] + b"more"}
        assert client.ask(b"mg %s s" % key) == b"HD s%d" % (len(items[key]) + 4)
        assert client.ask(b"delete " + key) == b"DELETED"


def _binary_get(port: int, key: bytes) -> bytes:
    with connect(port) as client:
        client.send(_BINARY_HEADER.pack(0x80, 0, len(key), 0, 0, 0, len(key), 0, 0) + key)
        header = _BINARY_HEADER.unpack(client.replies.read(_BINARY_HEADER.size))
        return client.replies.read(header[6])[header[3] :]


def _inspect(port: int) -> None:
    """Has other threads than a connection's own serve it."""
    with connect(port) as client, connect(port) as watcher:
        assert watcher.ask(b"watch mutations") == b"OK"
        client.store({b"watched": b"1"})
        assert b"key=watched" in watcher.line()
        for kind in (b"", b"settings", b"items", b"slabs", b"sizes", b"conns"):
            assert client.stats(kind)
        assert any(line.startswith(b"PREFIX c0 ") for line in client.listing(b"stats detail dump"))
        # The crawler may be busy with a round of its own.
        _until(lambda: client.ask(b"lru_crawler metadump hash").startswith(b"key="))
        assert len(list(iter(client.line, b"END"))) >= _CLIENTS * (_KEYS - 1)
        _until(lambda: client.ask(b"lru_crawler crawl all") == b"OK")


def _overflow(port: int) -> None:
    value = random.Random(0).randbytes(600_000)
    for number in range(20):
        key = b"large%d" % number
        with connect(port) as writer, connect(port) as reader:
            writer.store({key: value})
            if int(reader.stats()["evictions"]):
                assert reader.fetch([key]) == {key: value}
                return
    raise AssertionError("nothing was evicted")


def run(port: int) -> None:
    with connect(port) as client:
        client.store({b"counter": b"0"})
        assert client.ask(b"stats detail on") == b"OK"
    with ThreadPoolExecutor(_CLIENTS) as pool:
        for phase in (_write, _read):
            list(pool.map(phase, [port] * _CLIENTS, range(_CLIENTS)))
    assert int(_binary_get(port, b"counter")) == _CLIENTS * _KEYS // _BATCH
    with connect(port) as client:
        _until(lambda: client.stats()["hash_power_level"] == "13")
        _until(lambda: client.stats()["hash_is_expanding"] == "0")
    _inspect(port)
    _overflow(port)
