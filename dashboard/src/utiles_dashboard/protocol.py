# SPDX-License-Identifier: MIT
"""Checks what a device sends against docs/api.md. Nothing that passes can upset the database."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from .architectures import ARM
from .errors import DashboardError
from .names import tile_family

Item = TypeVar("Item", int, str)

MAX_EVENTS = 500
MAX_PROCESSES = 256
MAX_TILES = 64
MAX_POLICIES = 256
MAX_PROBLEMS = 8
MAX_INTEGER = 2**63 - 1
MAX_COUNT = 2**31 - 1

# Code tried to get out of a gate, a sandbox or its rules, or the kernel's own code went astray.
BREACHES = ("confined", "syscall", "rule", "stray")

_TEXT = 255
_POLICY_TEXT = 4096
_UPDATE_MESSAGE = 512
# A device that has said nothing of updates by this time after its boot cannot have any.
_UPDATER_STARTS_MS = 600_000
_IDENTIFIER = re.compile(r"[A-Za-z0-9-]{1,64}")
_BUILD_ID = re.compile(r"[0-9a-f]{2,128}")
# Persian and emoji need joiners. Between ASCII letters one could only disguise a name.
_JOINER = re.compile(r"(?<=[^\x00-\x7f])[\u200c\u200d](?=[^\x00-\x7f])")
_COUNTERS = (
    *("processes", "tiles", "mapped_bytes", "resident_bytes", "hits", "misses", "evictions"),
    *("mode_switches", "violations", "events_lost"),
)


def _escape(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:  # A byte that was not UTF-8.
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def clean(text: str, limit: int = _TEXT) -> str:
    """Makes text safe to store, log and print: no control, invisible or broken characters."""
    text = text[:limit]
    if text.isprintable():
        return text
    joiners = {match.start() for match in _JOINER.finditer(text)}
    safe = (c if c.isprintable() or i in joiners else _escape(c) for i, c in enumerate(text))
    return "".join(safe)[:limit]


class Fields:
    """A JSON object, whose errors say where in the document they are."""

    def __init__(self, value: object, path: str = "") -> None:
        if not isinstance(value, dict):
            raise DashboardError(f"{path or 'the body'}: expected an object")
        self._values: dict[str, Any] = value
        self._prefix = f"{path}." if path else ""

    @classmethod
    def parse(cls, body: bytes) -> "Fields":
        try:
            return cls(json.loads(body.decode(errors="surrogateescape"), strict=False))
        except (ValueError, RecursionError) as error:
            raise DashboardError(f"the body is not JSON: {error}") from None

    def error(self, key: str, problem: str) -> DashboardError:
        return DashboardError(f"{self._prefix}{key}: {problem}")

    def has(self, key: str) -> bool:
        return self._values.get(key) is not None

    def require(self, *keys: str) -> None:
        for key in keys:
            if not self.has(key):
                raise self.error(key, "missing")

    def optional_integer(self, key: str, low: int = 0, high: int = MAX_INTEGER) -> int | None:
        value = self._values.get(key)
        if value is None or (type(value) is int and low <= value <= high):
            return value
        raise self.error(key, f"expected an integer from {low} to {high}")

    def integer(self, key: str, low: int = 0, high: int = MAX_INTEGER) -> int:
        value = self.optional_integer(key, low, high)
        if value is None:
            raise self.error(key, "missing")
        return value

    def text(self, key: str, limit: int = _TEXT) -> str:
        value = self._values.get(key)
        if value is None:
            return ""
        if not isinstance(value, str):
            raise self.error(key, "expected a string")
        # A report has thousands of texts, and nearly all are clean.
        return value if len(value) <= limit and value.isprintable() else clean(value, limit)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._values.get(key)
        if value is None:
            return default
        if not isinstance(value, bool):
            raise self.error(key, "expected true or false")
        return value

    def identifier(self, key: str) -> str:
        self.require(key)
        if not _IDENTIFIER.fullmatch(value := self.text(key)):
            raise self.error(key, "expected up to 64 letters, digits and hyphens")
        return value

    def child(self, key: str) -> "Fields":
        return Fields(self._values[key] if self.has(key) else {}, self._prefix + key)

    def array(self, key: str) -> list[object]:
        value = self._values[key] if self.has(key) else []
        if not isinstance(value, list):
            raise self.error(key, "expected an array")
        return value

    def children(self, key: str, limit: int) -> list["Fields"]:
        items = enumerate(self.array(key)[:limit])
        return [Fields(item, f"{self._prefix}{key}[{index}]") for index, item in items]

    def items(self, key: str, kind: type[Item]) -> list[Item]:
        values = self.array(key)
        if len(items := [each for each in values if type(each) is kind]) < len(values):
            raise self.error(key, f"expected only {'integers' if kind is int else 'strings'}")
        return items

    def prose(self, key: str) -> str:
        """Text with its line breaks, which the caller has to clean."""
        return str(self._values[key]) if self.text(key) else ""

    def integers(self, *keys: str) -> dict[str, int]:
        return {key: self.optional_integer(key) or 0 for key in keys}

    def texts(self, *keys: str) -> dict[str, str]:
        return {key: self.text(key) for key in keys}


class Address(NamedTuple):
    file: str
    build_id: str
    offset: int | None


class Confinement(NamedTuple):
    """What a gate or a sandbox adds to a violation. The names are those of the columns."""

    tile_kind: str = ""
    # The cause, if it is one of BREACHES.
    breach: str = ""
    syscall: int | None = None
    # Whose numbering that is. Empty without a system call.
    syscall_arch: str = ""

    def family(self, name: str) -> str:
        """Each destination is a fault of its own, so that ignoring one hides no other."""
        return name if self.breach in ("rule", "stray") else tile_family(name)


class Site(NamedTuple):
    exe: str
    # The name's family.
    tile_name: str
    access: str
    pc: Address
    lr: Address
    confinement: Confinement = Confinement()


@dataclass
class Event:
    seq: int
    kind: str
    time_ms: int
    count: int | None = None
    duration: int = 0
    site: Site | None = None
    tile_name: str = ""
    # Further columns of the events table.
    columns: dict[str, Any] = field(default_factory=dict)


class Progress(NamedTuple):
    """What a device says of its updates. `target` is the version that `state` is about."""

    compatible: str
    state: str
    target: str
    percent: int
    cause: str
    message: str
    # That of the offer which led to this state, if the collector still knows.
    ticket: str


@dataclass
class Report:
    boot: str
    image: str
    age_ms: int
    clock: str
    arch: str = ARM
    stream: str = ""
    events: list[Event] = field(default_factory=list)
    state: dict[str, Any] | None = None
    update: Progress | None = None
    # What was wrong with the parts that had to be left out.
    problems: list[str] = field(default_factory=list)


def _address(fields: Fields) -> Address:
    build_id = fields.text("build_id").lower()
    if build_id and not _BUILD_ID.fullmatch(build_id):
        raise fields.error("build_id", "expected up to 128 hex digits")
    return Address(_path(fields, "file"), build_id, fields.optional_integer("offset"))


def _path(fields: Fields, key: str) -> str:
    # A program that was replaced while it ran is still the same program.
    return fields.text(key).removesuffix(" (deleted)")


def _confinement(fields: Fields, arch: str) -> Confinement:
    cause = fields.text("cause")
    breach = cause if cause in BREACHES else ""
    syscall = fields.optional_integer("syscall")
    return Confinement(fields.text("tile_kind"), breach, syscall, "" if syscall is None else arch)


def _event(fields: Fields, seq: int, arch: str) -> Event:
    fields.require("kind")
    event = Event(seq, fields.text("kind"), fields.integer("time_ms"))
    if event.kind == "violation":
        event.count = fields.optional_integer("count", 1, MAX_COUNT) or 1
        event.duration = max(0, (fields.optional_integer("last_ms") or 0) - event.time_ms)
        event.tile_name = fields.text("tile_name")
        confinement = _confinement(fields, arch)
        event.site = Site(
            "Linux" if confinement.breach == "stray" else _path(fields, "exe"),
            confinement.family(event.tile_name),
            fields.text("access"),
            _address(fields.child("pc")),
            _address(fields.child("lr")),
            confinement,
        )
        event.columns |= fields.texts("comm", "cause", "origin", "action", "policy")
        event.columns |= {k: fields.optional_integer(k) for k in ("pid", "tid", "uid", "tile")}
    elif event.kind in ("loss", "gap"):
        event.columns["cause"] = fields.text("reason")
        if event.kind == "loss":
            event.count = min(fields.integer("count", 1), MAX_COUNT)
    return event


def _rejected(fields: Fields, seq: int, time_ms: int, problem: str) -> Event:
    try:
        count = fields.integer("count", 1, MAX_COUNT)
    except DashboardError:
        count = 1
    return Event(seq, "loss", time_ms, count, columns={"cause": "rejected", "detail": problem})


def _tile(fields: Fields) -> dict[str, Any]:
    return {
        **fields.integers("tile", "mapped_bytes", "resident_bytes"),
        **fields.texts("kind", "name", "prot", "fork"),
        "domain": fields.optional_integer("domain"),
        "open": fields.flag("open"),
    }


def _verdict(fields: Fields) -> dict[str, Any]:
    """Release 0.1.0's collector gives none, which does not mean that the process is protected."""
    if not fields.has("protected"):
        return {}
    problems = fields.children("problems", MAX_PROBLEMS)
    return {
        "protected": fields.flag("protected"),
        "problems": [each.texts("code", "cause", "cure") for each in problems],
        **fields.integers("keys", "keys_outside", "exports", "private_stacks", "private_heaps"),
    }


