# SPDX-License-Identifier: MIT
"""Starts PostgreSQL and the dashboard."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.parse
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psycopg

Result = TypeVar("Result")

COMMAND = (sys.executable, "-m", "utiles_dashboard")
# Only a failure waits this long.
PATIENCE_S = 120
# So that it contacts nothing but the dashboard. Playwright turns off the rest.
CHROMIUM_FLAGS = ("--disable-gpu", "--disable-quic", "--disable-sync")


def wait_for(attempt: Callable[[], Result | None]) -> Result:
    deadline = time.monotonic() + PATIENCE_S
    while not (result := attempt()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {attempt}")
        time.sleep(0.1)
    return result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass(frozen=True)
class Postgres:
    directory: Path
    pid: int

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres@/{database}?host={urllib.parse.quote(str(self.directory))}"

    def execute(self, statement: str) -> list[Any]:
        with psycopg.connect(self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


def _postgres_program(name: str) -> str:
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else name


@contextmanager
def postgres(directory: Path, *settings: str) -> Iterator[Postgres]:
    """It listens only on a socket in the directory, which its user must be able to reach."""
    directory.mkdir(0o700, exist_ok=True)
    options: dict[str, Any] = {"cwd": "/"}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        shutil.chown(directory, "postgres", "postgres")
        options |= {"user": "postgres", "group": "postgres", "extra_groups": []}
    if not (directory / "PG_VERSION").exists():
        setup = ["--username=postgres", "--encoding=UTF8", "--locale=C.UTF-8", "--auth=trust"]
        initdb = [_postgres_program("initdb"), *setup, "--no-sync", str(directory)]
        subprocess.run(initdb, stdout=subprocess.DEVNULL, check=True, **options)
    command = [_postgres_program("postgres"), "-D", str(directory), "-k", str(directory)]
    command += [f"--{each}" for each in ("listen_addresses=", "log_min_messages=panic", *settings)]
    with subprocess.Popen(command, **options) as process:
        server = Postgres(directory, process.pid)

        def is_up() -> bool:
            assert process.poll() is None, "PostgreSQL has stopped"
            with suppress(psycopg.OperationalError):
                return bool(server.execute("SELECT 1"))
            return False

        try:
            wait_for(is_up)
            yield server
        finally:
            process.send_signal(signal.SIGINT)


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    url: str
    device_url: str

    def crash(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def serve(*options: str | Path, command: tuple[str, ...] = COMMAND) -> Iterator[Server]:
    arguments = [*command, "serve", "--port=0", *options]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            assert process.stdout
            ports = 1 + any(str(option).startswith("--device-port") for option in options)
            urls = [process.stdout.readline().rpartition(" ")[2].strip() for _ in range(ports)]
            assert all(urls), "the dashboard did not start"
            yield Server(process, urls[0], urls[-1])
        finally:
            process.terminate()
