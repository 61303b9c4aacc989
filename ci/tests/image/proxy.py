# SPDX-License-Identifier: MIT
"""An HTTP proxy on the loopback that asks for a password, and leads to one port there."""

import base64
import http.server
import select
import socket
import threading
from contextlib import suppress
from typing import Self

USER = "PLANT\\valve"
PASSWORD = "p@ss:$word%41 'é'"


class _Tunnel(http.server.BaseHTTPRequestHandler):
    server: "Proxy"

    def do_CONNECT(self) -> None:
        wanted = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Proxy-Authorization"] != f"Basic {wanted}":
            self.send_error(http.HTTPStatus.PROXY_AUTHENTICATION_REQUIRED)
            return
        with socket.create_connection(("127.0.0.1", self.server.target)) as far, suppress(OSError):
            self.send_response(http.HTTPStatus.OK)
            self.end_headers()
            other = {self.connection: far, far: self.connection}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Proxy(http.server.ThreadingHTTPServer):
    def __init__(self, target: int) -> None:
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.target = target
        self.port = self.server_address[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever).start()
        return self

    def __exit__(self, *_details: object) -> None:
        self.shutdown()
        self.server_close()
