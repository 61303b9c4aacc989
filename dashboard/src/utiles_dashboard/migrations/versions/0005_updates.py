# SPDX-License-Identifier: MIT
"""Bundles, and their rollouts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _columns(kind: Any, names: str, default: str | None = None) -> list[sa.Column[Any]]:
    return [sa.Column(n, kind, nullable=False, server_default=default) for n in names.split()]


def _owner(table: str, name: str, target: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint([name], [target], name=f"fk_{table}_{name}", ondelete="CASCADE")


def _create(table: str, key: str, *parts: Any, **options: Any) -> None:
    primary = sa.PrimaryKeyConstraint(*key.split(), name=f"pk_{table}")
    op.create_table(table, *parts, primary, **options)


def upgrade() -> None:
    text, number = sa.Text(), sa.BigInteger()
    row_id = number.with_variant(sa.Integer(), "sqlite")
    op.add_column("devices", *_columns(text, "compatible", ""))
    _create(
        "bundles",
        "id",
        *_columns(row_id, "id"),
        *_columns(text, "digest compatible version description"),
        *_columns(number, "size uploaded"),
        sa.UniqueConstraint("digest", name="uq_bundles_digest"),
        sa.UniqueConstraint("compatible", "version", name="uq_bundles_compatible_version"),
        sqlite_autoincrement=True,
    )
    _create(
        "bundle_chunks",
        "digest number",
        *_columns(text, "digest"),
        *_columns(number, "number"),
        *_columns(sa.LargeBinary(), "body"),
        _owner("bundle_chunks", "digest", "bundles.digest"),
    )
    _create(
        "rollouts",
        "id",
        *_columns(row_id, "id"),
        *_columns(text, "version group_name state reason created_by"),
        *_columns(number, "stage stages watch tolerance created changed"),
        sqlite_autoincrement=True,
    )
    _create(
        "updates",
        "id",
        *_columns(row_id, "id"),
        *_columns(number, "rollout_id device_id stage changed"),
        *_columns(text, "digest state"),
        *_columns(number, "percent", "0"),
        *_columns(text, "cause message from_image protected", ""),
        sa.Column("ticket", text),
        _owner("updates", "rollout_id", "rollouts.id"),
        _owner("updates", "device_id", "devices.id"),
        sa.UniqueConstraint("ticket", name="uq_updates_ticket"),
        sa.UniqueConstraint("rollout_id", "device_id", name="uq_updates_rollout_id_device_id"),
    )
    op.create_index("ix_updates_device_id", "updates", ["device_id"])
    _create(
        "troubles",
        "update_id kind subject",
        *_columns(number, "update_id"),
        *_columns(text, "kind subject text"),
        *_columns(number, "time"),
        *_columns(sa.Boolean(), "accepted"),
        _owner("troubles", "update_id", "updates.id"),
    )
