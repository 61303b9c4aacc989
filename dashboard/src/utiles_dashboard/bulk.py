# SPDX-License-Identifier: MIT
"""Reads and writes many rows with one statement, in either database.

With a statement for each row, PostgreSQL would pay a round trip each time, and SQLite would give up
the interpreter's lock and wait for it again, all while other writers wait.
Names come from the schema and the code. Values are always parameters.
"""

import functools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from .database import Row

Item = TypeVar("Item")
Rows = Sequence[Mapping[str, Any]]

# In one statement. SQLite keeps the last statements compiled, and a long one takes megabytes.
_MOST_VALUES = 2000


def _sources(
    connection: sa.Connection, table: sa.Table, rows: Rows
) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Queries that together give the rows, each with its parameters."""
    if not rows:
        return
    names = list(rows[0])
    is_postgresql = connection.dialect.name == "postgresql"
    if is_postgresql and not any(isinstance(value, bytes) for value in rows[0].values()):
        # The text is the same for any number of rows, so the statement is planned once.
        records = f"json_populate_recordset(NULL::{table.name}, %s)"
        yield f"SELECT {', '.join(names)} FROM {records}", (json.dumps(rows),)
        return
    marks = f"({', '.join(['%s' if is_postgresql else '?'] * len(names))})"
    most = _MOST_VALUES // len(names)
    for start in range(0, len(rows), most):
        part = rows[start : start + most]
        values = [row[name] for row in part for name in names]
        yield f"VALUES {', '.join([marks] * len(part))}", tuple(values)


def fetch(
    connection: sa.Connection, table: sa.Table, keys: Rows, *columns: str, lock: bool = False
) -> list[Row]:
    """The rows that match one of the keys. Locks are taken in order, so they cannot deadlock."""
    found: list[Row] = []
    for source, values in _sources(connection, table, keys):
        names = ", ".join(keys[0])
        query = (
            f"WITH wanted ({names}) AS ({source})"
            f" SELECT {', '.join(f'{table.name}.{name}' for name in columns or table.c.keys())}"
            # In this form, SQLite does not reorder the join.
            f" FROM wanted CROSS JOIN {table.name} WHERE "
            + " AND ".join(f"{table.name}.{name} = wanted.{name}" for name in keys[0])
        )
        if lock and connection.dialect.name == "postgresql":
            query += f" ORDER BY {table.name}.id FOR NO KEY UPDATE OF {table.name}"
        found += connection.exec_driver_sql(query, values).all()
    return found


def update(connection: sa.Connection, table: sa.Table, rows: Rows) -> None:
    """Changes the rows with these ids. They must be locked."""
    for source, values in _sources(connection, table, rows):
        changes = ", ".join(f"{name} = fresh.{name}" for name in rows[0] if name != "id")
        connection.exec_driver_sql(
            f"WITH fresh ({', '.join(rows[0])}) AS ({source})"
            f" UPDATE {table.name} SET {changes} FROM fresh WHERE {table.name}.id = fresh.id",
            values,
        )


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
    written: list[Row] = []
    for source, values in _sources(connection, table, rows):
        conflict = _on_conflict(table, add, replace, least, greatest)
        query = f"INSERT INTO {table.name} ({', '.join(rows[0])}) {source} ON CONFLICT {conflict}"
        if returning:
            query += f" RETURNING {', '.join(returning)}"
            written += connection.exec_driver_sql(query, values).all()
        else:
            connection.exec_driver_sql(query, values)
    return written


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
