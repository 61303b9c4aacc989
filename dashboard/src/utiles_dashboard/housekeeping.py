# SPDX-License-Identifier: MIT
"""Work that no request waits for: regrouping, drift, rollouts, notifications and retention."""

import logging
import time
from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import REGCLASS

from . import (
    audit,
    channels,
    clock,
    credentials,
    drift,
    notices,
    refusals,
    regrouping,
    schema,
    series,
    stages,
)
from .bundles import BundleStore
from .database import Database, count
from .schema import events
from .settings import Settings
from .symbols import SymbolStore

# A fault is remembered for long enough to tell a regression from a new one.
FAULT_RETENTION = 365 * clock.DAY

# Deleting in small transactions lets reports in between.
_CHUNK = 2000
# A row of the events table and its index entries in PostgreSQL, rounded up.
_POSTGRESQL_EVENT_BYTES = 400

_log = logging.getLogger(__name__)


def excess(db: Database, limit: int) -> int:
    """The bytes in use above a limit. Free space that the database will fill is not in use."""
    with db.read() as connection:
        if db.is_sqlite:
            query = """SELECT (page_count - freelist_count) * page_size
                FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
            return max(0, int(connection.execute(sa.text(query)).scalar_one()) - limit)
        size = sa.func.pg_total_relation_size
        capped = schema.metadata.tables.keys() - set(schema.CHUNKS)
        sizes = (size(sa.cast(name, REGCLASS)).label(name) for name in sorted(capped))
        tables: dict[str, int] = connection.execute(sa.select(*sizes)).one()._asdict()
        if sum(tables.values()) > limit:
            # PostgreSQL's files do not shrink, so they say too much after a deletion.
            live = count(connection, sa.select(events)) * _POSTGRESQL_EVENT_BYTES
            tables["events"] = min(tables["events"], live)
        return max(0, sum(tables.values()) - limit)


def _delete_oldest_events(db: Database, limit: int, *where: sa.ColumnElement[bool]) -> int:
    oldest = sa.select(events.c.id).where(*where).order_by(events.c.time).limit(limit)
    with db.write() as connection:
        deleted = connection.execute(events.delete().where(events.c.id.in_(oldest))).rowcount
    if deleted == _CHUNK:
        time.sleep(0.01)  # Locks are not fair.
    return deleted


def _delete_buckets(db: Database, table: sa.Table, step: int, before: int) -> None:
    oldest = sa.select(sa.func.min(table.c.time)).where(table.c.step == step).scalar_subquery()
    delete = table.delete().where(
        table.c.step == step, table.c.time == oldest, table.c.time < before
    )
    while True:
        with db.write() as connection:
            if not connection.execute(delete).rowcount:
                return


def expire(db: Database, settings: Settings) -> None:
    now = clock.now()
    cutoff = now - settings.retention_days * clock.DAY
    while _delete_oldest_events(db, _CHUNK, events.c.time < cutoff):
        pass
    for table in (schema.fleet_buckets, schema.device_buckets, schema.site_buckets):
        _delete_buckets(db, table, clock.MINUTE, now - series.MINUTES_KEPT)
        _delete_buckets(db, table, clock.HOUR, cutoff - clock.HOUR)
    with db.write_alone() as connection:
        for column, before in (
            (schema.faults.c.last_seen, min(cutoff, now - FAULT_RETENTION)),
            (schema.sessions.c.expires, now),
            (schema.tokens.c.expires, cutoff),
            (schema.login_attempts.c.time, now - credentials.LOGIN_WINDOW),
            (schema.submissions.c.time, now - credentials.SESSION_LIFETIME),
            (schema.rations.c.day, now // clock.DAY),
            (schema.refusals.c.last_seen, cutoff),
            (schema.notices.c.time, now - notices.KEPT),
            (schema.rollouts.c.changed, min(cutoff, now - audit.KEPT)),
            (schema.audit_log.c.time, min(cutoff, now - audit.KEPT)),
        ):
            connection.execute(column.table.delete().where(column < before))
        refusals.trim(connection)
        texts = schema.policy_texts
        in_use = sa.select(schema.device_policies.c.digest)
        if connection.scalar(sa.select(sa.exists().where(texts.c.created < cutoff))):
            connection.execute(
                texts.delete().where(texts.c.created < cutoff, texts.c.digest.not_in(in_use))
            )


def enforce_cap(db: Database, settings: Settings) -> None:
    """Deletes the oldest events until the database fits. The totals keep counting them."""
    deleted = 0
    while over := excess(db, settings.max_size):
        before = deleted
        for _ in range(over // (_CHUNK * _POSTGRESQL_EVENT_BYTES) + 1):
            deleted += (chunk := _delete_oldest_events(db, _CHUNK))
            if not chunk:
                break
        if deleted == before:
            _log.error("the database is over --max-size even with no events; raise it")
            break
    if deleted:
        _log.warning("deleted the %d oldest events to stay under --max-size", deleted)
    if db.is_sqlite:
        _shrink(db)


def _shrink(db: Database) -> None:
    with db.read() as connection:
        driver = connection.connection.driver_connection
        assert driver is not None
        # Only as a script does this run to its end.
        driver.executescript(f"PRAGMA incremental_vacuum({_CHUNK * 8})")


def jobs(db: Database, settings: Settings) -> list[tuple[int, Callable[[], object]]]:
    """Each job, with the seconds between its runs."""
    symbols, started = SymbolStore(db, settings.symbols), clock.now()
    bundles = BundleStore(db, settings.bundles)
    return [
        (60, symbols.shelf.publish_all),
        (60, bundles.tidy),
        (2, lambda: regrouping.regroup(db, symbols)),
        (2, lambda: stages.supervise(db, started)),
        (10, lambda: drift.mark_drift(db)),
        (10, lambda: notices.gather(db, started)),
        (5, lambda: channels.deliver(db)),
        (60, lambda: expire(db, settings)),
        (10 if db.is_sqlite else 60, lambda: enforce_cap(db, settings)),
    ]


def run(settings: Settings, keep_going: Callable[[], bool]) -> None:
    schedule = jobs(Database.open(settings), settings)
    due = [0.0] * len(schedule)
    while keep_going():
        for index, (period, job) in enumerate(schedule):
            if time.monotonic() < due[index]:
                continue
            try:
                job()
            except Exception:  # The database may be back, or have room, next time.
                _log.exception("housekeeping failed")
            due[index] = time.monotonic() + period
        time.sleep(0.5)
