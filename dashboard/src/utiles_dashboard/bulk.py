# SPDX-License-Identifier: MIT
"""Reads and writes many rows with one statement, in either database.

With a statement for each row, PostgreSQL would pay a round trip each time, and SQLite would give up
the interpreter's lock and wait for it again, all while other writers wait.
Names come from the schema and the code. Values are always parameters.
"""

import collections
import functools
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import sqlalchemy as sa

from .database import Row

Item = TypeVar("Item")
Rows = Sequence[Mapping[str, Any]]

# In one statement. SQLite keeps the last statements compiled, and a long one takes megabytes.
_MOST_VALUES = 2000


@functools.lru_cache(256)
def _values(mark: str, width: int, height: int) -> str:
    return "VALUES " + ", ".join([f"({', '.join([mark] * width)})"] * height)


@functools.cache
def _row_type(names: tuple[str, ...]) -> Callable[[Iterable[Any]], Row]:
    make_class: Any = collections.namedtuple
    return functools.partial(tuple.__new__, make_class("Row", names))


def _execute(connection: sa.Connection, query: str, values: Sequence[Any]) -> Sequence[Row]:
    if connection.dialect.name == "postgresql":
        result = connection.exec_driver_sql(query, tuple(values))
        return result.all() if result.returns_rows else ()
    # SQLAlchemy's own work would cost more than SQLite's.
    driver = cast("sqlite3.Connection", connection.connection.dbapi_connection)
    try:
        cursor = driver.execute(query, values)
        rows = cursor.fetchall()
    except sqlite3.Error as error:
        raise sa.exc.DBAPIError.instance(query, None, error, sqlite3.Error) from error
    if not rows:
        return ()
    return list(map(_row_type(tuple([column[0] for column in cursor.description])), rows))


def _run(
    connection: sa.Connection, table: sa.Table, rows: Rows, before: str, after: str
) -> list[Row]:
    """Runs a statement that has the rows in its middle."""
    names, is_postgresql = tuple(rows[0]), connection.dialect.name == "postgresql"
    if is_postgresql and not any(isinstance(value, bytes) for value in rows[0].values()):
        # The text is the same for any number of rows, so the statement is planned once.
        source = f"SELECT {', '.join(names)} FROM json_populate_recordset(NULL::{table.name}, %s)"
        return list(_execute(connection, before + source + after, [json.dumps(rows)]))
    found: list[Row] = []
    most = _MOST_VALUES // len(names)
    for start in range(0, len(rows), most):
        part = rows[start : start + most]
        source = _values("%s" if is_postgresql else "?", len(names), len(part))
        values = [row[name] for row in part for name in names]
        found += _execute(connection, before + source + after, values)
    return found


@functools.cache
def _fetching(
    table: sa.Table, keys: tuple[str, ...], columns: tuple[str, ...], lock: bool
) -> tuple[str, str]:
    after = (
        f") SELECT {', '.join(f'{table.name}.{name}' for name in columns or table.c.keys())}"
        # In this form, SQLite does not reorder the join.
        f" FROM wanted CROSS JOIN {table.name} WHERE "
        + " AND ".join(f"{table.name}.{name} = wanted.{name}" for name in keys)
    )
    if lock:
        after += f" ORDER BY {table.name}.id FOR NO KEY UPDATE OF {table.name}"
    return f"WITH wanted ({', '.join(keys)}) AS (", after


def fetch(
    connection: sa.Connection, table: sa.Table, keys: Rows, *columns: str, lock: bool = False
) -> list[Row]:
    """The rows that match one of the keys. Locks are taken in order, so they cannot deadlock."""
    if not keys:
        return []
    lock = lock and connection.dialect.name == "postgresql"
    return _run(connection, table, keys, *_fetching(table, tuple(keys[0]), columns, lock))


@functools.cache
def _updating(table: sa.Table, names: tuple[str, ...]) -> tuple[str, str]:
    changes = ", ".join(f"{name} = fresh.{name}" for name in names if name != "id")
    return (
        f"WITH fresh ({', '.join(names)}) AS (",
        f") UPDATE {table.name} SET {changes} FROM fresh WHERE {table.name}.id = fresh.id",
    )


def update(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    """Changes the rows with these ids. They must be locked."""
    if rows:
        _run(connection, table, rows, *_updating(table, tuple(rows[0])))


def upsert(
    connection: sa.Connection,
    table: sa.Table,
    rows: Rows,
    *,
    add: tuple[str, ...] = (),
    replace: tuple[str, ...] = (),
    least: tuple[str, ...] = (),
    greatest: tuple[str, ...] = (),
    returning: tuple[str, ...] = (),
) -> list[Row]:
    """Inserts rows. Where one exists, combines the named columns and leaves the others."""
    if not rows:
        return []
    before = f"INSERT INTO {table.name} ({', '.join(rows[0])}) "
    after = f" ON CONFLICT {_on_conflict(table, add, replace, least, greatest)}"
    if returning:
        after += f" RETURNING {', '.join(returning)}"
    return _run(connection, table, rows, before, after)


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Lists that are short enough for IN."""
    everything = list(items)
    for start in range(0, len(everything), _MOST_VALUES):
        yield everything[start : start + _MOST_VALUES]


@functools.cache
def _on_conflict(table: sa.Table, *rules: tuple[str, ...]) -> str:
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
    return f"({key}) DO UPDATE SET {changes}" if changes else "DO NOTHING"
