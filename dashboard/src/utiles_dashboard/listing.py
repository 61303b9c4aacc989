# SPDX-License-Identifier: MIT
"""What the lists of faults and of devices share: filters in the URL, search and pages."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import sqlalchemy as sa

from .database import Query, Row, count
from .errors import DashboardError
from .protocol import clean

Filters = Mapping[str, str]
Item = TypeVar("Item")


def text(filters: Filters, name: str) -> str:
    return clean(filters.get(name, ""))


def choice(filters: Filters, name: str, options: Collection[str], default: str = "") -> str:
    value = filters.get(name) or default
    if value and value not in options:
        raise DashboardError(f"{name}: expected one of {', '.join(options)}")
    return value


def number(filters: Filters, name: str, default: int = 0, high: int = 10**15) -> int:
    if not (value := filters.get(name)):
        return default
    if not re.fullmatch(r"[0-9]{1,16}", value) or not 1 <= int(value) <= high:
        raise DashboardError(f"{name}: expected a number from 1 to {high}")
    return int(value)


def words(filters: Filters) -> list[str]:
    return clean(unicodedata.normalize("NFC", " ".join(filters.get("q", "").split()))).split()


def occurs(word: str, column: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """In any case."""
    if word.isascii():
        return column.icontains(word, autoescape=True)
    # SQLite folds only ASCII, and so does PostgreSQL in some locales.
    cases = ({c, c.lower(), c.upper(), c.upper().lower(), c.casefold()} for c in word)
    pattern = "".join(f"(?:{'|'.join(map(re.escape, sorted(each)))})" for each in cases)
    return column.regexp_match(pattern)


def search(
    filters: Filters,
    *columns: sa.ColumnElement[str],
    also: Callable[[str], list[sa.ColumnElement[bool]]] = lambda _word: [],
) -> sa.ColumnElement[bool]:
    """Every word must occur in one of the columns, or meet one of the conditions from `also`."""
    tests = (sa.or_(*(occurs(word, c) for c in columns), *also(word)) for word in words(filters))
    return sa.and_(sa.true(), *tests)


@dataclass(frozen=True)
class Page(Generic[Item]):
    rows: list[Item]
    number: int
    size: int
    total: int

    @property
    def first(self) -> int:
        return (self.number - 1) * self.size + 1

    @property
    def has_next(self) -> bool:
        return self.number * self.size < self.total


def page(connection: sa.Connection, query: Query, filters: Filters, size: int = 50) -> Page[Row]:
    size = number(filters, "limit", size, 1000)
    index = number(filters, "page", 1, 10**9)
    wanted = query.limit(size).offset((index - 1) * size)
    if filters.get("q"):
        # A search reads every row anyway, so it counts them as it goes.
        wanted = wanted.add_columns(sa.func.count().over().label("matches"))
    rows = list(connection.execute(wanted))
    if index == 1 and len(rows) < size:
        return Page(rows, index, size, len(rows))
    if rows and filters.get("q"):
        return Page(rows, index, size, rows[0].matches)
    return Page(rows, index, size, count(connection, query))


def slice_of(items: list[Item], filters: Filters, size: int) -> Page[Item]:
    index = number(filters, "page", 1, 10**9)
    return Page(items[(index - 1) * size : index * size], index, size, len(items))
