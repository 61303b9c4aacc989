# SPDX-License-Identifier: MIT
import secrets
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import argon2
import pytest

from harness import processes
from utiles_dashboard import clock, credentials
from utiles_dashboard.settings import Settings
from utiles_dashboard.web import create_app

from .support import Clock, Dashboard

NewSettings = Callable[[str], Settings]
Start = Callable[..., Dashboard]

BACKENDS = ("sqlite", "postgresql")


@pytest.fixture(autouse=True)
def _cheap_passwords(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(credentials, "_hasher", argon2.PasswordHasher(1, 8, 1))


@pytest.fixture(scope="session")
def postgres() -> Iterator[processes.Postgres]:
    # Its user cannot reach pytest's own directories.
    with (
        tempfile.TemporaryDirectory(prefix="utiles-") as directory,
        processes.postgres(Path(directory), "fsync=off") as server,
    ):
        yield server


@pytest.fixture
def new_settings(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[NewSettings]:
    """Makes settings for a new data directory and an empty database."""
    made = []

    def new(backend: str) -> Settings:
        name = f"test_{secrets.token_hex(4)}"
        if backend == "sqlite":
            return Settings(tmp_path / name)
        server = request.getfixturevalue("postgres")
        server.execute(f"CREATE DATABASE {name} STRATEGY file_copy")
        made.append((server, name))
        return Settings(tmp_path / name, server.url(name))

    yield new
    for server, name in made:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=BACKENDS)
def settings(request: pytest.FixtureRequest, new_settings: NewSettings) -> Settings:
    return new_settings(request.param)


@pytest.fixture
def start() -> Iterator[Start]:
    started = []

    def run(settings: Settings, **changes: Any) -> Dashboard:
        app = create_app(replace(settings, **changes))
        app.testing = True
        started.append(Dashboard(app))
        return started[-1]

    yield run
    for each in started:
        each.db.close()


@pytest.fixture
def time(monkeypatch: pytest.MonkeyPatch) -> Clock:
    """Stops the dashboard's clock, at half past an hour."""
    fake = Clock(clock.now() // clock.HOUR * clock.HOUR + 30 * clock.MINUTE)
    monkeypatch.setattr(clock, "now", lambda: fake.now)
    return fake


@pytest.fixture
def dashboard(settings: Settings, start: Start, time: Clock) -> Dashboard:
    """Runs a test on both databases."""
    return start(settings)


@pytest.fixture
def plain(new_settings: NewSettings, start: Start, time: Clock) -> Dashboard:
    """For tests in which the database plays no part."""
    return start(new_settings("sqlite"))
