# SPDX-License-Identifier: MIT
"""Runs gunicorn for each port, and housekeeping beside them. If one of them ends, all do."""

import contextlib
import functools
import gc
import ipaddress
import multiprocessing
import multiprocessing.connection
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.http import wsgi
from gunicorn.workers.gthread import ThreadWorker

from . import downloads, housekeeping, serving, tls
from .errors import DashboardError
from .settings import Settings
from .web import create_app
from .web.device_api import BUNDLES

REQUEST_DEADLINE_S = 60
_UPLOADS = ("/api/v1/symbols", "/api/v1/bundles")
_UPLOAD_DEADLINE_S = 1800
# libcurl uses a connection again for up to 118 s, and a large fleet's reports are that far apart.
KEEPALIVE_S = 120
_MOST_CONNECTIONS = 16_000
# For a worker's threads, database connections and uploads.
_SPARE_FILES = 256
# A report makes thousands of objects, which are gone again when it has been stored.
_ALLOCATIONS_PER_COLLECTION = 50_000


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    certificate: tuple[Path, Path] | None
    devices_only: bool = False

    def bind(self, settings: Settings) -> socket.socket:
        is_split = settings.device_port is not None and not self.devices_only
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda item: item[0])
            is_loopback = ipaddress.ip_address(address[0]).is_loopback
            if not (is_loopback or self.certificate or settings.behind_proxy):
                raise DashboardError(
                    f"{self.host} can be reached from other machines, so it needs TLS: give"
                    " --tls-cert and --tls-key, or --tls-self-signed NAME, or --behind-proxy"
                    + (". With --device-port, only that port has TLS" if is_split else "")
                )
            bound = socket.create_server(address, family=family, backlog=2048)
            # gunicorn sets this too late for the connections that arrive while it starts.
            bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return bound
        except OSError as error:
            raise DashboardError(
                f"cannot listen on {self.host} port {self.port}: {error.strerror}"
            ) from None

    def url(self, bound: socket.socket) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.certificate else 'http'}://{host}:{bound.getsockname()[1]}"


class Worker(ThreadWorker):  # type: ignore[misc]
    """gunicorn's own would wait for ever for a device that lost its link in mid-request.

    This and _Arbiter override internals, so pyproject.toml allows one major version of gunicorn.
    """

    def init_process(self) -> None:
        self.deadlines: dict[Any, float] = {}
        self.parked: dict[Any, Any] = {}
        self.lane = downloads.Lane()
        super().init_process()

    def run(self) -> None:
        # Every request stops for a garbage collection, so it must not go through the libraries.
        gc.collect()
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        super().run()

    def handle(self, conn: Any) -> Any:
        self.deadlines[conn] = time.monotonic() + REQUEST_DEADLINE_S
        try:
            return super().handle(conn)
        finally:
            del self.deadlines[conn]

    def handle_request(self, req: Any, conn: Any) -> Any:
        # Without an admin's key this is refused before its body is read.
        if req.method == "POST" and req.path in _UPLOADS:
            self.deadlines[conn] += _UPLOAD_DEADLINE_S
        if req.path.startswith(BUNDLES):
            self.parked[conn] = req
            return False
        return super().handle_request(req, conn)

    def finish_request(self, conn: Any, fs: Any) -> None:
        if (req := self.parked.pop(conn, None)) is None:
            super().finish_request(conn, fs)
            return

        def finish(is_reusable: bool) -> None:
            outcome: Future[bool] = Future()
            if is_reusable:
                outcome.set_result(True)
            else:
                # After a result of False, the whole worker would wait for the device to hang up.
                outcome.set_exception(ConnectionAbortedError())
            self.method_queue.defer(self.finish_request, conn, outcome)

        self.lane.add(conn.sock, self._download(req, conn), finish)

    def _download(self, req: Any, conn: Any) -> downloads.Steps:
        response, environ = wsgi.create(req, conn.sock, conn.client, conn.server, self.cfg)
        # The next request would be read from behind a body that nothing has read.
        if not self.alive or environ.keys() & {"CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING"}:
            response.force_close()
        with contextlib.closing(self.wsgi(environ, response.start_response)) as body:
            response.send_headers()
            yield from downloads.send(conn.sock, body)
        return not response.should_close()

    def notify(self) -> None:
        super().notify()
        now = time.monotonic()
        for conn, deadline in self.deadlines.copy().items():
            if deadline < now:
                with contextlib.suppress(OSError):
                    # Below TLS, which the waiting thread is using.
                    socket.socket.shutdown(conn.sock, socket.SHUT_RDWR)


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any], factory: Callable[[], Flask]) -> None:
        self._options = options
        self.load = factory
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)


class _Arbiter(Arbiter):  # type: ignore[misc]
    def manage_workers(self) -> None:
        if not _supervised():
            raise StopIteration
        super().manage_workers()


def _supervised() -> bool:
    parent = multiprocessing.parent_process()
    return parent is not None and parent.pid == os.getppid()


def _serve(settings: Settings, listener: Listener, bound: socket.socket, workers: int) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    options = {
        "bind": f"fd://{bound.detach()}",
        "workers": workers,
        "worker_class": Worker,
        "threads": 32,
        "worker_connections": min(_MOST_CONNECTIONS, max(most_files - _SPARE_FILES, 64)),
        # A handshake costs more than a report, so a connection outlasts the pause between two.
        "keepalive": max(KEEPALIVE_S, settings.report_interval + 15),
        "timeout": 120,
        "graceful_timeout": 5,
        "loglevel": "warning",
        # Only --behind-proxy makes us believe a forwarding header.
        "forwarded_allow_ips": "",
        "control_socket_disable": True,
    }
    if listener.certificate:
        context = tls.context(*listener.certificate)
        options["certfile"], options["keyfile"] = map(str, listener.certificate)
        options["ssl_context"] = lambda _config, _default: context
    factory = functools.partial(create_app, settings, devices_only=listener.devices_only)
    _Arbiter(_Gunicorn(options, factory)).run()


def _keep_house(settings: Settings) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    housekeeping.run(settings, _supervised)


def _raise_file_limit() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def run(settings: Settings, listeners: Sequence[Listener], workers: int) -> None:
    for listener in listeners:
        if listener.certificate:
            tls.context(*listener.certificate)
    sockets = [listener.bind(settings) for listener in listeners]
    port, *others = (bound.getsockname()[1] for bound in sockets)
    settings = replace(settings, port=port, device_port=others[0] if others else None)
    serving.remember(settings)
    _raise_file_limit()
    fork = multiprocessing.get_context("fork")
    children = []
    for listener, bound in zip(listeners, sockets, strict=True):
        what = "Devices report to" if listener.devices_only else "The dashboard is at"
        print(what, listener.url(bound), flush=True)
        children.append(fork.Process(target=_serve, args=(settings, listener, bound, workers)))
        children[-1].start()
        bound.close()
    children.append(fork.Process(target=_keep_house, args=(settings,)))
    children[-1].start()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        multiprocessing.connection.wait([child.sentinel for child in children])
        raise DashboardError("a part of the server has stopped; see the messages above")
    finally:
        for child in children:
            child.terminate()
        for child in children:
            child.join()
