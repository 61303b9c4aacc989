# SPDX-License-Identifier: MIT
"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import fcntl
import functools
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa

from .errors import DashboardError
from .settings import Settings

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
Query: TypeAlias = sa.Select[*tuple[Any, ...]]

SQLITE_FILE = "dashboard.sqlite3"
# The newest migration. Knowing it spares most commands the time that Alembic takes to load.
REVISION = "0001"

_WAIT_S = 20
_ADVISORY_LOCK = int.from_bytes(b"utiles")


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
    def open(cls, settings: Settings) -> "Database":
        """Opens the database, creating it or bringing it up to date as needed."""
        settings.data.mkdir(0o700, parents=True, exist_ok=True)
        marker = settings.data / "uses-postgresql"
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
    def write(self) -> Iterator[sa.Connection]:
        """A transaction that is on disk when the block ends."""
        if not self.is_sqlite:
            with self.engine.begin() as connection:
                connection.exec_driver_sql("BEGIN")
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

    @contextmanager
    def write_alone(self) -> Iterator[sa.Connection]:
        """The same, while no report is being stored. For work that moves or deletes totals."""
        with self.write() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
            yield connection

    @contextmanager
    def write_report(self) -> Iterator[sa.Connection]:
        with self.write() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock_shared({_ADVISORY_LOCK})")
            yield connection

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

        options = config.Config()
        options.set_main_option("script_location", "utiles_dashboard:migrations")
        with self.write_alone() as connection:
            options.attributes["connection"] = connection
            command.upgrade(options, target)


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
    connection.commit()


def upsert(
    connection: sa.Connection,
    table: sa.Table,
    rows: Sequence[Mapping[str, Any]],
    *,
    add: tuple[str, ...] = (),
    replace: tuple[str, ...] = (),
    least: tuple[str, ...] = (),
    greatest: tuple[str, ...] = (),
) -> None:
    """Inserts rows. Where one exists, combines the named columns and leaves the others."""
    if not rows:
        return
    # PostgreSQL takes many rows far more cheaply as one document than as a statement each.
    as_json = len(rows) > 1 and connection.dialect.name == "postgresql"
    statement = _upsert(table, tuple(rows[0]), as_json, add, replace, least, greatest)
    connection.execute(statement, {"rows": json.dumps(rows)} if as_json else rows)


@functools.cache
def _upsert(
    table: sa.Table, columns: tuple[str, ...], as_json: bool, *rules: tuple[str, ...]
) -> sa.TextClause:
    # Both databases speak this SQL, though SQLAlchemy has a separate construct for each.
    forms = (
        "{old} + {new}",
        "{new}",
        "CASE WHEN {new} < {old} THEN {new} ELSE {old} END",
        "CASE WHEN {new} > {old} THEN {new} ELSE {old} END",
    )
    changes = ", ".join(
        f"{name} = " + form.format(old=f"{table.name}.{name}", new=f"excluded.{name}")
        for form, names in zip(forms, rules, strict=True)
        for name in names
    )
    key = ", ".join(table.primary_key.columns.keys())
    names, source = ", ".join(columns), f"VALUES (:{', :'.join(columns)})"
    if as_json:
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table.name}, :rows)"
    return sa.text(
        f"INSERT INTO {table.name} ({names}) {source} ON CONFLICT "
        + (f"({key}) DO UPDATE SET {changes}" if changes else "DO NOTHING")
    )


def total(column: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    """A sum that is an int in both databases, and 0 for no rows."""
    return sa.cast(sa.func.coalesce(sa.func.sum(column), 0), sa.BigInteger)


def count(connection: sa.Connection, query: Query) -> int:
    counting = query.with_only_columns(sa.func.count(), maintain_column_froms=True)
    return connection.execute(counting.order_by(None)).scalar_one()
