# SPDX-License-Identifier: MIT
"""Totals for each device, labels, fault histories, notifications and logs.

upgrade.py then works out the columns that follow from others.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# The old totals do not say how many violations each device had. The events do, while they last.
_SIGHTINGS = (
    """INSERT INTO sightings
    SELECT device_id, site_id, image, fault_id, sum(count), min(time), max(time + duration)
    FROM events JOIN sites ON sites.id = site_id GROUP BY device_id, site_id, image, fault_id""",
    # What is left is the site's only device's, or else belongs to the unknown device 0.
    """INSERT INTO sightings
    SELECT (SELECT CASE count(*) WHEN 1 THEN min(device_id) ELSE 0 END
            FROM site_devices d WHERE d.site_id = i.site_id),
        i.site_id, i.image, sites.fault_id, i.count - coalesce(kept.count, 0), i.first_seen,
        CASE WHEN kept.count IS NULL THEN i.last_seen ELSE i.first_seen END
    FROM site_images i JOIN sites ON sites.id = i.site_id
    LEFT JOIN (SELECT site_id, image, sum(count) AS count FROM sightings GROUP BY 1, 2) kept
        ON kept.site_id = i.site_id AND kept.image = i.image
    WHERE i.count > coalesce(kept.count, 0)
    ON CONFLICT (device_id, site_id, image) DO UPDATE
    SET count = sightings.count + excluded.count, first_seen = excluded.first_seen""",
)

# A device whose events have all gone is still affected, and had at least one of the violations
# that are left. It gets one on the image that it runs now, or failing that on any.
_DEAL = (
    """CREATE TEMPORARY TABLE dealt AS
    SELECT d.device_id, d.site_id, u.image, u.fault_id, u.first_seen
    FROM (SELECT device_id, site_id, image,
            row_number() OVER (PARTITION BY {key} ORDER BY device_id) AS turn
        FROM site_devices d JOIN devices ON devices.id = device_id
        WHERE NOT EXISTS (SELECT 1 FROM sightings s
            WHERE s.device_id = d.device_id AND s.site_id = d.site_id)) d
    JOIN (SELECT *, sum(count) OVER (PARTITION BY {key} ORDER BY first_seen, image) AS reach
        FROM sightings WHERE device_id = 0) u USING ({key})
    WHERE d.turn > u.reach - u.count AND d.turn <= u.reach""",
    """INSERT INTO sightings
    SELECT device_id, site_id, image, fault_id, 1, first_seen, first_seen FROM dealt""",
    """UPDATE sightings SET count = sightings.count - given.count
    FROM (SELECT site_id, image, count(*) AS count FROM dealt GROUP BY 1, 2) given
    WHERE device_id = 0 AND given.site_id = sightings.site_id AND given.image = sightings.image""",
    "DROP TABLE dealt",
)

_OTHER_ROWS = (
    """INSERT INTO device_images SELECT id, image FROM devices WHERE image != ''
    UNION SELECT device_id, image FROM sightings
        WHERE image != '' AND device_id IN (SELECT id FROM devices)
    UNION SELECT device_id, image FROM events
        WHERE kind = 'boot' AND image != '' AND device_id IN (SELECT id FROM devices)""",
    """UPDATE devices SET lost_at = coalesce((SELECT max(time) FROM events
        WHERE device_id = devices.id AND kind IN ('loss', 'gap')), last_loss)
    WHERE last_loss IS NOT NULL""",
    """UPDATE device_policies SET twin = device_id WHERE (device_id, program) IN
        (SELECT device_id, program FROM device_policies GROUP BY 1, 2 HAVING count(*) > 1)""",
    "UPDATE faults SET announced = 1",
    """INSERT INTO fault_history (fault_id, time, kind, actor, text)
    SELECT id, resolved, CASE WHEN excused_images IS NULL THEN 'resolved' ELSE 'next-image' END,
        resolved_by, '' FROM faults WHERE resolved IS NOT NULL
    UNION ALL SELECT id, raised, 'regressed', '', '' FROM faults WHERE state = 'regressed'""",
)


def _columns(kind: Any, names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **{"nullable": False, **options}) for name in names.split()]


def _texts(names: str, **options: Any) -> list[sa.Column[Any]]:
    return _columns(sa.Text(), names, **options)


def _numbers(names: str, **options: Any) -> list[sa.Column[Any]]:
    return _columns(sa.BigInteger(), names, **options)


def _id() -> list[sa.Column[Any]]:
    return _columns(sa.BigInteger().with_variant(sa.Integer(), "sqlite"), "id")


def _create(table: str, key: str, *parts: list[Any], **options: Any) -> None:
    primary = sa.PrimaryKeyConstraint(*key.split())
    op.create_table(table, *(item for part in parts for item in part), primary, **options)


def _owner(column: str, target: str) -> list[sa.ForeignKeyConstraint]:
    return [sa.ForeignKeyConstraint([column], [target], ondelete="CASCADE")]


def _index(table: str, *columns: str, **options: Any) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns), **options)


def _add_columns() -> None:
    bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    for table, columns in (
        ("tokens", _texts("group_name tags", server_default="")),
        ("devices", _columns(bytewise, "sort_key", server_default="")),
        ("devices", _texts("group_name tags boot", server_default="")),
        ("devices", _texts("unprotected announced_unprotected", server_default="")),
        ("devices", _numbers("lost_at token_id cloned", nullable=True)),
        ("devices", _numbers("announced_silence", server_default="0")),
        ("device_policies", _numbers("twin", server_default="0")),
        ("faults", _numbers("raised_by announced", server_default="0")),
        ("sites", _texts("source via", server_default="")),
        ("site_images", _numbers("devices", server_default="0")),
        ("events", _texts("tile_name", nullable=True)),
    ):
        for column in columns:
            op.add_column(table, column)


def _create_tables() -> None:
    _create(
        "sightings",
        "device_id site_id image",
        _numbers("device_id site_id") + _texts("image"),
        _numbers("fault_id count first_seen last_seen"),
        _owner("site_id", "sites.id"),
        sqlite_with_rowid=False,
    )
    _create(
        "device_images",
        "device_id image",
        _numbers("device_id") + _texts("image"),
        _owner("device_id", "devices.id"),
    )
    _create(
        "rations",
        "device_id day exe",
        _numbers("device_id day") + _texts("exe") + _numbers("made"),
        _owner("device_id", "devices.id"),
    )
    _create(
        "fault_history",
        "id",
        _id() + _numbers("fault_id time") + _texts("kind actor text"),
        _owner("fault_id", "faults.id"),
    )
    _create(
        "symbol_chunks",
        "build_id number",
        _texts("build_id") + _numbers("number") + _columns(sa.LargeBinary(), "body"),
        _owner("build_id", "symbols.build_id"),
    )
    _create("images", "image", _texts("image"), _numbers("devices"))
    _create("shared", "name", _texts("name value"))
    _create("submissions", "hash", _texts("hash"), _numbers("time"))
    _create("audit_log", "id", _id(), _numbers("time"), _texts("actor address action"))
    _create(
        "refusals",
        "digest",
        _texts("digest cause name serial address device"),
        _numbers("count first_seen last_seen"),
    )
    _create(
        "notices",
        "id",
        _id() + _numbers("time") + _texts("subject kind topic text path"),
        sqlite_autoincrement=True,
    )
    _create(
        "channels",
        "id",
        _id() + _texts("name url sender recipients kinds link"),
        _numbers("last_notice due failures", server_default="0"),
        _numbers("last_sent", nullable=True) + _texts("error", server_default=""),
        [sa.UniqueConstraint("name")],
    )


def upgrade() -> None:
    _add_columns()
    _create_tables()
    deals = [each.format(key=key) for key in ("site_id, image", "site_id") for each in _DEAL]
    for statement in (*_SIGHTINGS, *deals, *_OTHER_ROWS):
        op.execute(statement)
    op.drop_table("site_devices")
    op.drop_index("ix_devices_name")
    for column in ("sites_day", "sites_made"):
        op.execute(f"ALTER TABLE devices DROP COLUMN {column}")
    op.drop_index("ix_device_policies_variant")
    variant = ["program", "digest", "mode", "status", "image", "twin"]
    op.create_index("ix_device_policies_variant", "device_policies", variant)
    _index("devices", "sort_key")
    _index("devices", "serial")
    labelled = sa.text("group_name != '' OR tags != ''")
    _index("devices", "group_name", "tags", sqlite_where=labelled, postgresql_where=labelled)
    _index("sightings", "site_id")
    _index("sightings", "fault_id", "device_id")
    _index("fault_history", "fault_id")
