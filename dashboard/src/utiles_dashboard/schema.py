# SPDX-License-Identifier: MIT
"""The tables. Every change here needs a migration.

No page adds up events. Ingestion keeps the totals, by site, and they outlive the events.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)


def _id() -> Column[int]:
    # SQLite numbers rows only through a column of exactly this type.
    return Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _text(name: str, **options: Any) -> Column[str]:
    return Column(name, Text, nullable=False, **options)


def _number(name: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, nullable=False, **options)


def _counters(*names: str) -> list[Column[int]]:
    return [_number(name, server_default="0") for name in names]


def _confinement() -> list[Column[Any]]:
    """Holds a protocol.Confinement."""
    texts = (_text(name, server_default="") for name in ("tile_kind", "breach"))
    return [*texts, Column("syscall", BigInteger)]


def _owner(name: str, table: str, **options: Any) -> Column[int]:
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, BigInteger, key, nullable=False, **options)


users = Table(
    "users",
    metadata,
    _id(),
    _text("name", unique=True),
    _text("password_hash"),
    _text("role"),
    _number("created"),
)

sessions = Table(
    "sessions",
    metadata,
    _text("hash", primary_key=True),
    _owner("user_id", "users"),
    _number("expires"),
)

login_attempts = Table(
    "login_attempts", metadata, _id(), _text("name"), _text("address"), _number("time")
)

api_keys = Table(
    "api_keys",
    metadata,
    _id(),
    _text("name", unique=True),
    _text("hash", unique=True),
    _text("role"),
    _number("created"),
)

tokens = Table(
    "tokens",
    metadata,
    _id(),
    _text("hash", unique=True),
    _text("note"),
    _number("created"),
    _number("expires"),
    Column("uses", BigInteger),
    *_counters("used"),
    Column("revoked", BigInteger),
)

devices = Table(
    "devices",
    metadata,
    _id(),
    _text("uid", unique=True),
    _text("secret_hash", unique=True),
    _text("name", index=True),
    _text("model"),
    _text("serial"),
    _number("enrolled"),
    Column("revoked", BigInteger),
    Column("last_seen", BigInteger),
    _number("silent_after"),
    _text("image", server_default=""),
    _text("protection", server_default="unknown"),
    _text("policy_digest", server_default=""),
    Column("cpu", Float),
    Column("memory", Float),
    Column("last_loss", BigInteger),
    # `thrashing` counts processes and `drift` programs. The last two ration new sites.
    *_counters("violations", "lost", "gaps", "thrashing", "drift", "sites_day", "sites_made"),
    sqlite_autoincrement=True,
)


def _latest(name: str) -> Table:
    """One compressed document for each device, kept out of the rows that lists read."""
    return Table(
        name,
        metadata,
        _owner("device_id", "devices", primary_key=True),
        _number("time"),
        Column("body", LargeBinary, nullable=False),
    )


device_states = _latest("device_states")
device_metrics = _latest("device_metrics")

boots = Table(
    "boots",
    metadata,
    _owner("device_id", "devices", primary_key=True),
    _text("boot", primary_key=True),
    _number("started"),
    Column("approximate", Boolean, nullable=False),
)

streams = Table(
    "streams",
    metadata,
    _owner("device_id", "devices", primary_key=True),
    _text("boot", primary_key=True),
    _text("stream", primary_key=True),
    _number("seq"),
)

policy_texts = Table(
    "policy_texts", metadata, _text("digest", primary_key=True), _text("text"), _number("created")
)

device_policies = Table(
    "device_policies",
    metadata,
    _owner("device_id", "devices", primary_key=True),
    _text("program", primary_key=True),
    _text("digest", primary_key=True),
    _text("mode"),
    _text("status"),
    _text("image"),
    Index("ix_device_policies_variant", "program", "digest", "mode", "status", "image"),
)

# Violations with the same program, function, tile, access and confinement.
faults = Table(
    "faults",
    metadata,
    _id(),
    _text("fingerprint", unique=True),
    *(_text(name) for name in ("exe", "function", "tile_name", "access", "via", "source")),
    Column("named", Boolean, nullable=False),
    _text("state", server_default="open"),
    _number("created"),
    # When it was first reported, or last regressed.
    _number("raised", index=True),
    Column("resolved", BigInteger),
    Column("resolved_by", Text),
    # A JSON list of the images that may go on showing it without its regressing.
    Column("excused_images", Text),
    _number("first_seen"),
    _number("last_seen", index=True),
    _text("first_image", server_default=""),
    _text("action", server_default=""),
    *_counters("count", "devices"),
    *_confinement(),
    sqlite_autoincrement=True,
)

# Links to a fault keep working after symbols have merged it into another.
fault_aliases = Table(
    "fault_aliases",
    metadata,
    _number("id", primary_key=True, autoincrement=False),
    _owner("fault_id", "faults", index=True),
)

# Violations at the same addresses of the same builds. New symbols move a site to another fault.
sites = Table(
    "sites",
    metadata,
    _id(),
    _text("fingerprint", unique=True),
    _owner("fault_id", "faults", index=True),
    *(_text(name) for name in ("exe", "tile_name", "access")),
    *(_text(name) for name in ("pc_file", "pc_build_id", "lr_file", "lr_build_id")),
    Column("pc_offset", BigInteger),
    Column("lr_offset", BigInteger),
    _text("frames"),
    _number("looked_up"),
    *_confinement(),
    sqlite_autoincrement=True,
)

site_devices = Table(
    "site_devices",
    metadata,
    _owner("site_id", "sites", primary_key=True),
    _owner("device_id", "devices", primary_key=True),
    _number("fault_id"),
    Index(None, "device_id", "fault_id"),
    Index(None, "fault_id", "device_id"),
)

site_images = Table(
    "site_images",
    metadata,
    _owner("site_id", "sites", primary_key=True),
    _text("image", primary_key=True),
    _number("count"),
    _number("first_seen"),
    _number("last_seen"),
)


def _buckets(name: str, key: Column[int], *counters: str) -> Table:
    """Sums for each minute and each hour: `step` is the length and `time` the start."""
    return Table(
        name,
        metadata,
        key,
        _number("step", primary_key=True),
        _number("time", primary_key=True),
        *_counters(*counters),
        Index(None, "step", "time"),
    )


site_buckets = _buckets("site_buckets", _owner("site_id", "sites", primary_key=True), "violations")

device_buckets = _buckets(
    "device_buckets",
    _owner("device_id", "devices", primary_key=True),
    *("violations", "lost", "hits", "misses", "evictions"),
    *("cpu_busy", "cpu_total", "memory_used", "memory_total"),
)

# Each sum is spread over a few rows, so that reports do not queue for one.
fleet_buckets = _buckets(
    "fleet_buckets", _number("shard", primary_key=True), "violations", "lost", "evictions"
)

# No foreign keys: deleting a device or a fault must not delete millions of rows at once.
events = Table(
    "events",
    metadata,
    _id(),
    _number("device_id"),
    _number("time"),
    Column("approximate", Boolean, nullable=False),
    _text("kind"),
    _text("image"),
    *(Column(name, BigInteger) for name in ("site_id", "count", "duration")),
    *(Column(name, BigInteger) for name in ("pid", "tid", "uid", "tile")),
    *(Column(name, Text) for name in ("comm", "cause", "origin", "action", "policy", "detail")),
    Index(None, "time", "id"),
    Index(None, "device_id", "time", "id"),
    Index(None, "site_id", "time", "id"),
    sqlite_autoincrement=True,
)

symbols = Table(
    "symbols",
    metadata,
    _text("build_id", primary_key=True),
    _text("name"),
    _text("level"),
    _number("size"),
    # A JSON list of [file offset, size, address], and whether it was read or inferred.
    _text("segments"),
    Column("has_code", Boolean, nullable=False),
    _number("uploaded"),
)
