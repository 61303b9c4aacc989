# SPDX-License-Identifier: MIT
"""Finds and counts devices."""

from typing import Any

import sqlalchemy as sa

from . import clock, drift, faults, labels, listing, policies, state
from .database import Query, Row, total
from .errors import NotFoundError
from .protocol import clean
from .schema import devices, events, sightings
from .wording import plural

# How long a loss, or a copy of its card, keeps a device on the list of those that need attention.
RECENT = clock.DAY

ACTIVE = devices.c.revoked.is_(None)
SORTS = {
    "name": devices.c.sort_key.asc(),
    "last_seen": devices.c.last_seen.desc().nulls_last(),
    "violations": devices.c.violations.desc(),
    "enrolled": devices.c.enrolled.desc(),
}


def conditions() -> dict[str, sa.ColumnElement[bool]]:
    """The statuses by which devices are counted and filtered. A device can have several."""
    c, now = devices.c, clock.now()
    expected = ACTIVE & (c.silent_after >= now)
    online = expected & c.last_seen.is_not(None)
    return {
        "active": ACTIVE,
        "online": online,
        "waiting": expected & c.last_seen.is_(None),
        "silent": ACTIVE & (c.silent_after < now),
        "not_enforcing": ACTIVE & c.protection.not_in(("enforcing", "ending", "unknown")),
        "ending": ACTIVE & (c.protection == "ending"),
        "thrashing": online & (c.thrashing > 0),
        "losing": ACTIVE & (c.lost_at > now - RECENT),
        "cloned": ACTIVE & (c.cloned > now - RECENT),
        "drifting": ACTIVE & (c.drift > 0),
        "revoked": ~ACTIVE,
    }


def status(device: Row) -> str:
    if device.revoked:
        return "revoked"
    if device.silent_after < clock.now():
        return "silent"
    return "waiting" if device.last_seen is None else "online"


def is_recent(moment: int | None) -> bool:
    return (moment or 0) > clock.now() - RECENT


def particulars(connection: sa.Connection, rows: list[Row], chosen: str) -> dict[int, str]:
    """Why each of these devices is on the list of those with a status."""
    ids = [row.id for row in rows]
    if chosen == "thrashing":
        states = state.load_all(connection, ids)
        return {device: ", ".join(sorted(state.thrashing(s))) for device, s in states.items()}
    if chosen != "losing":
        return {}
    c = events.c
    query = (
        sa.select(c.device_id, total(c["count"]), total(sa.case((c.kind == "gap", 1))))
        .where(c.device_id.in_(ids), c.time > clock.now() - RECENT, c.kind.in_(("loss", "gap")))
        .group_by(c.device_id)
    )
    return {
        device: f"{plural(lost, 'event')} lost and {plural(gaps, 'gap')} in the last 24 hours"
        for device, lost, gaps in connection.execute(query)
    }


def first(connection: sa.Connection, test: sa.ColumnElement[bool], limit: int) -> list[Row]:
    """By name."""
    shown = ("uid", "name", "image", "arch", "revoked", "silent_after", "last_seen")
    query = sa.select(*devices.c[shown])
    return list(connection.execute(query.where(test).order_by(SORTS["name"]).limit(limit)))


def counts(connection: sa.Connection, scope: labels.Scope = None) -> dict[str, int]:
    columns = (sa.func.count().filter(test).label(key) for key, test in conditions().items())
    query = sa.select(*columns).select_from(devices).where(labels.within(scope))
    return connection.execute(query).one()._asdict()


def is_empty(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(devices.c.id).limit(1)) is None


def images(connection: sa.Connection, scope: labels.Scope = None) -> list[Row]:
    query = (
        sa.select(devices.c.image, sa.func.count().label("devices"))
        .where(ACTIVE, labels.within(scope))
        .group_by(devices.c.image)
        .order_by(sa.func.count().desc(), devices.c.image)
    )
    return list(connection.execute(query))


def architectures(connection: sa.Connection, scope: labels.Scope = None) -> dict[str, int]:
    """How many of the devices that have reported have each."""
    query = (
        sa.select(devices.c.arch, sa.func.count())
        .where(ACTIVE, devices.c.arch != "", labels.within(scope))
        .group_by(devices.c.arch)
        .order_by(devices.c.arch)
    )
    return {row[0]: row[1] for row in connection.execute(query)}


def affected_by(fault: int) -> sa.ColumnElement[bool]:
    return devices.c.id.in_(sa.select(sightings.c.device_id).where(sightings.c.fault_id == fault))


def matching(connection: sa.Connection, filters: listing.Filters) -> Query:
    c, tests = devices.c, conditions() | {"all": sa.true()}
    fault = listing.number(filters, "fault")
    # A fault counts the revoked devices too.
    query = sa.select(devices).where(
        tests[listing.choice(filters, "status", tests, "all" if fault else "active")],
        listing.search(filters, c.name, c.uid, c.serial, c.model, c.image, c.group_name, c.tags),
        labels.within(labels.scope(filters)),
    )
    for name in ("image", "arch"):
        if value := listing.text(filters, name):
            query = query.where(c[name] == value)
    if fault:
        query = query.where(affected_by(faults.get(connection, fault).id))
    if path := listing.text(filters, "program"):
        variants = [
            drift.has_variant(path, variant)
            for program in drift.survey(connection, path)
            for variant in program.select(filters.get("variant", ""))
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
    *("group", "tags", "unprotected", "arch", "compatible"),
)


def export(device: Row) -> dict[str, Any]:
    values: dict[str, Any] = device._asdict() | {"id": device.uid, "status": status(device)}
    values |= {key: clock.iso(values[key]) for key in ("enrolled", "last_seen")}
    values |= {"group": device.group_name, "tags": labels.tags_of(device)}
    values["unprotected"] = [each._asdict() for each in policies.exposures(device.unprotected)]
    if values["status"] != "online":
        values |= {"cpu": None, "memory": None, "thrashing": 0}
    return {key: values[key] for key in EXPORTED}
