# SPDX-License-Identifier: MIT
"""Decides which function is to blame for a site, and so which fault the site belongs to."""

import functools
import hashlib
import json
import posixpath
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import bulk, clock
from .architectures import ARM, syscall_name
from .database import Database, Row
from .elf import Place
from .protocol import Address, Confinement, Site
from .schema import faults, sites
from .symbols import SymbolStore

# The first sighting of a fault that has had none yet.
NEVER = 2**62

# After this long, a report's other new sites wait for housekeeping to name them.
_LOOKUP_BUDGET_S = 2.0
_SITES_REMEMBERED = 10_000
_NOWHERE = Address("", "", None)
_OVERFLOW = "(too many different faults)"

# Code that touches memory on its caller's behalf.
_RUNTIME_FILE = re.compile(r"(?:libc|libgcc_s|libstdc\+\+|ld-linux[\w-]*|ld-musl[\w-]*)\.so\b")
_RUNTIME_FUNCTION = re.compile(
    r"_*(?:aeabi_)?(?:mem(?:r?chr|cmp|p?cpy|move|set|clr)|bcopy|(?:explicit_)?bzero"
    r"|st[rp]n?(?:cat|r?chr|(?:case)?cmp|cpy|dup|len|str))[48]?"
    r"(?:_(?:chk|neon|vfp|arm|generic|a?simd|zva64))?"
    # On arm64, gcc links a function into the program for each atomic operation.
    r"|__aarch64_(?:cas|swp|ld(?:add|clr|eor|set))\d+_\w+"
)


class Placed(NamedTuple):
    """The id of a site and of its fault, and what the fault shows while this site is its latest."""

    id: int
    fault: int
    source: str
    via: str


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
        if self.file == _OVERFLOW:
            return self.file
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
        shown = {key: self.fault[key] for key in ("source", "via")}
        return {"frames": frames, "looked_up": self.looked_up, **shown}


def overflow(exe: str) -> Site:
    """Stands for the sites that a program has no ration left for."""
    return Site(exe, "", "", Address(_OVERFLOW, "", None), _NOWHERE)


def _confinement_parts(site: Site, *syscall: object) -> list[tuple[object, ...]]:
    """A plain tile has none, so that the fingerprints of the first schema stay valid."""
    inside = site.confinement
    return [] if inside == Confinement() else [(inside.tile_kind, inside.breach, *syscall)]


def _fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@functools.lru_cache(4096)
def _site_fingerprint(site: Site) -> str:
    plain = [site.exe, site.tile_name, site.access, site.pc, site.lr]
    number, arch = site.confinement.syscall, site.confinement.syscall_arch
    # Stored fingerprints have ARM's numbers with no architecture.
    syscall = (number,) if arch in ("", ARM) else (number, arch)
    return _fingerprint([*plain, *_confinement_parts(site, *syscall)])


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
    return _conclude(site, frames, max((file.uploaded for file in files.values()), default=0))


def frames_of(stored: str) -> list[Frame]:
    return [Frame(**frame) for frame in json.loads(stored)]


def recall(row: Row) -> Diagnosis:
    """The diagnosis of a stored site, without reading any debug file."""
    return _conclude(site_of(row), frames_of(row.frames), row.looked_up)


def _conclude(site: Site, frames: list[Frame], looked_up: int) -> Diagnosis:
    index = next((i for i, frame in enumerate(frames) if not frame.is_runtime), 0)
    blamed = frames[index] = frames[index]._replace(blamed=True)
    # The caller knows it as memcpy, even if the code is that of __memcpy_neon.
    callee = frames[max(index - 1, 0)]
    # A name survives a rebuild. An address means something only within its build.
    identity = blamed.function or (blamed.build_id or blamed.file, blamed.offset)
    # A call has one name on every architecture. One too new for our table has one number.
    inside = site.confinement
    call = syscall_name(inside.syscall_arch, inside.syscall)
    confinement = _confinement_parts(site, call or inside.syscall)
    fault = {
        "fingerprint": _fingerprint(site.exe, identity, site.tile_name, site.access, *confinement),
        "exe": site.exe,
        "tile_name": site.tile_name,
        "access": site.access,
        "tile_kind": inside.tile_kind,
        "breach": inside.breach,
        "syscall": inside.syscall,
        "syscall_name": call,
        "function": "Kernel code" if inside.breach == "stray" else blamed.label,
        "named": bool(blamed.function),
        "via": (callee.function or posixpath.basename(callee.file)) if index else "",
        "source": f"{blamed.source}:{blamed.line}" if blamed.line else "",
    }
    return Diagnosis(frames, fault, looked_up)


@dataclass
class Prepared:
    """The diagnoses of a report's new sites."""

    symbols: SymbolStore
    deadline: float
    ready: dict[Site, Diagnosis] = field(default_factory=dict)

    def get(self, site: Site) -> Diagnosis:
        """A site that has just been deleted was not thought to be new, and is not ready."""
        if site not in self.ready:
            in_time = time.monotonic() < self.deadline
            self.ready[site] = diagnose(site, self.symbols if in_time else None)
        return self.ready[site]


class Preparer:
    def __init__(self, db: Database, symbols: SymbolStore) -> None:
        self._db, self._symbols = db, symbols
        # Most reports have only these, and need no query.
        self._known: set[Site] = set()

    def prepare(self, wanted: set[Site]) -> Prepared:
        prepared = Prepared(self._symbols, time.monotonic() + _LOOKUP_BUDGET_S)
        if doubtful := wanted - self._known:
            with self._db.read() as connection:
                found = set(find(connection, doubtful))
            if len(self._known) > _SITES_REMEMBERED:
                self._known = set()
            self._known.update(found)
            for site in doubtful - found:
                prepared.get(site)
        return prepared


def fault_ids(connection: sa.Connection, diagnoses: Collection[Diagnosis]) -> dict[str, int]:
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


def site_of(row: Row) -> Site:
    confinement = Confinement(row.tile_kind, row.breach, row.syscall, row.syscall_arch)
    pc = Address(row.pc_file, row.pc_build_id, row.pc_offset)
    lr = Address(row.lr_file, row.lr_build_id, row.lr_offset)
    return Site(row.exe, confinement.family(row.tile_name), row.access, pc, lr, confinement)


def find(connection: sa.Connection, wanted: Collection[Site]) -> dict[Site, Placed]:
    """Those of the sites that exist."""
    by_key = {_site_fingerprint(site): site for site in wanted}
    keys = [{"fingerprint": key} for key in by_key]
    rows = bulk.fetch(connection, sites, keys, "fingerprint", "id", "fault_id", "source", "via")
    return {by_key[row[0]]: Placed._make(row[1:]) for row in rows}


def create(connection: sa.Connection, new: Mapping[Site, Diagnosis | None]) -> dict[Site, Placed]:
    """Makes sites, and any fault that they need. Housekeeping names those with no diagnosis."""
    if not new:
        return {}
    diagnoses = {site: diagnosis or diagnose(site, None) for site, diagnosis in new.items()}
    ids = fault_ids(connection, diagnoses.values())
    rows: list[dict[str, Any]] = [
        {"fingerprint": _site_fingerprint(site), "fault_id": ids[diagnosis.fault["fingerprint"]]}
        | _site_columns(site)
        | diagnosis.columns()
        for site, diagnosis in diagnoses.items()
    ]
    bulk.upsert(connection, sites, sorted(rows, key=lambda row: row["fingerprint"]))
    return find(connection, new)
