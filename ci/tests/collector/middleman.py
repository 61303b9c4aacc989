# SPDX-License-Identifier: MIT
"""Stands between a collector and the dashboard, to lose, refuse or change what passes."""

import http.client
import json
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple


class Answer(NamedTuple):
    status: int
    body: bytes
    headers: tuple[tuple[str, str], ...] = ()


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes
    port: int

    @property
    def events(self) -> list[dict[str, Any]]:
        return json.loads(self.body).get("events", []) if self.path.endswith("/report") else []

    def forward(self) -> Answer:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as server:
            headers = {**self.headers, "Content-Length": str(len(self.body))}
            server.request(self.method, self.path, self.body, headers)
            answer = server.getresponse()
            return Answer(answer.status, answer.read())


class Middleman(ThreadingHTTPServer):
    """`handle` answers each request, or returns None to hang up."""

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.handle: Callable[[Request], Answer | None] = Request.forward
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def once(
        self, when: Callable[[Request], object], act: Callable[..., Answer | None]
    ) -> list[Request]:
        """Acts on the first request that fits. Returns a list that gathers all that do."""
        seen: list[Request] = []

        def handle(request: Request) -> Answer | None:
            if not when(request):
                return request.forward()
            try:
                return request.forward() if seen else act(request)
            finally:
                seen.append(request)

        self.handle = handle
        return seen


class _Handler(BaseHTTPRequestHandler):
    server: Middleman

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body, self.server.target)
        if answer := self.server.handle(request):
            self.send_response_only(answer.status)
            for name, value in (*answer.headers, ("Content-Length", str(len(answer.body)))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = _serve  # noqa: N815
