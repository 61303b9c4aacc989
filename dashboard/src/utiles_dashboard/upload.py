# SPDX-License-Identifier: MIT
"""Puts debug files and bundles into a data directory, or sends them to a dashboard elsewhere."""

import http.client
import json
import os
import ssl
import sys
import urllib.parse
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from . import elf, symbols, tls
from .errors import DashboardError
from .protocol import clean


class Remote:
    def __init__(self, url: str, key: str, ca_file: Path | None) -> None:
        self._url = urllib.parse.urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise DashboardError("--url must look like https://HOST[:PORT]")
        if self._url.scheme == "http" and not tls.is_loopback(url):
            raise DashboardError("--url must be https, or the key would travel in the clear")
        self._key = key.strip()
        self._tls = ssl.create_default_context(cafile=ca_file)
        # This also tries the key, before anything large is sent.
        listed = self._request("GET", "symbols")["symbols"]
        self._stored = {file["build_id"]: file for file in listed}

    def _connect(self) -> http.client.HTTPConnection:
        if self._url.scheme == "http":
            return http.client.HTTPConnection(self._url.netloc, timeout=300)
        return http.client.HTTPSConnection(self._url.netloc, timeout=300, context=self._tls)

    def _request(self, method: str, route: str, body: IO[bytes] | None = None, **query: str) -> Any:
        headers = {"Authorization": f"Bearer {self._key}"}
        if body:
            headers["Content-Length"] = str(body.seek(0, os.SEEK_END))
            body.seek(0)
        path = f"{self._url.path.rstrip('/')}/api/v1/{route}?{urllib.parse.urlencode(query)}"
        try:
            with closing(self._connect()) as connection:
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                text = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise DashboardError(f"cannot talk to {self._url.geturl()}: {error}") from None
        try:
            answer = json.loads(text)
            if response.status < 300:
                return answer
            problem = answer["error"]["message"]
        except (ValueError, LookupError, TypeError):
            problem = f"{response.status} {response.reason}"
        raise DashboardError(f"{self._url.geturl()} answered: {problem}")

    def wants(self, summary: elf.Summary) -> bool:
        stored = self._stored.get(summary.build_id)
        return not stored or symbols.improves(summary, stored["level"], stored["has_code"])

    def add(self, stream: IO[bytes], name: str) -> tuple[str, bool]:
        answer = self._request("POST", "symbols", stream, name=clean(name))
        return answer["build_id"], answer["stored"]

    def add_bundle(self, stream: IO[bytes]) -> tuple[dict[str, Any], bool]:
        answer = self._request("POST", "bundles", stream)
        return answer, answer["stored"]


def all_files(paths: Sequence[Path], store: Remote | symbols.SymbolStore) -> str:
    """Returns a summary. An image holds ELF files that are of no use here; those are skipped."""
    outcomes: Counter[str] = Counter()
    for path in paths:
        usable = 0
        for name, stream in symbols.elf_files(path):
            try:
                summary = elf.summarise(stream)
            except DashboardError as error:
                print(f"skipped {clean(name)}: {error}", file=sys.stderr)
                outcomes["skipped"] += 1
                continue
            stream.seek(0)
            wanted = not isinstance(store, Remote) or store.wants(summary)
            stored = wanted and store.add(stream, name)[1]
            outcomes["stored" if stored else "already there"] += 1
            usable += 1
        if not usable:
            raise DashboardError(f"{path} holds no program or library with a build id")
    return ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
