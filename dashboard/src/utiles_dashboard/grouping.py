# SPDX-License-Identifier: MIT
"""Decides which function is to blame for a site, and so which fault the site belongs to."""

import functools
import hashlib
import json
import posixpath
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import bulk, clock
from .database import Database, Row, total
from .elf import Place
from .protocol import Address, Confinement, Site
from .schema import fault_aliases, faults, site_devices, site_images, sites
from .schema import symbols as symbols_table
from .symbols import SymbolStore

# The first sighting of a fault that has had none yet.
NEVER = 2**62
# One broken device must not bury the fleet's faults under its own.
NEW_SITES_PER_DAY = 1000

# After this long, a report's other new sites wait for housekeeping to name them.
_LOOKUP_BUDGET_S = 2.0
_NOWHERE = Address("", "", None)
OVERFLOW = Site("(too many different faults from one device)", "", "", _NOWHERE, _NOWHERE)

# Code that touches memory on its caller's behalf.
_RUNTIME_FILE = re.compile(r"(?:libc|libgcc_s|libstdc\+\+|ld-linux[\w-]*|ld-musl[\w-]*)\.so\b")
_RUNTIME_FUNCTION = re.compile(
    r"_*(?:aeabi_)?(?:mem(?:r?chr|cmp|p?cpy|move|set|clr)|bcopy|(?:explicit_)?bzero"
    r"|st[rp]n?(?:cat|r?chr|(?:case)?cmp|cpy|dup|len|str))[48]?(?:_(?:chk|neon|vfp|arm))?"
)


class Placed(NamedTuple):
    """The id of a site, and of its fault."""

    id: int
    fault: int


class Frame(NamedTuple):
    register: str
    file: str
    build_id: str
    offset: int | None
    function: str
    source: str
    line: int
    blamed: bool = False

    @property
    def label(self) -> str:
        if self.function:
            return self.function
        file = posixpath.basename(self.file)
        return f"{file}+{self.offset:#x}" if file and self.offset is not None else "(unknown code)"

    @property
    def is_runtime(self) -> bool:
        return bool(
            _RUNTIME_FILE.match(posixpath.basename(self.file))
            or _RUNTIME_FUNCTION.fullmatch(self.function)
            or re.search(r"/include/(?:[\w-]+/)?(?:bits|c\+\+)/", self.source)
        )


@dataclass(frozen=True)
class Diagnosis:
    frames: list[Frame]
    fault: dict[str, Any]
    # When the newest debug file that it used was uploaded.
    looked_up: int

    def columns(self) -> dict[str, Any]:
        frames = json.dumps([frame._asdict() for frame in self.frames])
        return {"frames": frames, "looked_up": self.looked_up}


Prepared = dict[Site, Diagnosis]


def _confinement_parts(site: Site) -> list[Confinement]:
    """A plain tile has none, so that the fingerprints of the first schema stay valid."""
    return [] if site.confinement == Confinement() else [site.confinement]


def _fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@functools.lru_cache(4096)
def _site_fingerprint(site: Site) -> str:
    plain = [site.exe, site.tile_name, site.access, site.pc, site.lr]
    return _fingerprint([*plain, *_confinement_parts(site)])


def diagnose(site: Site, symbols: SymbolStore | None) -> Diagnosis:
    files = symbols.find(site.pc.build_id, site.lr.build_id) if symbols else {}
    frames = []
    for register, address in (("pc", site.pc), ("lr", site.lr)):
        if register == "lr" and not (address.file or address.build_id):
            continue
        places = []
        if symbols and (file := files.get(address.build_id)):
            places = symbols.places(file, address, is_return=register == "lr")
        frames += [Frame(register, *address, *place) for place in places or [Place("")]]

    index = next((i for i, frame in enumerate(frames) if not frame.is_runtime), 0)
    blamed = frames[index] = frames[index]._replace(blamed=True)
    # The caller knows it as memcpy, even if the code is that of __memcpy_neon.
    callee = frames[max(index - 1, 0)]
    # A name survives a rebuild. An address means something only within its build.
    identity = blamed.function or (blamed.build_id or blamed.file, blamed.offset)
    fault = {
        "fingerprint": _fingerprint(
            site.exe, identity, site.tile_name, site.access, *_confinement_parts(site)
        ),
        "exe": site.exe,
        "tile_name": site.tile_name,
        "access": site.access,
        **site.confinement._asdict(),
        "function": blamed.label,
        "named": bool(blamed.function),
        "via": (callee.function or posixpath.basename(callee.file)) if index else "",
        "source": f"{blamed.source}:{blamed.line}" if blamed.line else "",
    }
    return Diagnosis(frames, fault, max((file.uploaded for file in files.values()), default=0))


def prepare(db: Database, symbols: SymbolStore, wanted: Collection[Site]) -> Prepared:
    """Diagnoses the sites that are new."""
    if not wanted:
        return {}
    with db.read() as connection:
        known = find(connection, wanted)
    deadline = time.monotonic() + _LOOKUP_BUDGET_S
    return {
        site: diagnose(site, symbols if time.monotonic() < deadline else None)
        for site in wanted
        if site not in known
    }


def _fault_ids(connection: sa.Connection, diagnoses: Collection[Diagnosis]) -> dict[str, int]:
    now = clock.now()
    new = {"created": now, "raised": now, "first_seen": NEVER, "last_seen": 0}
    rows = {each.fault["fingerprint"]: each.fault | new for each in diagnoses}
    bulk.upsert(connection, faults, [rows[key] for key in sorted(rows)])
    query = sa.select(faults.c.fingerprint, faults.c.id).where(faults.c.fingerprint.in_(rows))
    return {row.fingerprint: row.id for row in connection.execute(query)}


