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
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from . import fleet

CONNECTIONS = 16


class Client:
    def __init__(self, url: str, certificate: Path) -> None:
        context = ssl.create_default_context(cafile=certificate)
        self.url = url
        self._connection = http.client.HTTPSConnection(url.partition("//")[2], context=context)

    def request(
        self, method: str, path: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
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
    # From when each request was due, so a server that falls behind cannot hide it.
    delays: list[float] = field(default_factory=list)


def sustain(
    connect: Callable[[], Client], devices: Devices, rates: tuple[float, float], batch: int, s: int
) -> Outcome:
    """Offers so many events and so many states a second, for `s` seconds."""
    reports_per_s, states_per_s = rates[0] / batch, rates[1]
    due = [(n / reports_per_s, n * 7, batch) for n in range(round(s * reports_per_s))]
    due += [(n / states_per_s, n, 0) for n in range(round(s * states_per_s))]
    schedule = sorted((at, n % devices.count + 1, events) for at, n, events in due)
    start = time.monotonic()

    def play(lane: int) -> list[tuple[int, float]]:
        client, done = connect(), []
        for at, device, events in (item for item in schedule if item[1] % CONNECTIONS == lane):
            if time.monotonic() > start + s + 2:
                break
            time.sleep(max(0, start + at - time.monotonic()))
            devices.report(client, device, events)
            done.append((events, time.monotonic() - start - at))
            if not events:
                devices.metrics(client, device)
        client.close()
        return done

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        done = [item for lane in pool.map(play, range(CONNECTIONS)) for item in lane]
    return Outcome(
        sum(events for events, _ in done),
        sum(not events for events, _ in done),
        [delay for _, delay in done],
    )
