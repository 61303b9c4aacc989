# SPDX-License-Identifier: MIT
"""After a migration, works out again whatever follows from other stored data.

This runs on the newest schema, so unlike a migration it can use the rest of the program.
"""

import sqlalchemy as sa

from . import bulk, grouping, names, recount, regrouping
from .schema import devices, faults, sightings, sites


def finish(connection: sa.Connection) -> None:
    keys = [
        {"id": row.id, "sort_key": names.sort_key(row.name)}
        for row in connection.execute(sa.select(devices.c.id, devices.c.name))
    ]
    bulk.update(connection, devices, keys)

    query = sa.select(sites, faults.c.fingerprint.label("filed_under")).join(faults)
    rows = connection.execute(query.order_by(sites.c.id)).all()
    diagnoses = {row.id: grouping.recall(row) for row in rows}
    bulk.update(connection, sites, [{"id": n} | each.columns() for n, each in diagnoses.items()])

    removed = (
        sa.select(sightings.c.device_id)
        .distinct()
        .where(
            sightings.c.device_id != recount.UNKNOWN_DEVICE,
            sightings.c.device_id.not_in(sa.select(devices.c.id)),
        )
    )
    for device in connection.scalars(removed).all():
        recount.forget(connection, device)
    recount.faults(connection, connection.scalars(sa.select(faults.c.id)).all())
    recount.images(connection)

    misfiled = {
        row.id: diagnoses[row.id]
        for row in rows
        if diagnoses[row.id].fault["fingerprint"] != row.filed_under
    }
    for group in regrouping.by_fault(misfiled):
        regrouping.move(connection, group)
