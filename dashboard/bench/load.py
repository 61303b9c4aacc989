# SPDX-License-Identifier: MIT
"""Plays the devices, and a browser, over HTTPS."""

import gzip
import http.client
import json
import re
import secrets
import ssl
import time
import urllib.parse
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from utiles_dashboard.server import KEEPALIVE_S

from . import fleet

# Requests that can be under way at once.
LANES = 64


class Client:
    def __init__(self, url: str, context: ssl.SSLContext) -> None:
        self.url = url
        self._connection = http.client.HTTPSConnection(url.partition("//")[2], context=context)
        self._used = time.monotonic()
        self.handshakes = 0

    def request(
        self, method: str, path: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        # The server may be closing it.
        if time.monotonic() - self._used > KEEPALIVE_S - 5:
            self.close()
        self._used = time.monotonic()
        self.handshakes += self._connection.sock is None
        self._connection.request(method, path, body, headers)
        response = self._connection.getresponse()
        answer = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {answer[:200]!r}")
        return response, answer

    def close(self) -> None:
        self._connection.close()


class Browser(Client):
    _cookie = ""

    def sign_in(self, name: str, password: str) -> None:
        response, page = self.request("GET", "/login", None, {})
        (token,) = re.findall(r'name="csrf_token" value="([^"]+)"', page.decode())
        form = urllib.parse.urlencode({"name": name, "password": password, "csrf_token": token})
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Referer": self.url}
        headers["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]
        response, _ = self.request("POST", "/login", form.encode(), headers)
        self._cookie = response.headers["Set-Cookie"].partition(";")[0]

    def time(self, path: str) -> float:
        start = time.perf_counter()
        response, _ = self.request("GET", path, None, {"Cookie": self._cookie})
        assert response.status == 200, f"{path}: {response.status}"
        return time.perf_counter() - start


class Devices:
    """Each device must keep to one thread, so that its events arrive in order."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._boot = secrets.token_hex(8)
        self._started = time.monotonic() - 60
        self._seq = [0] * (count + 1)
        self._page = fleet.metrics_page()

    def _send(self, client: Client, device: int, method: str, path: str, body: bytes) -> bytes:
        headers = {"Authorization": f"Bearer {fleet.secret(device)}", "Content-Encoding": "gzip"}
        return client.request(method, f"/api/v1/device/{path}", body, headers)[1]

    def report(self, client: Client, device: int, events: int) -> int:
        """With no events, sends a state. Returns the interval that the server asks for."""
        now = int((time.monotonic() - self._started) * 1000)
        boot = {"id": self._boot, "image": fleet.IMAGES[-1], "age_ms": now, "clock": "running"}
        first, self._seq[device] = self._seq[device] + 1, self._seq[device] + events
        body = {
            "boot": boot,
            "stream": self._boot,
            "events": [
                fleet.violation(fleet.any_fault(), len(fleet.IMAGES) - 1)
                | {"seq": seq, "time_ms": now}
                for seq in range(first, first + events)
            ],
            "state": None if events else fleet.state(device, now),
        }
        packed = gzip.compress(json.dumps(body).encode(), 1)
        answer = json.loads(self._send(client, device, "POST", "report", packed))
        assert answer["stored"] == events, answer
        return int(answer["interval_s"])

    def metrics(self, client: Client, device: int) -> None:
        self._send(client, device, "PUT", "metrics", self._page)


@dataclass
class Outcome:
    events: int = 0
    states: int = 0
    handshakes: int = 0
    # From when each request was due, so a server that falls behind cannot hide it.
    delays: list[float] = field(default_factory=list)


def connect_all(connect: Callable[[], Client], devices: int) -> dict[int, Client]:
    """Gives each device an open connection, as it has from its first report on."""

    def opened(_device: int) -> Client:
        client = connect()
        client.request("GET", "/healthz", None, {})
        client.handshakes = 0
        return client

    with ThreadPoolExecutor(8) as pool:
        return dict(enumerate(pool.map(opened, range(devices)), 1))


def sustain(
    clients: Mapping[int, Client], devices: Devices, rates: tuple[float, float], batch: int, s: int
) -> Outcome:
    """Offers so many events and so many states a second, for `s` seconds."""
    reports_per_s, states_per_s = rates[0] / batch, rates[1]
    due = [(n / reports_per_s, n * 7, batch) for n in range(round(s * reports_per_s))]
    due += [(n / states_per_s, n, 0) for n in range(round(s * states_per_s))]
    schedule = sorted((at, n % devices.count + 1, events) for at, n, events in due)
    lanes = [[item for item in schedule if item[1] % LANES == lane] for lane in range(LANES)]
    start = time.monotonic()

    def play(lane: int) -> list[tuple[int, float]]:
        done = []
        for at, device, events in lanes[lane]:
            if time.monotonic() > start + s + 2:
                break
            time.sleep(max(0, start + at - time.monotonic()))
            devices.report(clients[device], device, events)
            done.append((events, time.monotonic() - start - at))
            if not events:
                devices.metrics(clients[device], device)
        return done

    with ThreadPoolExecutor(LANES) as pool:
        done = [item for lane in pool.map(play, range(LANES)) for item in lane]
    return Outcome(
        sum(events for events, _ in done),
        sum(not events for events, _ in done),
        sum(client.handshakes for client in clients.values()),
        [delay for _, delay in done],
    )
