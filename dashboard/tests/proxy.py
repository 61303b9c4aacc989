# SPDX-License-Identifier: MIT
"""A reverse proxy that gives each request to the next server, as if it had come by HTTPS."""

import http.client
import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Proxy(ThreadingHTTPServer):
    def __init__(self, urls: list[str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns = itertools.cycle([url.partition("//")[2] for url in urls])
        self.answered: Counter[str] = Counter()
        self.dead: set[str] = set()


class _Handler(BaseHTTPRequestHandler):
    server: Proxy

    def _pass_on(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        forwarded = {"X-Forwarded-For": self.client_address[0], "X-Forwarded-Proto": "https"}
        target = next(each for each in self.server.turns if each not in self.server.dead)
        try:
            with closing(http.client.HTTPConnection(target)) as connection:
                connection.request(self.command, self.path, body, dict(self.headers) | forwarded)
                answer = connection.getresponse()
                status, headers, body = answer.status, answer.getheaders(), answer.read()
            self.server.answered[target] += 1
        except (OSError, http.client.HTTPException):
            self.server.dead.add(target)
            status, headers, body = 502, [], b"{}"
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = _pass_on  # noqa: N815


@contextmanager
def round_robin(urls: list[str]) -> Iterator[Proxy]:
    with Proxy(urls) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
