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
    UniqueConstraint,
    text,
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


def _blanks(*names: str) -> list[Column[str]]:
    return [_text(name, server_default="") for name in names]


def _confinement() -> list[Column[Any]]:
    """What a site and its fault both have of a protocol.Confinement."""
    return [*_blanks("tile_kind", "breach"), Column("syscall", BigInteger)]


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
    # For the devices that enrol with it.
    *_blanks("group_name", "tags"),
)

LABELLED = text("group_name != '' OR tags != ''")

devices = Table(
    "devices",
    metadata,
    _id(),
    _text("uid", unique=True),
    _text("secret_hash", unique=True),
    _text("name"),
    _text("model"),
    _text("serial", index=True),
    _number("enrolled"),
    Column("revoked", BigInteger),
    Column("last_seen", BigInteger),
    _number("silent_after"),
    _text("image", server_default=""),
    _text("protection", server_default="unknown"),
    _text("policy_digest", server_default=""),
    Column("cpu", Float),
    Column("memory", Float),
    # When it last told of a loss or a gap, and when the latest one happened.
    Column("last_loss", BigInteger),
    Column("lost_at", BigInteger),
    # `thrashing` counts processes and `drift` programs.
    *_counters("violations", "lost", "gaps", "thrashing", "drift"),
    # From names.sort_key, which must be compared byte by byte.
    Column(
        "sort_key",
        Text().with_variant(Text(collation="C"), "postgresql"),
        nullable=False,
        server_default="",
        index=True,
    ),
    # Tags have commas between them. `boot` is the one that is running.
    *_blanks("group_name", "tags", "boot"),
    Column("token_id", BigInteger),
    # When two boards were last found to report as this device.
    Column("cloned", BigInteger),
    # A JSON list of policies.Exposure, or empty. Notices have been made for the second one.
    *_blanks("unprotected", "announced_unprotected"),
    # The `silent_after` for which a notice has been made.
    *_counters("announced_silence"),
    # Empty until it has reported.
    *_blanks("arch"),
    # The kind of bundle that it takes. Empty if it cannot be updated.
    *_blanks("compatible"),
    # Every page lists the labels that are in use.
    Index(None, "group_name", "tags", sqlite_where=LABELLED, postgresql_where=LABELLED),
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

# Every image that a device has run.
device_images = Table(
    "device_images",
    metadata,
    _owner("device_id", "devices", primary_key=True),
    _text("image", primary_key=True),
)

# The number of those for each image.
images = Table("images", metadata, _text("image", primary_key=True), _number("devices"))

# How many sites each program of a device has made on one day.
rations = Table(
    "rations",
    metadata,
    _owner("device_id", "devices", primary_key=True),
    _number("day", primary_key=True),
    _text("exe", primary_key=True),
    _number("made"),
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
    # The device's id if it has several rows for the program, so that it can be counted once.
    *_counters("twin"),
    Index("ix_device_policies_variant", "program", "digest", "mode", "status", "image", "twin"),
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
    # The device that raised it, and 1 once there is a notice of that.
    *_counters("raised_by", "announced"),
    # Its sites may have different numbers for the call. `syscall` is the first one's.
    *_blanks("syscall_name"),
    sqlite_autoincrement=True,
)

# `kind` is a state that the fault entered, or `note` or `merged`.
fault_history = Table(
    "fault_history",
    metadata,
    _id(),
    _owner("fault_id", "faults", index=True),
    _number("time"),
    *(_text(name) for name in ("kind", "actor", "text")),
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
    *_blanks("source", "via", "syscall_arch"),
    sqlite_autoincrement=True,
)

# Every other total of a fault follows from these. See recount.UNKNOWN_DEVICE for the device 0.
sightings = Table(
    "sightings",
    metadata,
    _number("device_id", primary_key=True),
    _owner("site_id", "sites", primary_key=True, index=True),
    _text("image", primary_key=True),
    *(_number(name) for name in ("fault_id", "count", "first_seen", "last_seen")),
    Index(None, "fault_id", "device_id"),
    sqlite_with_rowid=False,
)

site_images = Table(
    "site_images",
    metadata,
    _owner("site_id", "sites", primary_key=True),
    _text("image", primary_key=True),
    _number("count"),
    _number("first_seen"),
    _number("last_seen"),
    # A device counts at only one site of a fault, so that these add up for each image.
    *_counters("devices"),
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
    # Only where it is not the site's.
    Column("tile_name", Text),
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

bundles = Table(
    "bundles",
    metadata,
    _id(),
    _text("digest", unique=True),
    *(_text(name) for name in ("compatible", "version", "description")),
    *(_number(name) for name in ("size", "uploaded")),
    UniqueConstraint("compatible", "version"),
    sqlite_autoincrement=True,
)


def _chunks(name: str, key: Column[str]) -> Table:
    """On PostgreSQL, the files themselves, so that every server has them."""
    return Table(
        name,
        metadata,
        Column(key.name, Text, ForeignKey(key, ondelete="CASCADE"), primary_key=True),
        _number("number", primary_key=True),
        Column("body", LargeBinary, nullable=False),
    )


symbol_chunks = _chunks("symbol_chunks", symbols.c.build_id)
bundle_chunks = _chunks("bundle_chunks", bundles.c.digest)
CHUNKS = (symbol_chunks.name, bundle_chunks.name)

rollouts = Table(
    "rollouts",
    metadata,
    _id(),
    # An empty `group_name` is the whole fleet. `reason` says why it last halted.
    *(_text(name) for name in ("version", "group_name", "state", "reason", "created_by")),
    # The stages up to `stage`, from 1, are open. Each is watched for `watch` before the next.
    *(_number(name) for name in ("stage", "stages", "watch")),
    # How many devices may be in trouble without its halting.
    _number("tolerance"),
    *(_number(name) for name in ("created", "changed")),
    sqlite_autoincrement=True,
)

# One device's part in a rollout.
updates = Table(
    "updates",
    metadata,
    _id(),
    _owner("rollout_id", "rollouts"),
    _owner("device_id", "devices", index=True),
    # The stage is 0 for a device that was left out from the start.
    *(_number(name) for name in ("stage", "changed")),
    *(_text(name) for name in ("digest", "state")),
    *_counters("percent"),
    *_blanks("cause", "message"),
    # From before the update: the image, and a JSON object that says which programs were protected.
    *_blanks("from_image", "protected"),
    # Names one attempt, and lets the device download the bundle during it.
    Column("ticket", Text, unique=True),
    UniqueConstraint("rollout_id", "device_id"),
)

# What has gone wrong on a device since its update. Resuming a halted rollout accepts it.
troubles = Table(
    "troubles",
    metadata,
    _owner("update_id", "updates", primary_key=True),
    _text("kind", primary_key=True),
    # A fault's id or a program. Empty for what concerns only this device.
    _text("subject", primary_key=True),
    _text("text"),
    _number("time"),
    Column("accepted", Boolean, nullable=False),
)

# What the servers of one database have in common, by name.
shared = Table("shared", metadata, _text("name", primary_key=True), _text("value"))

# The forms that have made a secret, so that none makes a second.
submissions = Table("submissions", metadata, _text("hash", primary_key=True), _number("time"))

audit_log = Table(
    "audit_log",
    metadata,
    _id(),
    _number("time"),
    *(_text(name) for name in ("actor", "address", "action")),
)

# `device` is the uid of a device that was recognised, or empty.
refusals = Table(
    "refusals",
    metadata,
    _text("digest", primary_key=True),
    *(_text(name) for name in ("cause", "name", "serial", "address", "device")),
    *(_number(name) for name in ("count", "first_seen", "last_seen")),
)

# One line of a notification. A `subject` is not repeated soon, and no `topic` crowds out another.
notices = Table(
    "notices",
    metadata,
    _id(),
    _number("time"),
    *(_text(name) for name in ("subject", "kind", "topic", "text", "path")),
    sqlite_autoincrement=True,
)

channels = Table(
    "channels",
    metadata,
    _id(),
    _text("name", unique=True),
    # `url` may hold a password. `link` is where the readers find the dashboard.
    *(_text(name) for name in ("url", "sender", "recipients", "kinds", "link")),
    # It has had the notices up to `last_notice`, and gets no message before `due`.
    *_counters("last_notice", "due", "failures"),
    Column("last_sent", BigInteger),
    *_blanks("error"),
)