def _site_columns(site: Site) -> dict[str, Any]:
    columns = {"exe": site.exe, "tile_name": site.tile_name, "access": site.access}
    for register, address in (("pc", site.pc), ("lr", site.lr)):
        columns |= {f"{register}_{key}": value for key, value in address._asdict().items()}
    return columns | site.confinement._asdict()


def _site_of(row: Row) -> Site:
    confinement = Confinement(row.tile_kind, row.breach, row.syscall)
    pc = Address(row.pc_file, row.pc_build_id, row.pc_offset)
    lr = Address(row.lr_file, row.lr_build_id, row.lr_offset)
    return Site(row.exe, row.tile_name, row.access, pc, lr, confinement)


def find(connection: sa.Connection, wanted: Collection[Site]) -> dict[Site, Placed]:
    """Those of the sites that exist."""
    by_key = {_site_fingerprint(site): site for site in wanted}
    keys = [{"fingerprint": key} for key in by_key]
    rows = bulk.fetch(connection, sites, keys, "fingerprint", "id", "fault_id")
    return {by_key[key]: Placed(site, fault) for key, site, fault in rows}


def create(connection: sa.Connection, new: Mapping[Site, Diagnosis | None]) -> dict[Site, Placed]:
    """Makes sites, and any fault that they need. Housekeeping names those with no diagnosis."""
    if not new:
        return {}
    diagnoses = {site: diagnosis or diagnose(site, None) for site, diagnosis in new.items()}
    ids = _fault_ids(connection, diagnoses.values())
    rows: list[dict[str, Any]] = [
        {"fingerprint": _site_fingerprint(site), "fault_id": ids[diagnosis.fault["fingerprint"]]}
        | _site_columns(site)
        | diagnosis.columns()
        for site, diagnosis in diagnoses.items()
    ]
    bulk.upsert(connection, sites, sorted(rows, key=lambda row: row["fingerprint"]))
    return find(connection, new)


def regroup(db: Database, symbols: SymbolStore) -> int:
    """Diagnoses again each site for which better symbols have arrived. Returns how many."""
    stale = sa.union(
        *(
            sa.select(sites)
            .join(symbols_table, symbols_table.c.build_id == build_id)
            .where(symbols_table.c.uploaded > sites.c.looked_up)
            for build_id in (sites.c.pc_build_id, sites.c.lr_build_id)
        )
    )
    with db.read() as connection:
        rows = connection.execute(stale.order_by("id")).all()
    for row in rows:
        diagnosis = diagnose(_site_of(row), symbols)
        with db.write_alone() as connection:
            _move(connection, row.id, diagnosis)
    return len(rows)


def _move(connection: sa.Connection, site: int, diagnosis: Diagnosis) -> None:
    this_site = (sites.c.id == site) & (sites.c.looked_up < diagnosis.looked_up)
    old = connection.execute(sa.select(faults).join(sites).where(this_site)).first()
    if old is None:
        return  # Another worker was quicker.
    (target,) = _fault_ids(connection, [diagnosis]).values()
    connection.execute(sites.update().where(this_site), diagnosis.columns() | {"fault_id": target})
    update = faults.update().where(faults.c.id == target)
    if target == old.id:
        connection.execute(update, diagnosis.fault)
        return
    new = connection.execute(sa.select(faults).where(faults.c.id == target)).one()
    connection.execute(update, _inherit(connection, site, old, new))
    connection.execute(
        site_devices.update().where(site_devices.c.site_id == site), {"fault_id": target}
    )
    recount(connection, target)
    if connection.scalar(sa.select(sa.exists().where(sites.c.fault_id == old.id))):
        recount(connection, old.id)
        return
    aliases = fault_aliases.update().where(fault_aliases.c.fault_id == old.id)
    connection.execute(aliases, {"fault_id": target})
    connection.execute(fault_aliases.insert(), {"id": old.id, "fault_id": target})
    connection.execute(faults.delete().where(faults.c.id == old.id))


def _inherit(connection: sa.Connection, site: int, old: Row, new: Row) -> dict[str, Any]:
    """A name alone neither raises an alert nor undoes what an operator decided."""
    if new.first_seen == NEVER:
        kept = ("state", "created", "raised", "resolved", "resolved_by", "excused_images", "action")
        return {key: getattr(old, key) for key in kept}
    changes = {"created": min(old.created, new.created)}
    if old.last_seen > new.last_seen:
        changes["action"] = old.action
    if new.state == "resolved" and old.state != "resolved":
        since = sa.exists().where(
            site_images.c.site_id == site,
            site_images.c.last_seen > new.resolved,
            site_images.c.image.not_in(json.loads(new.excused_images or "[]")),
        )
        if connection.scalar(sa.select(since)):
            changes |= {"state": "regressed", "raised": clock.now()}
    return changes


def recount(connection: sa.Connection, fault: int) -> None:
    def over_images(column: sa.ColumnElement[Any]) -> sa.Select[Any]:
        return (
            sa.select(column).select_from(site_images.join(sites)).where(sites.c.fault_id == fault)
        )

    images = site_images.c
    affected = sa.select(sa.func.count(site_devices.c.device_id.distinct()))
    queries = {
        "count": over_images(total(images["count"])),
        "first_seen": over_images(sa.func.min(images.first_seen)),
        "last_seen": over_images(sa.func.max(images.last_seen)),
        "first_image": over_images(images.image).order_by(images.first_seen).limit(1),
        "devices": affected.where(site_devices.c.fault_id == fault),
    }
    values = {name: query.scalar_subquery() for name, query in queries.items()}
    connection.execute(faults.update().where(faults.c.id == fault).values(values))
