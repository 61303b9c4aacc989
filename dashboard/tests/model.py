# SPDX-License-Identifier: MIT
"""What docs/dashboard.md promises of counts and states, worked out slowly from every violation."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from harness.reports import Json
from utiles_dashboard import clock

# In the order of their release. Each is one build.
IMAGES = ("1.9", "1.10-rc1", "1.10")
# The offset of memcpy, whose faults belong to its caller once debug files say so.
MEMCPY = 9

# A fault's function, or its address, and its tile's family.
Key = tuple[str, str]


def function_at(offset: int) -> str:
    return "memcpy" if offset == MEMCPY else f"f{offset // 2}"


@dataclass(frozen=True)
class Violation:
    device: str
    image: str
    offset: int
    caller: int
    tile: str
    count: int
    time: int

    @property
    def line(self) -> int:
        return self.caller if self.offset == MEMCPY else self.offset


@dataclass(frozen=True)
class Status:
    state: str = "open"
    since: int = 0
    excused: frozenset[str] = frozenset()

    def is_broken_by(self, violations: Iterable[Violation]) -> bool:
        return any(v.time > self.since and v.image not in self.excused for v in violations)


@dataclass
class Model:
    violations: list[Violation] = field(default_factory=list)
    uploaded: set[str] = field(default_factory=set)
    statuses: dict[Key, Status] = field(default_factory=dict)

    def key(self, each: Violation) -> Key:
        family = each.tile.rstrip("0123456789*")
        if each.image in self.uploaded:
            return function_at(each.line), family
        return f"{each.image}+{each.offset:#x}", family

    def faults(
        self, only: Callable[[Violation], bool] = lambda _: True
    ) -> dict[Key, list[Violation]]:
        found = defaultdict(list)
        for each in filter(only, self.violations):
            found[self.key(each)].append(each)
        return found

    def report(self, each: Violation) -> None:
        self.violations.append(each)
        status = self.statuses.setdefault(self.key(each), Status())
        if status.state == "resolved" and status.is_broken_by([each]):
            self.statuses[self.key(each)] = replace(status, state="regressed")

    def decide(self, key: Key, state: str, next_image: bool) -> None:
        excused = frozenset(each.image for each in self.faults()[key] if next_image)
        self.statuses[key] = Status(state, clock.now(), excused)

    def remove(self, device: str) -> None:
        self.violations = [each for each in self.violations if each.device != device]
        self.statuses = {key: self.statuses[key] for key in self.faults()}

    def join(self, new: str, old: str) -> None:
        self.violations = [
            replace(v, device=old) if v.device == new else v for v in self.violations
        ]

    def upload(self, image: str) -> None:
        before = self.faults()
        self.uploaded.add(image)
        parts = defaultdict(list)
        for old, everything in before.items():
            for new in {self.key(each) for each in everything}:
                status, own = self.statuses[old], [v for v in everything if self.key(v) == new]
                came_back = status.state == "regressed" and status.is_broken_by(everything)
                if came_back and not status.is_broken_by(own):
                    status = replace(status, state="resolved")
                parts[new].append((status, own))
        self.statuses = {key: _merge(each) for key, each in parts.items()}

    def totals(self, only: Callable[[Violation], bool] = lambda _: True) -> dict[Key, Json]:
        whole = self.faults()
        return {
            key: {
                "state": self.statuses[key].state,
                "count": sum(each.count for each in found),
                "devices": len({each.device for each in found}),
                "first_seen": clock.iso(min(each.time for each in found)),
                "last_seen": clock.iso(max(each.time for each in found)),
                "first_image": min((each.image for each in whole[key]), key=IMAGES.index),
            }
            for key, found in self.faults(only).items()
        }


def _merge(parts: list[tuple[Status, list[Violation]]]) -> Status:
    def having(state: str) -> list[Status]:
        return [status for status, _ in parts if status.state == state]

    if having("regressed"):
        return having("regressed")[0]
    if not (closed := having("resolved") or having("ignored")):
        return Status()
    excused = frozenset(image for status in closed for image in status.excused)
    decision = Status(closed[0].state, max(status.since for status in closed), excused)
    for status, own in parts:
        is_new = status.state == "open" and min(each.time for each in own) > decision.since
        if is_new and decision.state == "resolved" and decision.is_broken_by(own):
            return replace(decision, state="regressed")
    return Status() if having("open") else decision
