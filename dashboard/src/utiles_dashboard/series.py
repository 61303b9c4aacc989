# SPDX-License-Identifier: MIT
"""Sums over time, by the minute and by the hour."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any

import sqlalchemy as sa

from . import clock
from .bulk import upsert
from .clock import DAY, HOUR, MINUTE
from .database import total
from .errors import DashboardError
from .schema import device_buckets, devices, events, fleet_buckets, site_buckets, sites

MINUTES_KEPT = 2 * HOUR
_SHARDS = 8


class Sums:
    """Gathers what a transaction adds, to write each row once."""

    def __init__(self, now: int) -> None:
        self._now = now
        # By device or site, minute and column.
        self._of_devices: dict[tuple[int, int, str], int] = defaultdict(int)
        self._of_sites: dict[tuple[int, int, str], int] = defaultdict(int)

    def add(self, device: int, time: int, site: int | None = None, **amounts: int) -> None:
        minute = time - time % MINUTE
        for name, amount in amounts.items():
            self._of_devices[device, minute, name] += amount
            if site is not None:
                self._of_sites[site, minute, name] += amount

    def write(self, connection: sa.Connection) -> None:
        of_fleet = [((device % _SHARDS, *key), n) for (device, *key), n in self._of_devices.items()]
        self._write(connection, site_buckets, self._of_sites.items())
        self._write(connection, device_buckets, self._of_devices.items())
        self._write(connection, fleet_buckets, of_fleet)

    def _write(
        self, connection: sa.Connection, table: sa.Table, sums: Iterable[tuple[Any, int]]
    ) -> None:
        key, _, _, *names = table.c.keys()
        buckets: dict[tuple[int, int, int], dict[str, int]] = defaultdict(
            lambda: dict.fromkeys(names, 0)
        )
        for (owner, minute, name), amount in sums:
            if amount and name in names:
                for step in (MINUTE, HOUR) if minute > self._now - MINUTES_KEPT else (HOUR,):
                    buckets[owner, step, minute - minute % step][name] += amount
        # Rows are always locked in the same order, so that two transactions cannot deadlock.
        rows = [
            {key: owner, "step": step, "time": time, **amounts}
            for (owner, step, time), amounts in sorted(buckets.items())
        ]
        upsert(connection, table, rows, add=tuple(names))


def _rows(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(query).mappings()]


def subtract(connection: sa.Connection, device: int) -> None:
    """Takes a device out of the charts of the fleet and of its faults."""
    c, names = device_buckets.c, tuple(fleet_buckets.c.keys()[3:])
    query = sa.select(c.step, c.time, *((-c[name]).label(name) for name in names))
    rows = _rows(connection, query.where(c.device_id == device))
    upsert(connection, fleet_buckets, [r | {"shard": device % _SHARDS} for r in rows], add=names)

    e, buckets = events.c, site_buckets.c
    for step in (MINUTE, HOUR):
        start = (e.time - e.time % step).label("start")
        sums = (
            sa.select(e.site_id, start, total(e["count"]).label("violations"))
            .where(e.device_id == device, e.site_id.is_not(None))
            .group_by(e.site_id, "start")
            .subquery()
        )
        connection.execute(
            site_buckets.update()
            .where(buckets.site_id == sums.c.site_id, buckets.time == sums.c.start)
            .where(buckets.step == step)
            .values(violations=buckets.violations - sums.c.violations)
        )


def transfer(connection: sa.Connection, source: int, target: int) -> None:
    """Adds one device's charts to another's."""
    query = sa.select(device_buckets).where(device_buckets.c.device_id == source)
    rows = [row | {"device_id": target} for row in _rows(connection, query)]
    upsert(connection, device_buckets, rows, add=tuple(device_buckets.c.keys()[3:]))


@dataclass(frozen=True)
class Range:
    name: str
    label: str
    width: int
    points: int
    unit: str
    # The axis has a label at every this many points.
    tick: int
    zone: tzinfo = UTC

    def offset(self) -> int:
        """How far the zone is ahead of UTC."""
        ahead = clock.to_datetime(clock.now()).astimezone(self.zone).utcoffset()
        return int(ahead.total_seconds()) * clock.SECOND if ahead else 0

    def starts(self) -> range:
        # A day begins at the zone's midnight, as nearly as hourly sums allow.
        now = clock.now()
        end = now - (now + self.offset() // HOUR * HOUR) % self.width + self.width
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


def of_fleet(
    connection: sa.Connection, period: Range, scope: sa.ColumnElement[bool] | None = None
) -> Series:
    if scope is None:
        return _read(connection, fleet_buckets, period)
    members = device_buckets.c.device_id.in_(sa.select(devices.c.id).where(scope))
    values = _read(connection, device_buckets, period, members).values
    names = fleet_buckets.c.keys()[3:]
    return Series(period, period.starts(), {name: values[name] for name in names})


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