def _process(fields: Fields) -> dict[str, Any]:
    return {
        "pid": fields.integer("pid"),
        "uid": fields.optional_integer("uid"),
        "exe": _path(fields, "exe"),
        **fields.texts("comm", "violation", "policy"),
        "policy_text": fields.text("policy_text", _POLICY_TEXT),
        "lockdown": fields.flag("lockdown"),
        **_verdict(fields),
        "counters": fields.child("counters").integers(*_COUNTERS[1:-1]),
        "tiles": [_tile(tile) for tile in fields.children("tiles", MAX_TILES)],
    }


def _policy(fields: Fields) -> dict[str, Any]:
    fields.require("program")
    return {
        **fields.texts("program", "id"),
        "text": fields.text("text", _POLICY_TEXT),
        "error": fields.text("error", _POLICY_TEXT),
    }


def _state(fields: Fields) -> dict[str, Any]:
    return {
        **fields.texts("kernel", "collector"),
        "supported": fields.flag("supported", True),
        "abi": fields.optional_integer("abi"),
        "unprotected": fields.optional_integer("unprotected"),
        "cpu": fields.child("cpu").integers("count", "busy_ms", "total_ms"),
        "memory": fields.child("memory").integers("total_bytes", "available_bytes"),
        "spool": fields.child("spool").integers("events", "bytes"),
        "counters": fields.child("counters").integers(*_COUNTERS),
        "processes": [_process(item) for item in fields.children("processes", MAX_PROCESSES)],
        "policies": [_policy(item) for item in fields.children("policies", MAX_POLICIES)],
    }


