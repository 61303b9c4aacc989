# SPDX-License-Identifier: MIT
"""What new violations add to each fault: counts, times, images, devices, and regressions."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from . import bulk
from .grouping import NEVER, Placed
from .schema import faults, site_devices, site_images

_CHANGED = (
    *("id", "count", "devices", "first_seen", "first_image", "last_seen", "action"),
    *("state", "raised"),
)


@dataclass
class _Tally:
    count: int = 0
    first: int = NEVER
    last: int = 0
    action: str = ""


class Totals:
    """Gathers what a transaction adds, to write each row once."""

    def __init__(self, now: int) -> None:
        self._now = now
        self._tallies: dict[tuple[Placed, str], _Tally] = defaultdict(_Tally)
        self._sightings: set[tuple[Placed, int]] = set()

    def add(self, site: Placed, event: dict[str, Any]) -> None:
        self._sightings.add((site, event["device_id"]))
        tally = self._tallies[site, event["image"]]
        tally.count += event["count"]
        tally.first = min(tally.first, event["time"])
        if (end := event["time"] + event["duration"]) >= tally.last:
            tally.last, tally.action = end, event["action"]

    def write(self, connection: sa.Connection) -> None:
        self._write_faults(connection, self._write_devices(connection))
        # Rows are always locked in the same order, so that two transactions cannot deadlock.
        rows = [
            {"site_id": site.id, "image": image, "count": tally.count}
            | {"first_seen": tally.first, "last_seen": tally.last}
            for (site, image), tally in sorted(self._tallies.items())
        ]
        bulk.upsert(
            connection,
            site_images,
            rows,
            add=("count",),
            least=("first_seen",),
            greatest=("last_seen",),
        )

    def _write_devices(self, connection: sa.Connection) -> set[tuple[int, int]]:
        """Returns each fault and device that have met for the first time."""
        met = {(site.fault, device) for site, device in self._sightings}
        keys = [{"fault_id": fault, "device_id": device} for fault, device in met]
        known = bulk.fetch(connection, site_devices, keys, "site_id", "fault_id", "device_id")
        new = self._sightings - {(Placed(site, fault), device) for site, fault, device in known}
        rows = [
            {"site_id": site.id, "fault_id": site.fault, "device_id": device}
            for site, device in new
        ]
        bulk.upsert(connection, site_devices, rows)
        return met - {(fault, device) for _, fault, device in known}

    def _write_faults(self, connection: sa.Connection, newly_met: set[tuple[int, int]]) -> None:
        keys = [{"id": fault} for fault in {site.fault for site, _ in self._tallies}]
        names = (*_CHANGED, "resolved", "excused_images")
        rows = bulk.fetch(connection, faults, keys, *names, lock=True)
        by_id = {row[0]: dict(zip(names, row, strict=True)) for row in rows}
        for fault_id, _ in newly_met:
            by_id[fault_id]["devices"] += 1
        for (site, image), tally in self._tallies.items():
            fault = by_id[site.fault]
            fault["count"] += tally.count
            if tally.first < fault["first_seen"]:
                fault |= {"first_seen": tally.first, "first_image": image}
            if tally.last >= fault["last_seen"]:
                fault |= {"last_seen": tally.last, "action": tally.action}
            if (
                fault["state"] == "resolved"
                and tally.last > fault["resolved"]
                and image not in json.loads(fault["excused_images"] or "[]")
            ):
                fault |= {"state": "regressed", "raised": self._now}
        changes = [{name: fault[name] for name in _CHANGED} for fault in by_id.values()]
        bulk.update(connection, faults, changes)
