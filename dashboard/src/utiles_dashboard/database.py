# SPDX-License-Identifier: MIT
"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import sqlalchemy as sa

from .errors import DashboardError
from .settings import Settings

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
Query: TypeAlias = sa.Select[*tuple[Any, ...]]

SQLITE_FILE = "dashboard.sqlite3"
# The newest migration. Knowing it spares most commands the time that Alembic takes to load.
REVISION = "0005"

_WAIT_S = 20
_ADVISORY_LOCK = int.from_bytes(b"utiles")


class Writer(Protocol):
    """Anything that gives a transaction."""

    def write_alone(self) -> AbstractContextManager[sa.Connection]: ...


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url,
            pool_size=8,
            max_overflow=32 if self.is_sqlite else 0,
            pool_use_lifo=True,
            # Only changes begin a transaction. After a read, a rollback would cost PostgreSQL a
            # round trip and psycopg its prepared statements.
            isolation_level="AUTOCOMMIT",
            # A log must not show hashes or what devices sent.
            hide_parameters=True,
            connect_args={"timeout": _WAIT_S} if self.is_sqlite else {},
        )
        # SQLite has one writer, and waits by polling. Threads queue here instead, and
        # processes on a lock file.
        self._writer = threading.Lock()
        setup = _configure_sqlite if self.is_sqlite else _configure_postgresql
        sa.event.listen(self.engine, "connect", setup)

    @classmethod
    def sqlite(cls, path: Path) -> "Database":
        path.touch(0o600)
        return cls(sa.URL.create("sqlite", database=str(path)))

    @classmethod
    def open(cls, settings: Settings, *, create: bool = True) -> "Database":
        """Opens the database, and brings it up to date."""
        marker = settings.data / "uses-postgresql"
        if not (create or marker.exists() or (settings.data / SQLITE_FILE).exists()):
            raise DashboardError(f"{settings.data} is not a dashboard's data directory")
        settings.data.mkdir(0o700, parents=True, exist_ok=True)
        if settings.database:
            database = cls(_postgresql_url(settings.database))
        elif marker.exists():
            raise DashboardError(
                f"{settings.data} belongs to a PostgreSQL database: give its URL with --database"
                " or in UTILES_DASHBOARD_DATABASE"
            )
        else:
            database = cls.sqlite(settings.data / SQLITE_FILE)
        try:
            if not create and not database.revision():
                raise DashboardError("that database holds no dashboard")
            with _locked(settings.data / "open.lock"):
                database.migrate()
        except BaseException:
            database.close()
            raise
        if settings.database:
            marker.touch()
        return database

    def close(self) -> None:
        self.engine.dispose()

    def read(self) -> sa.Connection:
        return self.engine.connect()

    @contextmanager
    def write(self, *postgresql_setup: str) -> Iterator[sa.Connection]:
        """A transaction that is on disk when the block ends."""
        if not self.is_sqlite:
            with self.engine.begin() as connection:
                connection.exec_driver_sql("; ".join(("BEGIN", *postgresql_setup)))
                yield connection
            return
        if not self._writer.acquire(timeout=_WAIT_S):
            raise sa.exc.TimeoutError("too many writers are waiting")
        try:
            with (
                _locked(Path(f"{self.engine.url.database}.lock")),
                self.engine.begin() as connection,
            ):
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        finally:
            self._writer.release()

    def write_alone(self) -> AbstractContextManager[sa.Connection]:
        """The same, while no report is being stored. For work that moves or deletes totals."""
        return self.write(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")

    def write_reports(self) -> AbstractContextManager[sa.Connection]:
        return self.write(
            f"SELECT pg_advisory_xact_lock_shared({_ADVISORY_LOCK})",
            # Every row is found by its key. The planner, which takes a list of keys to have a
            # hundred, would rather read whole tables.
            *(f"SET LOCAL enable_{plan} = off" for plan in ("seqscan", "hashjoin", "mergejoin")),
        )

    def revision(self) -> str | None:
        with self.read() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.execute(sa.text("SELECT version_num FROM alembic_version")).scalar()

    def migrate(self, target: str = REVISION) -> None:
        found = self.revision()
        if found == target:
            return
        if found and found > REVISION:
            raise DashboardError(
                f"the database has schema {found}, and this release knows only up to {REVISION}:"
                " upgrade utiles-dashboard"
            )
        from alembic import command, config

        from . import upgrade

        options = config.Config()
        options.set_main_option("script_location", "utiles_dashboard:migrations")
        with self.write_alone() as connection:
            options.attributes["connection"] = connection
            command.upgrade(options, target)
            if target == REVISION:
                upgrade.finish(connection)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _postgresql_url(text: str) -> sa.URL:
    if not text.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise DashboardError("the database URL must look like postgresql://USER@HOST/NAME")
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise DashboardError(
            "PostgreSQL needs a driver: install the dashboard with its [postgresql] extra"
        ) from None
    try:
        return sa.make_url(text).set(drivername="postgresql+psycopg")
    except ValueError as error:
        raise DashboardError(f"bad database URL: {error}") from None


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
    # A device deletes what we acknowledge, so a commit has to survive a power cut.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute(f"PRAGMA journal_size_limit = {16 << 20}")


def _configure_postgresql(connection: Any, _record: object) -> None:
    # Compiling a query costs more than any of ours takes to run.
    connection.execute("SET jit = off")
    # A server that vanishes in mid-transaction must not keep its locks from the others.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    connection.commit()


def total(column: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    """A sum that is an int in both databases, and 0 for no rows."""
    return sa.cast(sa.func.coalesce(sa.func.sum(column), 0), sa.BigInteger)


def count(connection: sa.Connection, query: Query) -> int:
    counting = query.with_only_columns(sa.func.count(), maintain_column_froms=True)
    return connection.execute(counting.order_by(None)).scalar_one()
