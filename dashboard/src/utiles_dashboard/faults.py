# SPDX-License-Identifier: MIT
"""Finds faults, and changes their state."""

import json
from typing import Any

import sqlalchemy as sa

from . import clock, listing, series
from .database import Database, Query, Row, total
from .errors import DashboardError, NotFoundError
from .grouping import Frame
from .schema import devices, fault_aliases, faults, site_devices, site_images, sites

STATES = ("unresolved", "open", "regressed", "resolved", "all")
ACCESSES = ("read", "write", "exec")
SORTS = {
    "last_seen": faults.c.last_seen.desc(),
    "first_seen": faults.c.first_seen.desc(),
    "count": faults.c["count"].desc(),
    "devices": faults.c.devices.desc(),
}


def matching(filters: listing.Filters) -> Query:
    c = faults.c
    query = sa.select(faults).where(
        listing.search(filters, c.function, c.exe, c.tile_name, c.tile_kind, c.source, c.via)
    )
    state = listing.choice(filters, "state", STATES, "unresolved")
    if state != "all":
        query = query.where(c.state != "resolved" if state == "unresolved" else c.state == state)
    if access := listing.choice(filters, "access", ACCESSES):
        query = query.where(c.access == access)
    if seen := listing.choice(filters, "seen", series.RANGES):
        period = series.RANGES[seen]
        query = query.where(c.last_seen >= clock.now() - period.width * period.points)
    if image := listing.text(filters, "image"):
        on_image = sa.select(sites.c.fault_id).join(site_images).where(site_images.c.image == image)
        query = query.where(c.id.in_(on_image))
    if uid := listing.text(filters, "device"):
        on_device = sa.select(site_devices.c.fault_id).join(devices).where(devices.c.uid == uid)
        query = query.where(c.id.in_(on_device))
    return query.order_by(SORTS[listing.choice(filters, "sort", SORTS, "last_seen")], c.id.desc())


def get(connection: sa.Connection, fault_id: int) -> Row:
    """Follows the id of a fault that has been merged into another."""
    alias = sa.select(fault_aliases.c.fault_id).where(fault_aliases.c.id == fault_id)
    query = sa.select(faults).where(faults.c.id == (connection.scalar(alias) or fault_id))
    if fault := connection.execute(query).first():
        return fault
    raise NotFoundError("fault")


def by_state(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(faults.c.state, sa.func.count()).group_by(faults.c.state)
    counts = {row[0]: row[1] for row in connection.execute(query)}
    return dict.fromkeys(("open", "regressed", "resolved"), 0) | counts


def images(connection: sa.Connection, fault: int) -> list[Row]:
    c = site_images.c
    query = (
        sa.select(c.image, total(c["count"]).label("violations"))
        .add_columns(sa.func.min(c.first_seen).label("first_seen"))
        .add_columns(sa.func.max(c.last_seen).label("last_seen"))
        .join(sites)
        .where(sites.c.fault_id == fault)
        .group_by(c.image)
        .order_by("first_seen")
    )
    return list(connection.execute(query))


def locations(connection: sa.Connection, fault: int, limit: int) -> list[tuple[int, list[Frame]]]:
    """The count and the frames of the sites that were seen last."""
    query = (
        sa.select(total(site_images.c["count"]), sites.c.frames)
        .select_from(sites.join(site_images))
        .where(sites.c.fault_id == fault)
        .group_by(sites.c.id)
        .order_by(sa.func.max(site_images.c.last_seen).desc())
        .limit(limit)
    )
    return [
        (violations, [Frame(**frame) for frame in json.loads(frames)])
        for violations, frames in connection.execute(query)
    ]


def set_state(db: Database, fault_id: int, state: str, by: str, *, next_image: bool) -> Row:
    """With `next_image`, the images that have shown the fault may go on showing it."""
    if state not in ("open", "resolved"):
        raise DashboardError("state: expected open or resolved")
    with db.write_alone() as connection:
        fault = get(connection, fault_id)
        values: dict[str, Any] = dict.fromkeys(("resolved", "resolved_by", "excused_images"))
        if state == "resolved":
            values |= {"resolved": clock.now(), "resolved_by": by}
            if next_image:
                values["excused_images"] = json.dumps(
                    [row.image for row in images(connection, fault.id)]
                )
        connection.execute(
            faults.update().where(faults.c.id == fault.id), values | {"state": state}
        )
        return get(connection, fault.id)


EXPORTED = (
    *("id", "state", "exe", "function", "named", "source", "via", "tile_name", "access", "action"),
    *("count", "devices", "first_image", "first_seen", "last_seen", "resolved", "resolved_by"),
    *("tile_kind", "breach", "syscall"),
)


def export(fault: Row) -> dict[str, Any]:
    values = {key: fault._mapping[key] for key in EXPORTED}
    return values | {key: clock.iso(values[key]) for key in ("first_seen", "last_seen", "resolved")}
