# SPDX-License-Identifier: MIT
"""Sums over time, by the minute and by the hour."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from . import clock
from .clock import DAY, HOUR, MINUTE
from .database import total, upsert
from .errors import DashboardError
from .schema import device_buckets, fleet_buckets, site_buckets, sites

MINUTES_KEPT = 2 * HOUR
_SHARDS = 8


class Sums:
    """Gathers what one report adds, to write each row once."""

    def __init__(self, device: int, now: int) -> None:
        self._device = device
        self._now = now
        self._own: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
        self._sites: Counter[tuple[int, int, int]] = Counter()

    def add(self, time: int, site: int | None = None, **amounts: int) -> None:
        for step in (MINUTE, HOUR) if time > self._now - MINUTES_KEPT else (HOUR,):
            start = time - time % step
            self._own[step, start].update(amounts)
            if site is not None:
                self._sites[site, step, start] += amounts["violations"]

    def write(self, connection: sa.Connection) -> None:
        # Rows are always locked in the same order, so that two reports cannot deadlock.
        rows = [
            {"site_id": site, "step": step, "time": time, "violations": amount}
            for (site, step, time), amount in sorted(self._sites.items())
        ]
        upsert(connection, site_buckets, rows, add=("violations",))
        owners = {device_buckets: self._device, fleet_buckets: self._device % _SHARDS}
        for table, owner in owners.items():
            key, _, _, *names = table.c.keys()
            rows = [
                {key: owner, "step": step, "time": time} | {name: sums[name] for name in names}
                for (step, time), sums in sorted(self._own.items())
                if any(sums[name] for name in names)
            ]
            upsert(connection, table, rows, add=tuple(names))


@dataclass(frozen=True)
class Range:
    name: str
    label: str
    width: int
    points: int
    unit: str
    # The axis has a label at every this many points.
    tick: int

    def starts(self) -> range:
        now = clock.now()
        end = now - now % self.width + self.width
        return range(end - self.points * self.width, end, self.width)


RANGES = {
    period.name: period
    for period in (
        Range("1h", "hour", MINUTE, 60, "minute", 15),
        Range("24h", "24 hours", HOUR, 24, "hour", 6),
        Range("7d", "7 days", 4 * HOUR, 42, "4 hours", 12),
        Range("30d", "30 days", DAY, 30, "day", 7),
    )
}


def parse_range(name: str) -> Range:
    if name not in RANGES:
        raise DashboardError(f"range: expected one of {', '.join(RANGES)}")
    return RANGES[name]


def _window(table: sa.Table, period: Range, starts: range) -> sa.ColumnElement[bool]:
    step = min(period.width, HOUR)
    return (table.c.step == step) & table.c.time.between(starts.start, starts.stop - 1)


def _point(table: sa.Table, starts: range) -> sa.Label[int]:
    # Grouping by `time` itself would lure SQLite to the index that retention uses.
    return ((table.c.time - starts.start) // starts.step).label("point")


@dataclass(frozen=True)
class Series:
    period: Range
    starts: range
    values: dict[str, list[int]]


def _read(
    connection: sa.Connection, table: sa.Table, period: Range, *where: sa.ColumnElement[bool]
) -> Series:
    starts = period.starts()
    names = table.c.keys()[3:]
    values = {name: [0] * period.points for name in names}
    query = (
        sa.select(_point(table, starts), *(total(table.c[name]) for name in names))
        .where(_window(table, period, starts), *where)
        .group_by("point")
    )
    for point, *amounts in connection.execute(query):
        for name, amount in zip(names, amounts, strict=True):
            values[name][point] = amount
    return Series(period, starts, values)


def of_fleet(connection: sa.Connection, period: Range) -> Series:
    return _read(connection, fleet_buckets, period)


def of_device(connection: sa.Connection, period: Range, device: int) -> Series:
    return _read(connection, device_buckets, period, device_buckets.c.device_id == device)


def of_fault(connection: sa.Connection, period: Range, fault: int) -> Series:
    its_sites = sa.select(sites.c.id).where(sites.c.fault_id == fault)
    return _read(connection, site_buckets, period, site_buckets.c.site_id.in_(its_sites))


def trends(connection: sa.Connection, faults: Sequence[int]) -> dict[int, list[int]]:
    """Each fault's violations in each of the last 24 hours."""
    period = RANGES["24h"]
    starts = period.starts()
    values = {fault: [0] * period.points for fault in faults}
    their_sites = sa.select(sites.c.id).where(sites.c.fault_id.in_(faults)).correlate(None)
    query = (
        sa.select(sites.c.fault_id, _point(site_buckets, starts), total(site_buckets.c.violations))
        .select_from(site_buckets.join(sites))
        .where(site_buckets.c.site_id.in_(their_sites), _window(site_buckets, period, starts))
        .group_by(sites.c.fault_id, "point")
    )
    for fault, point, amount in connection.execute(query):
        values[fault][point] = amount
    return values
