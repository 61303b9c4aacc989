# SPDX-License-Identifier: MIT
"""Finds and counts devices."""

from typing import Any

import sqlalchemy as sa

from . import clock, listing, policies
from .database import Query, Row, total
from .errors import NotFoundError
from .protocol import clean
from .schema import devices, site_devices

# How long a loss keeps a device on the list of those that need attention.
RECENT_LOSS = clock.DAY

ACTIVE = devices.c.revoked.is_(None)
SORTS = {
    "name": devices.c.name.asc(),
    "last_seen": devices.c.last_seen.desc().nulls_last(),
    "violations": devices.c.violations.desc(),
    "enrolled": devices.c.enrolled.desc(),
}


def conditions() -> dict[str, sa.ColumnElement[bool]]:
    """The statuses by which devices are counted and filtered. A device can have several."""
    c, now = devices.c, clock.now()
    online = ACTIVE & (c.silent_after >= now)
    return {
        "active": ACTIVE,
        "online": online,
        "silent": ACTIVE & (c.silent_after < now),
        "not_enforcing": ACTIVE & c.protection.not_in(("enforcing", "unknown")),
        "thrashing": online & (c.thrashing > 0),
        "losing": ACTIVE & (sa.func.coalesce(c.last_loss, 0) > now - RECENT_LOSS),
        "drifting": ACTIVE & (c.drift > 0),
        "revoked": ~ACTIVE,
    }


def status(device: Row) -> str:
    if device.revoked:
        return "revoked"
    return "online" if device.silent_after >= clock.now() else "silent"


def is_losing(device: Row) -> bool:
    return bool((device.last_loss or 0) > clock.now() - RECENT_LOSS)


def examples(connection: sa.Connection, test: sa.ColumnElement[bool], limit: int) -> list[Row]:
    query = sa.select(devices.c.uid, devices.c.name).where(test).limit(limit)
    return sorted(connection.execute(query), key=lambda device: device.name)


def counts(connection: sa.Connection) -> dict[str, int]:
    columns = (total(sa.case((test, 1), else_=0)).label(key) for key, test in conditions().items())
    return connection.execute(sa.select(*columns)).one()._asdict()


def is_empty(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(devices.c.id).limit(1)) is None


def images(connection: sa.Connection) -> list[Row]:
    query = (
        sa.select(devices.c.image, sa.func.count().label("devices"))
        .where(ACTIVE)
        .group_by(devices.c.image)
        .order_by(sa.func.count().desc(), devices.c.image)
    )
    return list(connection.execute(query))


def matching(connection: sa.Connection, filters: listing.Filters) -> Query:
    c, tests = devices.c, conditions() | {"all": sa.true()}
    query = sa.select(devices).where(
        tests[listing.choice(filters, "status", tests, "active")],
        listing.search(filters, c.name, c.uid, c.serial, c.model),
    )
    if image := listing.text(filters, "image"):
        query = query.where(c.image == image)
    if fault := listing.number(filters, "fault"):
        affected = sa.select(site_devices.c.device_id).where(site_devices.c.fault_id == fault)
        query = query.where(c.id.in_(affected))
    if path := listing.text(filters, "program"):
        wanted = filters.get("variant")
        variants = [
            policies.has_variant(path, variant)
            for program in policies.survey(connection, path)
            for variant in program.variants
            if not wanted or variant.digest == wanted
        ]
        query = query.where(sa.or_(sa.false(), *variants))
    return query.order_by(SORTS[listing.choice(filters, "sort", SORTS, "name")], c.id)


def get(connection: sa.Connection, uid: str) -> Row:
    query = sa.select(devices).where(devices.c.uid == clean(uid))
    if device := connection.execute(query).first():
        return device
    raise NotFoundError("device")


EXPORTED = (
    *("id", "name", "status", "protection", "image", "model", "serial", "enrolled", "last_seen"),
    *("violations", "lost", "gaps", "thrashing", "drift", "cpu", "memory"),
)


def export(device: Row) -> dict[str, Any]:
    values: dict[str, Any] = device._asdict() | {"id": device.uid, "status": status(device)}
    values |= {key: clock.iso(values[key]) for key in ("enrolled", "last_seen")}
    return {key: values[key] for key in EXPORTED}
