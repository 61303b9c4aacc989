# SPDX-License-Identifier: MIT
"""A board with a new card enrols as a new device. An admin can give it its history back.

Anyone can claim a serial number, which is why that never happens by itself.
"""

import sqlalchemy as sa

from . import bulk, clock, enrolment, events, labels, recount, schema, series, totals
from .database import Database, Row
from .errors import DashboardError
from .schema import devices, sightings

_PRESENT = (schema.device_states, schema.device_metrics, schema.device_policies)
_PAST = (schema.boots, schema.streams, schema.device_images)
_KEPT = ("id", "uid", "name", "sort_key", "enrolled")
_ADDED = ("violations", "lost", "gaps")
_LATEST = ("last_loss", "lost_at")


def earlier(connection: sa.Connection, new: Row) -> Row | None:
    """The last device that had this one's serial number, and has not reported since."""
    if new.revoked or not enrolment.names_a_board(new.serial):
        return None
    c = devices.c
    query = sa.select(devices).where(c.serial == new.serial, c.id < new.id)
    old = connection.execute(query.order_by(c.id.desc()).limit(1)).first()
    return old if old and (old.last_seen or 0) <= new.enrolled else None


def candidates(connection: sa.Connection, limit: int) -> list[tuple[Row, Row]]:
    """New devices, each with its earlier one."""
    old, c = devices.alias(), devices.c
    has_twin = sa.exists().where(old.c.serial == c.serial, old.c.id < c.id)
    query = sa.select(devices).where(c.serial != "", c.revoked.is_(None), has_twin)
    rows = connection.execute(query.order_by(c.id.desc()).limit(limit)).all()
    return [(new, before) for new in rows if (before := earlier(connection, new))]


def join(db: Database, uid: str, by: str) -> Row:
    """Returns the earlier device. It keeps its id and name, and takes the new one's secret."""
    with db.write_alone() as connection:
        new = enrolment.lock(connection, uid)
        if (old := earlier(connection, new)) is None:
            raise DashboardError("no earlier device has this serial number", "no-match", 409)
        faults = _transfer(connection, new.id, old.id)
        connection.execute(devices.delete().where(devices.c.id == new.id))
        values = {key: value for key, value in new._asdict().items() if key not in _KEPT}
        values |= {key: getattr(old, key) + values[key] for key in _ADDED}
        values |= {key: values[key] or getattr(old, key) for key in (*_LATEST, "group_name")}
        values["tags"] = labels.join({*labels.tags_of(old), *labels.tags_of(new)})
        connection.execute(devices.update().where(devices.c.id == old.id), values)
        events.add(connection, [events.row(old.id, clock.now(), "reflashed", new.image, detail=by)])
        recount.faults(connection, faults)
        recount.images(connection)
    return old


def _transfer(connection: sa.Connection, new: int, old: int) -> set[int]:
    """Returns the faults that need a recount."""

    def take(table: sa.Table) -> bulk.Rows:
        removal = table.delete().where(table.c.device_id == new).returning(table)
        return [row._asdict() | {"device_id": old} for row in connection.execute(removal).all()]

    for table in _PRESENT:
        connection.execute(table.delete().where(table.c.device_id == old))
    for table in (*_PRESENT, schema.events):
        connection.execute(table.update().where(table.c.device_id == new), {"device_id": old})
    for table in _PAST:
        bulk.upsert(connection, table, take(table))
    series.transfer(connection, new, old)
    totals.add_sightings(connection, seen := take(sightings))
    return {row["fault_id"] for row in seen}
