# SPDX-License-Identifier: MIT
"""What a server leaves in its data directory, for the commands that run beside it."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from .errors import DashboardError
from .settings import Settings

_FILE = "serving.json"
_PLAIN = ("https", "behind_proxy", "port", "device_port", "self_signed")
_PATHS = ("device_ca", "tls_cert")


@contextmanager
def _lock(settings: Settings, mode: int, otherwise: str) -> Iterator[None]:
    with (settings.data / "serving.lock").open("ab") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DashboardError(otherwise) from None
        yield


def running(settings: Settings) -> AbstractContextManager[None]:
    return _lock(settings, fcntl.LOCK_SH, f"a backup is being restored into {settings.data}")


def stopped(settings: Settings) -> AbstractContextManager[None]:
    return _lock(settings, fcntl.LOCK_EX, f"a server is running on {settings.data}; stop it first")


def remember(settings: Settings) -> None:
    values = {key: getattr(settings, key) for key in _PLAIN}
    values |= {key: (path := getattr(settings, key)) and str(path.absolute()) for key in _PATHS}
    (settings.data / _FILE).write_text(json.dumps(values))


def recall(settings: Settings) -> Settings:
    """Adds the ports and the certificates with which the server last started."""
    path = settings.data / _FILE
    if not path.exists():
        return replace(settings, self_signed=(settings.tls / "cert.pem").exists())
    values = json.loads(path.read_text())
    return replace(settings, **values | {key: values[key] and Path(values[key]) for key in _PATHS})