def _progress(fields: Fields) -> Progress:
    return Progress(
        percent=fields.optional_integer("percent", 0, 100) or 0,
        message=fields.text("message", _UPDATE_MESSAGE),
        **fields.texts("compatible", "state", "target", "cause", "ticket"),
    )


def report(fields: Fields) -> Report:
    """Fails only if the events cannot be told apart. A bad event becomes a loss."""
    fields.require("boot")
    boot = fields.child("boot")
    result = Report(
        boot.identifier("id"), boot.text("image"), boot.integer("age_ms"), boot.text("clock")
    )
    # Release 0.1.0's collector does not say.
    result.arch = boot.text("arch") or ARM
    if result.clock not in ("running", "synced", "estimated"):
        raise boot.error("clock", "expected running, synced or estimated")
    if len(fields.array("events")) > MAX_EVENTS:
        raise DashboardError(f"events: more than {MAX_EVENTS}", "too-large", 413)

    seq = time_ms = 0
    for item in fields.children("events", MAX_EVENTS):
        previous, seq = seq, item.integer("seq", 1)
        if seq <= previous:
            raise item.error("seq", f"{seq} does not rise above {previous}")
        try:
            event = _event(item, seq, result.arch)
        except DashboardError as error:
            result.problems.append(str(error))
            event = _rejected(item, seq, time_ms or result.age_ms, str(error))
        time_ms = event.time_ms
        result.events.append(event)
    if result.events:
        result.stream = fields.identifier("stream")

    if fields.has("state"):
        try:
            if result.clock != "running":
                raise fields.error("state", "only the running boot has one")
            result.state = _state(fields.child("state"))
        except DashboardError as error:
            result.problems.append(str(error))
    is_overdue = fields.has("state") and result.age_ms > _UPDATER_STARTS_MS
    if result.clock == "running" and (fields.has("update") or is_overdue):
        try:
            result.update = _progress(fields.child("update"))
        except DashboardError as error:
            result.problems.append(str(error))
    return result
