# SPDX-License-Identifier: MIT
"""Compares the policies of the fleet, to find the devices that differ from the rest."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from . import labels
from .database import Database, Query, Row
from .policies import MODES, InForce, settings
from .schema import device_policies, devices, policy_texts

# The digest of the variant "this device has no policy for the program".
MISSING = "missing"
# Stands for the variants that a program's card has no room for.
HIDDEN = "hidden"
_SHOWN = 6

_REPORTING = devices.c.revoked.is_(None) & (devices.c.policy_digest != "")


@dataclass(eq=False)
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
    variants: list[Variant] = field(default_factory=list)
    # Counts devices by their image and their variants, of which one device can have several.
    holders: Counter[tuple[str, frozenset[Variant]]] = field(default_factory=Counter)

    @property
    def devices(self) -> int:
        return self.holders.total()

    @property
    def differing(self) -> int:
        return sum(n for (_, held), n in self.holders.items() if held != {self.variants[0]})

    def in_mode(self, *modes: str) -> int:
        return sum(n for (_, held), n in self.holders.items() if any(v.mode in modes for v in held))

    def by_image(self) -> Counter[str]:
        having: Counter[str] = Counter()
        for (image, _), number in self.holders.items():
            having[image] += number
        return having

    def _worst_first(self) -> list[Variant]:
        usual, *others = self.variants
        return [usual, *sorted(others, key=lambda v: -(*MODES, "missing").index(v.mode))]

    @property
    def shown(self) -> list[Variant]:
        return self._worst_first()[:_SHOWN]

    def select(self, wanted: str) -> list[Variant]:
        """By a digest or HIDDEN, or else all."""
        if wanted == HIDDEN:
            return self._worst_first()[_SHOWN:]
        return [variant for variant in self.variants if wanted in ("", variant.digest)]

    def add_missing(self, lacking: Counter[str]) -> None:
        if lacking:
            self.variants.append(variant := Variant(MISSING, "missing", images=lacking))
            self.holders.update({(image, frozenset([variant])): n for image, n in lacking.items()})


def _groups(*where: sa.ColumnElement[bool]) -> Query:
    key = device_policies.c["program", "digest", "mode", "status", "image", "twin"]
    c = sa.select(*key, sa.func.count().label("devices")).where(*where).group_by(*key).subquery().c
    texts = policy_texts.c
    return sa.select(*c, texts.text, texts.created).where(texts.digest == c.digest)


_ALL_GROUPS = _groups()


def _gather(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> dict[str, Program]:
    found: dict[str, Program] = {}
    variants: dict[tuple[str, str], Variant] = {}
    twins: dict[tuple[str, str, int], set[Variant]] = defaultdict(set)
    for row in connection.execute(_groups(*where) if where else _ALL_GROUPS):
        program = found.setdefault(row.program, Program(row.program))
        if not (variant := variants.get((row.program, row.digest))):
            variant = Variant(row.digest, row.mode, row.text, row.created)
            variants[row.program, row.digest] = variant
            program.variants.append(variant)
        variant.statuses[row.status] += row.devices
        variant.images[row.image] += row.devices
        if row.twin:
            twins[row.program, row.image, row.twin].add(variant)
        else:
            program.holders[row.image, frozenset([variant])] += row.devices
    for (path, image, _), held in twins.items():
        found[path].holders[image, frozenset(held)] += 1
    return found


def _fleet(connection: sa.Connection, scope: labels.Scope) -> Counter[str]:
    query = sa.select(devices.c.image, sa.func.count()).where(_REPORTING, labels.within(scope))
    return Counter({row[0]: row[1] for row in connection.execute(query.group_by("image"))})


def survey(connection: sa.Connection, *only: str, scope: labels.Scope = None) -> list[Program]:
    """Every program's variants. The programs that need attention come first."""
    wanted = [device_policies.c.program.in_(only)] if only else []
    programs, fleet = list(_gather(connection, *wanted).values()), _fleet(connection, None)
    for program in programs:
        program.variants.sort(key=lambda v: (-v.devices, MODES.index(v.mode), v.created, v.digest))
        # Another image may simply not have the program, so only its own kind show up a device.
        having = program.by_image().items()
        program.add_missing(Counter({i: fleet[i] - n for i, n in having if n < fleet[i] <= 2 * n}))
    if scope is not None:
        members = device_policies.c.device_id.in_(sa.select(devices.c.id).where(scope))
        parts, fleet = _gather(connection, *wanted, members), _fleet(connection, scope)
        programs = [_narrow(p, parts.get(p.path, Program(p.path)), fleet) for p in programs]
    return sorted(
        (program for program in programs if program.devices),
        key=lambda p: (not (p.differing or p.variants[0].mode != "enforce"), -p.differing, p.path),
    )


def _narrow(whole: Program, part: Program, fleet: Counter[str]) -> Program:
    """Counts only some devices. What is usual is still for the whole fleet to say."""
    usual = whole.variants[0]
    if not part.select(usual.digest):
        part.variants.append(Variant(usual.digest, usual.mode, usual.text))
    part.variants.sort(key=lambda variant: (variant.digest != usual.digest, -variant.devices))
    for missing in whole.select(MISSING):
        part.add_missing(Counter({i: fleet[i] for i in missing.images}) - part.by_image())
    return part


def has_variant(program: str, variant: Variant) -> sa.ColumnElement[bool]:
    """A condition on the devices table."""
    having = sa.select(device_policies.c.device_id).where(device_policies.c.program == program)
    if variant.digest == MISSING:
        lacks = ~having.where(device_policies.c.device_id == devices.c.id).exists()
        return _REPORTING & devices.c.image.in_(variant.images) & lacks
    return devices.c.id.in_(having.where(device_policies.c.digest == variant.digest))


def _effective(variant: Variant) -> dict[str, str]:
    values = settings(variant.text) if variant.mode != "broken" else {}
    # A process can be in audit mode whatever its policy says.
    return values | {"mode": "audit"} if variant.mode == "audit" else values


def differences(usual: Variant, other: Variant) -> list[tuple[str, str]]:
    """A diff: each line with ` `, `-` or `+`."""
    old, new = _effective(usual), _effective(other)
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
