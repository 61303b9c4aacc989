# SPDX-License-Identifier: MIT
"""Finds faults, and counts them for the fleet or for a part of it."""

from typing import Any

import sqlalchemy as sa

from . import clock, grouping, labels, listing, recount, series, wording
from .database import Query, Row, total
from .errors import NotFoundError
from .names import image_order
from .protocol import BREACHES
from .schema import devices, fault_aliases, faults, sightings, site_images, sites

STATES = ("open", "regressed", "resolved", "ignored")
ACCESSES = ("read", "write", "exec", "connect", "ioctl")
SORTS = ("last_seen", "first_seen", "count", "devices")
# With one of these filters, a fault's totals are those of the part that it selects.
NARROWING = ("image", "device", "group", "tag")

UNRESOLVED = faults.c.state.in_(("open", "regressed"))

_SEARCHED = (
    faults.c.function + sa.case((faults.c.named, "()"), else_=""),
    *(faults.c[name] for name in ("exe", "tile_name", "tile_kind", "via", "syscall_name")),
    sa.func.coalesce(sa.cast(faults.c.syscall, sa.Text), ""),
)


def _elsewhere(word: str) -> list[sa.ColumnElement[bool]]:
    """Where a word can be, apart from a fault's own columns: in its sentence, or at any site."""
    c = faults.c
    deeds: list[sa.ColumnElement[bool]] = [
        (c.access == access) & (c.breach == breach)
        for access in ACCESSES
        for breach in ("", *BREACHES)
        if word.lower() in wording.deed(access, breach)
    ]
    if word.lower() == "the":
        deeds.append((c.tile_kind != "") | (c.breach != ""))
    if word.lower() in ("an", "unnamed", "tile"):
        deeds.append(c.tile_name == "")
    lines = sa.select(sites.c.fault_id).where(listing.occurs(word, sites.c.source))
    return [*deeds, c.id.in_(lines)]


def _sums(table: sa.Table, affected: sa.ColumnElement[int]) -> list[sa.Label[int]]:
    return [
        total(table.c["count"]).label("count"),
        affected.label("devices"),
        sa.func.min(table.c.first_seen).label("first_seen"),
        sa.func.max(table.c.last_seen).label("last_seen"),
    ]


def totals(scope: labels.Scope) -> Query:
    """Sums, for the caller to filter and group by the selected `fault_id` and `image`."""
    if scope is None:
        c = site_images.c
        query = sa.select(sites.c.fault_id, c.image, *_sums(site_images, total(c.devices)))
        return query.select_from(site_images.join(sites))
    c = sightings.c
    query = sa.select(c.fault_id, c.image, *_sums(sightings, recount.DEVICES))
    return query.where(c.device_id.in_(sa.select(devices.c.id).where(scope)))


def _narrowed(filters: listing.Filters) -> Query:
    scope, image = labels.scope(filters), listing.text(filters, "image")
    if uid := listing.text(filters, "device"):
        scope = labels.within(scope) & (devices.c.uid == uid)
    if scope is None and not image:
        return sa.select(faults)
    query = totals(scope)
    fault, on_image, *sums = query.selected_columns
    query = query.where(on_image == image) if image else query
    part = query.with_only_columns(fault, *sums).group_by(fault).subquery()
    columns = (part.c.get(column.name, column) for column in faults.c)
    return sa.select(*columns).join_from(faults, part, part.c.fault_id == faults.c.id)


def matching(filters: listing.Filters) -> Query:
    query = _narrowed(filters).where(listing.search(filters, *_SEARCHED, also=_elsewhere))
    c = query.selected_columns
    state = listing.choice(filters, "state", ("unresolved", *STATES, "all"), "unresolved")
    if state != "all":
        query = query.where(UNRESOLVED if state == "unresolved" else c.state == state)
    if access := listing.choice(filters, "access", ACCESSES):
        query = query.where(c.access == access)
    if seen := listing.choice(filters, "seen", series.RANGES):
        period = series.RANGES[seen]
        query = query.where(c.last_seen >= clock.now() - period.width * period.points)
    return query.order_by(c[listing.choice(filters, "sort", SORTS, SORTS[0])].desc(), c.id.desc())


def get(connection: sa.Connection, fault_id: int) -> Row:
    """Follows the id of a fault that has been merged into another."""
    alias = sa.select(fault_aliases.c.fault_id).where(fault_aliases.c.id == fault_id)
    query = sa.select(faults).where(faults.c.id == (connection.scalar(alias) or fault_id))
    if fault := connection.execute(query).first():
        return fault
    raise NotFoundError("fault")


def by_state(connection: sa.Connection, scope: labels.Scope = None) -> dict[str, int]:
    query = sa.select(faults.c.state, sa.func.count()).group_by(faults.c.state)
    if scope is not None:
        members = sightings.c.device_id.in_(sa.select(devices.c.id).where(scope))
        query = query.where(faults.c.id.in_(sa.select(sightings.c.fault_id).where(members)))
    return dict.fromkeys(STATES, 0) | {row[0]: row[1] for row in connection.execute(query)}


def by_image(connection: sa.Connection, ids: list[int], scope: labels.Scope = None) -> list[Row]:
    """The totals of each fault on each image, from the earliest release on."""
    query = totals(scope)
    fault, image, *_ = query.selected_columns
    rows = connection.execute(query.where(fault.in_(ids)).group_by(fault, image))
    return sorted(rows, key=lambda row: image_order(row.image, row.first_seen))


def locations(
    connection: sa.Connection, fault: int, limit: int
) -> list[tuple[int, list[grouping.Frame]]]:
    """The count and the frames of the sites that were seen last."""
    query = (
        sa.select(total(site_images.c["count"]), sites.c.frames)
        .select_from(sites.join(site_images))
        .where(sites.c.fault_id == fault)
        .group_by(sites.c.id)
        .order_by(sa.func.max(site_images.c.last_seen).desc())
        .limit(limit)
    )
    return [(count, grouping.frames_of(frames)) for count, frames in connection.execute(query)]


EXPORTED = (
    *("id", "state", "exe", "function", "named", "source", "via", "tile_name", "access", "action"),
    *("count", "devices", "first_image", "first_seen", "last_seen", "resolved", "resolved_by"),
    *("tile_kind", "breach", "syscall", "syscall_name"),
)


def export(fault: Row) -> dict[str, Any]:
    values = {key: fault._mapping[key] for key in EXPORTED}
    return values | {key: clock.iso(values[key]) for key in ("first_seen", "last_seen", "resolved")}
