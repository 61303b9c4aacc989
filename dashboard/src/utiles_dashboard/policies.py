# SPDX-License-Identifier: MIT
"""What each device really enforces, and which devices differ from the rest."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import clock
from .bulk import upsert
from .database import Database, Row
from .schema import device_policies, devices, policy_texts

# From best to worst.
MODES = ("enforce", "audit", "off", "broken")
# The digest of the variant "this device has no policy for the program".
MISSING = "missing"
# Of each program, on its page.
VARIANTS_SHOWN = 6


class InForce(NamedTuple):
    program: str
    text: str
    mode: str
    # `running`, `installed` (no process has it now) or `outdated` (another is installed).
    status: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.mode}\n{self.text}".encode()).hexdigest()[:16]


def settings(text: str) -> dict[str, str]:
    """Splits a policy's canonical text, `key = value; key = value`."""
    pairs = (item.partition("=") for item in text.split(";") if item.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _mode(text: str) -> str:
    mode = settings(text).get("mode", "enforce")
    return mode if mode in MODES else "broken"


def in_force(state: dict[str, Any]) -> list[InForce]:
    """What the kernel says of a running process counts for more than what is installed."""
    installed = {
        policy["program"]: InForce(policy["program"], policy["error"], "broken", "installed")
        if policy["error"]
        else InForce(policy["program"], policy["text"], _mode(policy["text"]), "installed")
        for policy in state["policies"]
    }
    running = set()
    for process in state["processes"]:
        program, text = process["exe"] or process["comm"], process["policy_text"]
        audits, on_disk = process["violation"] == "audit", installed.get(program)
        if not (text or audits or on_disk):
            continue  # It uses tiles of its own accord.
        mode = "audit" if audits else "enforce" if text else "off"
        if mode == "off" and on_disk and on_disk.mode == "off":
            text = on_disk.text
        status = "outdated" if on_disk and on_disk.text != text else "running"
        running.add(InForce(program, text, mode, status))
    programs = {entry.program for entry in running}
    # A broken file matters even now: the program will not start again.
    idle = {e for e in installed.values() if e.program not in programs or e.mode == "broken"}
    return sorted(running | idle)


def _protection(state: dict[str, Any], entries: list[InForce]) -> str:
    if not state["supported"]:
        return "unsupported"
    if not entries and not state["processes"]:
        return "none"
    worst = max((entry.mode for entry in entries), key=MODES.index, default="enforce")
    return "enforcing" if worst == "enforce" else worst


def summary(image: str, state: dict[str, Any], entries: list[InForce]) -> dict[str, str]:
    """Columns of the device's row. While the digest stays the same, so do its policies."""
    digest = hashlib.sha256(repr((image, [tuple(e) for e in entries])).encode()).hexdigest()[:16]
    return {"protection": _protection(state, entries), "policy_digest": digest}


def replace_all(
    connection: sa.Connection, latest: Mapping[int, tuple[str, list[InForce]]]
) -> dict[int, list[str]]:
    """Takes each device's image and policies. Returns its programs whose policy has changed."""
    if not latest:
        return {}
    table = device_policies.c
    before = connection.execute(
        device_policies.delete()
        .where(table.device_id.in_(latest))
        .returning(table.device_id, table.program, table.digest)
    ).all()
    texts = sorted({(e.digest, e.text) for _, entries in latest.values() for e in entries})
    now = clock.now()
    upsert(connection, policy_texts, [{"digest": d, "text": t, "created": now} for d, t in texts])
    rows = [
        {"device_id": device, "program": entry.program, "digest": entry.digest}
        | {"mode": entry.mode, "status": entry.status, "image": image}
        for device, (image, entries) in latest.items()
        for entry in entries
    ]
    upsert(connection, device_policies, rows)
    after: set[tuple[Any, ...]] = {
        (row["device_id"], row["program"], row["digest"]) for row in rows
    }
    changed = {tuple(row) for row in before} ^ after
    return {
        device: sorted({program for owner, program, _ in changed if owner == device})
        for device in latest
    }


@dataclass
class Variant:
    digest: str
    mode: str
    text: str = ""
    created: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    images: Counter[str] = field(default_factory=Counter)

    @property
    def devices(self) -> int:
        return self.images.total()


@dataclass
class Program:
    path: str
    # The usual one comes first.
    variants: list[Variant]

    @property
    def devices(self) -> int:
        return sum(variant.devices for variant in self.variants)

    @property
    def differing(self) -> int:
        return self.devices - self.variants[0].devices

    def in_mode(self, *modes: str) -> int:
        return sum(variant.devices for variant in self.variants if variant.mode in modes)


_REPORTING = devices.c.revoked.is_(None) & (devices.c.policy_digest != "")


def survey(connection: sa.Connection, *only: str) -> list[Program]:
    """Every program's variants. The programs that need attention come first."""
    table = device_policies.c
    key = (table.program, table.digest, table.mode, table.status, table.image)
    wanted = table.program.in_(only) if only else sa.true()
    groups = (
        sa.select(*key, sa.func.count().label("devices")).where(wanted).group_by(*key).subquery()
    )
    query = sa.select(groups, policy_texts.c.text, policy_texts.c.created).join(
        policy_texts, policy_texts.c.digest == groups.c.digest
    )
    found: dict[str, dict[str, Variant]] = defaultdict(dict)
    for row in connection.execute(query):
        blank = Variant(row.digest, row.mode, row.text, row.created)
        variant = found[row.program].setdefault(row.digest, blank)
        variant.statuses[row.status] += row.devices
        variant.images[row.image] += row.devices

    by_image = sa.select(devices.c.image, sa.func.count()).where(_REPORTING).group_by("image")
    fleet: dict[str, int] = {row[0]: row[1] for row in connection.execute(by_image)}
    programs = []
    for path, by_digest in found.items():
        variants = sorted(
            by_digest.values(), key=lambda v: (-v.devices, MODES.index(v.mode), v.created, v.digest)
        )
        # Another image may simply not have the program, so only its own kind show up a device.
        having = sum((variant.images for variant in variants), Counter[str]())
        lacking = {i: fleet[i] - n for i, n in having.items() if n < fleet.get(i, 0) <= 2 * n}
        if lacking:
            variants.append(Variant(MISSING, "missing", images=Counter(lacking)))
        programs.append(Program(path, variants))
    return sorted(programs, key=lambda p: (p.in_mode("enforce") == p.devices, -p.differing, p.path))


def has_variant(program: str, variant: Variant) -> sa.ColumnElement[bool]:
    """A condition on the devices table."""
    having = sa.select(device_policies.c.device_id).where(device_policies.c.program == program)
    if variant.digest == MISSING:
        lacks = ~having.where(device_policies.c.device_id == devices.c.id).exists()
        return _REPORTING & devices.c.image.in_(variant.images) & lacks
    return devices.c.id.in_(having.where(device_policies.c.digest == variant.digest))


def differences(usual: Variant, other: Variant) -> list[tuple[str, str]]:
    """A diff: each line with ` `, `-` or `+`."""
    old, new = (settings(v.text) if v.mode != "broken" else {} for v in (usual, other))
    lines = []
    for key in old | new:
        if old.get(key) == new.get(key):
            lines.append((" ", f"{key} = {old[key]}"))
            continue
        sides = (("-", old), ("+", new))
        lines += [(sign, f"{key} = {side[key]}") for sign, side in sides if key in side]
    return lines


def unusual(
    connection: sa.Connection, device: Row, entries: list[InForce]
) -> list[tuple[Program, Variant]]:
    """Where one device differs from the rest."""
    own = {(entry.program, entry.digest) for entry in entries}
    programs = {entry.program for entry in entries}
    return [
        (program, variant)
        for program in survey(connection)
        for variant in program.variants[1:]
        if (program.path, variant.digest) in own
        or (
            variant.digest == MISSING
            and program.path not in programs
            and device.image in variant.images
        )
    ]


def mark_drift(db: Database) -> None:
    """Notes on each device for how many programs it differs from the rest."""
    with db.read() as connection:
        wanted: Counter[int] = Counter()
        for program in survey(connection):
            unusual: set[int] = set()
            for variant in program.variants[1:]:
                query = sa.select(devices.c.id).where(has_variant(program.path, variant))
                unusual.update(connection.scalars(query))
            wanted.update(unusual)
        marked = sa.select(devices.c.id, devices.c.drift).where(devices.c.drift > 0)
        current = Counter({row.id: row.drift for row in connection.execute(marked)})
    stale = sorted(key for key in wanted | current if wanted[key] != current[key])
    if stale:
        with db.write_alone() as connection:
            connection.execute(
                devices.update().where(devices.c.id == sa.bindparam("device")),
                [{"device": device, "drift": wanted[device]} for device in stale],
            )


def export(program: Program) -> dict[str, Any]:
    usual = program.variants[0]
    variants = [
        {"id": v.digest, "usual": v is usual, "mode": v.mode, "text": v.text, "devices": v.devices}
        | {"statuses": v.statuses, "images": v.images}
        | {"diff": [sign + line for sign, line in differences(usual, v) if sign != " "]}
        for v in program.variants
    ]
    return {"program": program.path, "devices": program.devices, "variants": variants}
