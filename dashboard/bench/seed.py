# SPDX-License-Identifier: MIT
"""Fills a database with 30 days of events and their totals, by SQL, which is far quicker."""

import sqlalchemy as sa

from utiles_dashboard import (
    clock,
    credentials,
    drift,
    grouping,
    ingest,
    names,
    protocol,
    recount,
    schema,
)
from utiles_dashboard.clock import DAY, HOUR
from utiles_dashboard.database import Database

from . import fleet

SPAN = 30 * DAY
# Only these devices' pages are timed, so only they get 30 days of chart.
CHARTED_DEVICES = 100


def _report(**parts: object) -> protocol.Report:
    boot = {"id": "seed", "image": fleet.IMAGES[-1], "age_ms": 60_000, "clock": "running"}
    return protocol.report(protocol.Fields({"boot": boot, "stream": "seed", **parts}))


def _devices(db: Database, devices: int) -> None:
    rows = [
        {"uid": fleet.uid(n), "secret_hash": credentials.digest(fleet.secret(n))}
        | {"name": f"device-{n:05}", "model": "simulated", "serial": str(n)}
        | {"sort_key": names.sort_key(f"device-{n:05}")}
        | {"enrolled": clock.now() - SPAN, "silent_after": 0}
        for n in range(1, devices + 1)
    ]
    with db.write() as connection:
        connection.execute(schema.devices.insert(), rows)
    for first in range(1, devices + 1, 100):
        deliveries = [
            ingest.Delivery(n, clock.now(), _report(state=fleet.state(n, 60_000)), 30)
            for n in range(first, min(first + 100, devices + 1))
        ]
        ingest.store(db, deliveries)
    drift.mark_drift(db)


def _sites(connection: sa.Connection) -> None:
    """Makes them one by one, so that a site's id follows from its fault and image."""
    for fault in range(fleet.FAULTS):
        for image in range(len(fleet.IMAGES)):
            event = fleet.violation(fault, image) | {"seq": 1, "time_ms": 0}
            site = _report(events=[event]).events[0].site
            assert site
            grouping.create(connection, {site: None})


def _statements(is_sqlite: bool, devices: int, events: int) -> list[str]:
    start, images = clock.now() - SPAN, len(fleet.IMAGES)
    numbers = f"SELECT generate_series(0::bigint, {events - 1})"
    if is_sqlite:
        numbers = f"SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {events - 1}"
    hour = f"time / {HOUR} * {HOUR}"
    # Fault k is on about one device in k + 1.
    return [
        f"""WITH RECURSIVE n(i) AS ({numbers}),
            drawn AS (SELECT i, i * 7919 % 10007 AS u, i * {images} / {events} AS image FROM n),
            picked AS (SELECT i, image,
                u * u * u * u / 10007 * {fleet.FAULTS} / 10007 / 10007 / 10007 AS k FROM drawn)
        INSERT INTO events (device_id, time, approximate, kind, image, site_id, count, duration,
            pid, tid, uid, tile, comm, cause, origin, action, policy)
        SELECT 1 + (k * 37 + i * 104729 % 1000003 % ({devices} / (k + 1) + 1)) % {devices},
            {start} + i * {SPAN // events}, false, 'violation', '1.' || image,
            k * {images} + image + 1, 1, 0, 412, 431, 33, 1,
            'worker', 'no-right', 'user', 'signal', '8c1f0e5a77d2b934' FROM picked""",
        f"""INSERT INTO site_buckets SELECT site_id, {HOUR}, {hour}, count(*)
            FROM events WHERE site_id > 0 GROUP BY 1, 3""",
        """INSERT INTO sightings
            SELECT device_id, site_id, image, fault_id, count(*), min(time), max(time)
            FROM events JOIN sites ON sites.id = site_id GROUP BY 1, 2, 3, 4""",
        """INSERT INTO device_images SELECT DISTINCT device_id, image FROM sightings WHERE true
            ON CONFLICT DO NOTHING""",
        """INSERT INTO fleet_buckets SELECT site_id % 8, step, time, sum(violations), 0, 1000
            FROM site_buckets GROUP BY 1, 2, 3 ON CONFLICT DO NOTHING""",
        f"""INSERT INTO device_buckets SELECT id, {HOUR}, time, 7, 0, 9900, 100, 50, 1, 4, 1, 4
            FROM devices, (SELECT DISTINCT time FROM fleet_buckets WHERE step = {HOUR}) hours
            WHERE id <= {CHARTED_DEVICES} ON CONFLICT DO NOTHING""",
    ]


def fill(db: Database, devices: int, events: int) -> None:
    _devices(db, devices)
    with db.write() as connection:
        _sites(connection)
        for index in schema.events.indexes:
            index.drop(connection)
        for statement in _statements(db.is_sqlite, devices, events):
            connection.execute(sa.text(statement))
        for index in schema.events.indexes:
            index.create(connection)
        if not db.is_sqlite:
            connection.exec_driver_sql("ANALYZE")
        recount.faults(connection, connection.scalars(sa.select(schema.faults.c.id)).all())
        recount.images(connection)
    if not db.is_sqlite:
        # As autovacuum would have done over those 30 days.
        with db.read() as connection:
            connection.exec_driver_sql("VACUUM")
