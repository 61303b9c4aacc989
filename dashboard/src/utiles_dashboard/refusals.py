# SPDX-License-Identifier: MIT
"""Enrolments and reports that were turned away, so that an admin can see why."""

import json

import sqlalchemy as sa

from . import bulk, clock, credentials
from .database import Database, Query
from .errors import RefusedError
from .protocol import clean
from .schema import refusals

# Anyone who reaches the server can add one.
KEPT = 1000


def record(db: Database, refusal: RefusedError, address: str) -> None:
    """Repeats add to one row."""
    row = {"cause": refusal.cause, "address": clean(address)}
    row |= {key: refusal.who.get(key, "") for key in ("name", "serial", "device")}
    counted = {"digest": credentials.digest(json.dumps(row)), "count": 1}
    counted |= dict.fromkeys(("first_seen", "last_seen"), clock.now())
    with db.write() as connection:
        bulk.upsert(connection, refusals, [counted | row], add=("count",), replace=("last_seen",))


def newest() -> Query:
    return sa.select(refusals).order_by(refusals.c.last_seen.desc(), refusals.c.digest)


def trim(connection: sa.Connection) -> None:
    kept = newest().with_only_columns(refusals.c.digest).limit(KEPT)
    connection.execute(refusals.delete().where(refusals.c.digest.not_in(kept.correlate(None))))
