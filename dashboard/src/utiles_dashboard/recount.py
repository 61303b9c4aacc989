# SPDX-License-Identifier: MIT
"""Works out totals afresh, after some of what they count has moved or gone.

Every caller holds Database.write_alone.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from . import bulk, schema, series
from .database import Row, total
from .names import image_order
from .schema import sightings, site_images, sites

# Has the violations whose events had expired before totals were kept for each device.
UNKNOWN_DEVICE = 0

_c = sightings.c
IS_KNOWN = _c.device_id != UNKNOWN_DEVICE
# Over a group of sightings.
DEVICES = sa.func.count(sa.func.nullif(_c.device_id, UNKNOWN_DEVICE).distinct())


def forget(connection: sa.Connection, device: int) -> set[int]:
    """Takes a device's violations away. Returns the faults that then need a recount."""
    series.subtract(connection, device)
    removal = sightings.delete().where(_c.device_id == device)
    return set(connection.scalars(removal.returning(_c.fault_id)))


def images(connection: sa.Connection) -> None:
    image = schema.device_images.c.image
    counts = sa.select(image, sa.func.count()).group_by(image)
    connection.execute(schema.images.delete())
    connection.execute(schema.images.insert().from_select(["image", "devices"], counts))


def faults(connection: sa.Connection, ids: Iterable[int]) -> None:
    """A site that no device has shown is deleted, and so is a fault with no site."""
    table = schema.faults
    for batch in bulk.batches(ids):
        is_seen = sa.exists().where(_c.site_id == sites.c.id, IS_KNOWN)
        connection.execute(sites.delete().where(sites.c.fault_id.in_(batch), ~is_seen))
        has_site = sa.exists().where(sites.c.fault_id == table.c.id)
        connection.execute(table.delete().where(table.c.id.in_(batch), ~has_site))
        _recount_images(connection, batch)

        parts: dict[int, list[Row]] = defaultdict(list)
        query = sa.select(site_images, sites.c.fault_id, sites.c.source, sites.c.via).join(sites)
        for row in connection.execute(query.where(sites.c.fault_id.in_(batch))):
            parts[row.fault_id].append(row)
        affected = sa.select(_c.fault_id, DEVICES).where(_c.fault_id.in_(batch))
        changes = [
            {"id": fault, "devices": devices} | _combine(parts[fault])
            for fault, devices in connection.execute(affected.group_by(_c.fault_id))
        ]
        bulk.update(connection, table, changes)


def _recount_images(connection: sa.Connection, ids: list[int]) -> None:
    their_sites = sa.select(sites.c.id).where(sites.c.fault_id.in_(ids))
    connection.execute(site_images.delete().where(site_images.c.site_id.in_(their_sites)))
    rank = sa.func.row_number().over(partition_by=(_c.fault_id, _c.device_id, _c.image))
    counts_here = sa.case((IS_KNOWN & (rank == 1), 1), else_=0).label("devices")
    c = sa.select(sightings, counts_here).where(_c.fault_id.in_(ids)).subquery().c
    sums = sa.select(c.site_id, c.image, total(c["count"]))
    sums = sums.add_columns(sa.func.min(c.first_seen), sa.func.max(c.last_seen), total(c.devices))
    columns = site_images.c.keys()
    connection.execute(site_images.insert().from_select(columns, sums.group_by(c.site_id, c.image)))


def _combine(rows: list[Row]) -> dict[str, Any]:
    latest = max(rows, key=lambda row: (row.last_seen, row.site_id))
    return {
        "count": sum(row._mapping["count"] for row in rows),
        "first_seen": min(row.first_seen for row in rows),
        "first_image": min(rows, key=lambda row: image_order(row.image, row.first_seen)).image,
        **{key: getattr(latest, key) for key in ("last_seen", "source", "via")},
    }
