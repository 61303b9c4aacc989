# SPDX-License-Identifier: MIT
"""A dashboard on loopback: plain HTTP for people, and HTTPS for devices."""

import json
import os
import signal
import subprocess
import urllib.parse
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from utiles_lab import host
from utiles_lab.components import dashboard
from utiles_lab.errors import LabError
from utiles_lab.steps import output

from .waiting import eventually

# What an emulated device calls this machine
HOST_NAME = "host"

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def make_certificate(certificate: Path, key: Path) -> None:
    """Like a real one, it is not valid before today."""
    host.require(["openssl"])
    output(
        [
            *("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
            *("-noenc", "-days", "365", "-subj", "/CN=uTiles lab"),
            *("-addext", f"subjectAltName=DNS:{HOST_NAME},IP:127.0.0.1"),
            *("-out", certificate, "-keyout", key),
        ]
    )


def get_json(url: str | urllib.request.Request) -> Any:
    with _DIRECT.open(url, timeout=120) as answer:
        return json.load(answer)


class Dashboard:
    """As a context manager, it serves from entry to exit. It keeps its ports across restarts."""

    def __init__(self, directory: Path, report_interval: int = 30) -> None:
        self._report_interval = report_interval
        self._command = dashboard.command()
        self._directory = directory
        self._process: subprocess.Popen[bytes] | None = None
        self.certificate = directory / "certificate.pem"
        self.port = self.device_port = 0
        make_certificate(self.certificate, directory / "key.pem")
        self.key = self.administer("key", "create", "lab", "--role=admin")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_details: object) -> None:
        self.kill()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def device_url(self) -> str:
        return f"https://127.0.0.1:{self.device_port}"

    def administer(self, *arguments: str | Path) -> str:
        """Runs a command of utiles-dashboard."""
        return output([*self._command, *arguments, f"--data={self._directory / 'data'}"]).strip()

    def start(self) -> None:
        if self._process:
            return
        log = self._directory / "log"
        options = {
            "data": self._directory / "data",
            "port": self.port,
            "device-port": self.device_port,
            "tls-cert": self.certificate,
            "tls-key": self._directory / "key.pem",
            "workers": 1,
            "report-interval": self._report_interval,
        }
        with log.open("wb") as file:
            self._process = process = subprocess.Popen(
                [
                    *self._command,
                    "serve",
                    *(f"--{name}={value}" for name, value in options.items()),
                ],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

        def ports() -> Sequence[int | None]:
            lines = log.read_text(errors="replace").splitlines()
            if process.poll() is not None:
                raise LabError("\n".join(["the dashboard did not start:", *lines]))
            starts = ("The dashboard is at ", "Devices report to ")
            urls = [line.split()[-1] for line in lines if line.startswith(starts)]
            return [urllib.parse.urlsplit(url).port for url in urls] if len(urls) == 2 else []

        try:
            self.port, self.device_port = (port or 0 for port in eventually(ports, "the dashboard"))
        except BaseException:
            self.kill()
            raise

    def kill(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def api(self, path: str, body: object = None, method: str | None = None) -> Any:
        """By default, posts if there is a body."""
        data = None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        url = f"{self.url}/api/v1/{path}"
        return get_json(urllib.request.Request(url, data, headers, method=method))

    def new_token(self, uses: int | None = None) -> str:
        return str(self.api("tokens", {"uses": uses})["token"])

    def devices(self, name: str) -> list[dict[str, Any]]:
        return [each for each in self.api("devices?export=json")["devices"] if each["name"] == name]

    def events(self, device: str) -> list[dict[str, Any]]:
        """Returns them all, oldest first."""
        events, before = [], ""
        while True:
            page = self.api(f"events?device={device}&limit=1000{before}")
            events += page["events"]
            if not page["next"]:
                return events[::-1]
            before = f"&before={urllib.parse.quote(page['next'])}"
