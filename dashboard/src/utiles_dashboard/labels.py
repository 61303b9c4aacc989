# SPDX-License-Identifier: MIT
"""A device is in at most one group, and has any number of tags. Both filter every list."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import sqlalchemy as sa

from . import bulk, listing, names, wording
from .database import Database, Row
from .errors import DashboardError, NotFoundError
from .protocol import clean
from .schema import LABELLED, devices

MAX_LENGTH = 64
MAX_TAGS = 32

# A condition on the devices table, or None for the whole fleet.
Scope: TypeAlias = sa.ColumnElement[bool] | None


def _checked(text: str, what: str) -> str:
    text = " ".join(text.split())
    if len(text) > MAX_LENGTH or clean(text) != text:
        raise DashboardError(f"a {what} has up to {MAX_LENGTH} printable characters")
    return text


def parse_group(text: str) -> str:
    return _checked(text, "group's name")


def parse_tags(*texts: str) -> set[str]:
    """Commas or spaces separate tags, and case does not matter."""
    words = re.split(r"[,\s]+", names.fold(" ".join(texts)))
    return {_checked(word, "tag") for word in words if word}


def join(tags: Collection[str]) -> str:
    if len(tags) > MAX_TAGS:
        raise DashboardError(f"a device has at most {MAX_TAGS} tags")
    return ",".join(sorted(tags, key=names.sort_key))


def tags_of(row: Row) -> list[str]:
    return row.tags.split(",") if row.tags else []


def scope(filters: listing.Filters) -> Scope:
    tests = []
    if group := listing.text(filters, "group"):
        tests.append(devices.c.group_name == group)
    if tag := names.fold(listing.text(filters, "tag")):
        tests.append(("," + devices.c.tags + ",").contains(f",{tag},", autoescape=True))
    return sa.and_(*tests) if tests else None


def within(chosen: Scope) -> sa.ColumnElement[bool]:
    return sa.true() if chosen is None else chosen


class Known(NamedTuple):
    """What the filters offer."""

    groups: list[str]
    tags: list[str]


_IN_USE = sa.select(devices.c.group_name, devices.c.tags).where(LABELLED).distinct()


def known(connection: sa.Connection) -> Known:
    rows = connection.execute(_IN_USE).all()
    groups = {row.group_name for row in rows} - {""}
    tags = {tag for row in rows for tag in tags_of(row)}
    return Known(sorted(groups, key=names.sort_key), sorted(tags, key=names.sort_key))


def change(
    db: Database,
    uids: Iterable[str],
    group: str | None = None,
    add: Collection[str] = (),
    remove: Collection[str] | None = (),
) -> str:
    """Returns what it did, in words. None leaves the group, or removes every other tag."""
    moved = {} if group is None else {"group_name": parse_group(group)}
    keys = [{"uid": uid} for uid in set(map(clean, uids))]
    with db.write_alone() as connection:
        rows = bulk.fetch(connection, devices, keys, "id", "uid", "tags")
        if not rows or len(rows) < len(keys):
            raise NotFoundError("device")
        changes = []
        for row in rows:
            kept = set() if remove is None else set(tags_of(row)).difference(remove)
            changes.append({"id": row.id, "tags": join(kept.union(add)), **moved})
        bulk.update(connection, devices, changes)
    parts = [f"group {name or 'none'}" for name in moved.values()]
    parts += [f"+{tag}" for tag in sorted(add)] + [f"-{tag}" for tag in sorted(remove or ())]
    what = wording.listed("device", [row.uid for row in rows])
    return f"labelled {what}: {', '.join(parts) or 'no change'}"
