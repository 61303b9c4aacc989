# SPDX-License-Identifier: MIT
"""What new violations add to each fault: counts, times, images, devices, and regressions."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from . import bulk, triage
from .grouping import NEVER, Placed
from .names import image_order, tile_family
from .schema import faults, sightings, site_images

# Nearly every violation changes the first of these, and few change the others.
_OFTEN = ("id", "count", "devices", "last_seen", "action")
_SELDOM = (
    *("first_seen", "first_image", "source", "via", "tile_name"),
    *("state", "raised", "raised_by", "announced"),
)
_SPAN = {"least": ("first_seen",), "greatest": ("last_seen",)}

# A site, an image and a device.
_Key = tuple[Placed, str, int]


@dataclass(slots=True)
class _Tally:
    count: int = 0
    first: int = NEVER
    last: int = 0
    action: str = ""


def add_sightings(connection: sa.Connection, rows: bulk.Rows) -> list[Any]:
    """Returns the device, site, image and count that each row now has."""
    key = ("device_id", "site_id", "image", "count")
    return bulk.upsert(connection, sightings, rows, add=("count",), returning=key, **_SPAN)


class Totals:
    """Gathers what a transaction adds, to write each row once."""

    def __init__(self, now: int) -> None:
        self._now = now
        self._tallies: dict[_Key, _Tally] = defaultdict(_Tally)
        self._tiles: dict[int, set[str]] = defaultdict(set)

    def add(self, site: Placed, tile_name: str, event: dict[str, Any]) -> None:
        self._tiles[site.fault].add(tile_name)
        tally = self._tallies[site, event["image"], event["device_id"]]
        tally.count += event["count"]
        tally.first = min(tally.first, event["time"])
        if (end := event["time"] + event["duration"]) >= tally.last:
            tally.last, tally.action = end, event["action"]

    def write(self, connection: sa.Connection) -> None:
        if not self._tallies:
            return
        of_faults, of_images = self._newcomers(connection, self._write_sightings(connection))
        self._write_faults(connection, of_faults)
        rows: dict[tuple[int, str], dict[str, Any]] = {}
        for (site, image, _), tally in self._tallies.items():
            if row := rows.get((site.id, image)):
                row["count"] += tally.count
                row["first_seen"] = min(row["first_seen"], tally.first)
                row["last_seen"] = max(row["last_seen"], tally.last)
            else:
                row = rows[site.id, image] = _row(site, image, tally)
                row["devices"] = of_images[site.id, image]
        # Rows are always locked in the same order, so that two transactions cannot deadlock.
        ordered = [rows[key] for key in sorted(rows)]
        bulk.upsert(connection, site_images, ordered, add=("count", "devices"), **_SPAN)

    def _write_sightings(self, connection: sa.Connection) -> list[_Key]:
        """Returns those that are new."""
        rows = [
            _row(site, image, tally) | {"device_id": device, "fault_id": site.fault}
            for (site, image, device), tally in self._tallies.items()
        ]
        counts = {(d, s, i): count for d, s, i, count in add_sightings(connection, rows)}
        return [
            (site, image, device)
            for (site, image, device), tally in self._tallies.items()
            if counts[device, site.id, image] == tally.count
        ]

    def _newcomers(
        self, connection: sa.Connection, new: list[_Key]
    ) -> tuple[Counter[int], Counter[tuple[int, str]]]:
        """Counts the devices that are new to each fault, and to the fault on each image."""
        pairs = {(site.fault, device) for site, _, device in new}
        keys = [{"fault_id": fault, "device_id": device} for fault, device in pairs]
        columns = ("fault_id", "device_id", "image", "site_id")
        fresh = {(site.fault, device, image, site.id) for site, image, device in new}
        stored = {tuple(row) for row in bulk.fetch(connection, sightings, keys, *columns)}
        met = {row[:3] for row in stored - fresh}
        firsts = {row[:3]: (row[3], row[2]) for row in fresh if row[:3] not in met}
        strangers = pairs - {row[:2] for row in met}
        return Counter(fault for fault, _ in strangers), Counter(firsts.values())

    def _write_faults(self, connection: sa.Connection, newcomers: Mapping[int, int]) -> None:
        names = (*_OFTEN, *_SELDOM, "resolved", "excused_images")
        rows = bulk.fetch(connection, faults, [{"id": n} for n in self._tiles], *names, lock=True)
        by_id = {row[0]: dict(zip(names, row, strict=True)) for row in rows}
        for fault_id, tiles in self._tiles.items():
            fault = by_id[fault_id]
            fault["devices"] += newcomers.get(fault_id, 0)
            # A fault has its tile's own name, until it touches another of the family.
            known = tiles | {fault["tile_name"]} if fault["count"] else tiles
            name = next(iter(tiles))
            fault["tile_name"] = name if len(known) == 1 else tile_family(name)
        for (site, image, device), tally in self._tallies.items():
            fault = by_id[site.fault]
            _extend(fault, site, image, device, tally)
            if fault["state"] == "resolved" and triage.regresses(fault, image, tally.last):
                fault |= {"state": "regressed", "announced": 0}
                fault |= {"raised": self._now, "raised_by": device}
                triage.record(connection, [site.fault], "regressed", text=image)
        stored = {row[0]: row[len(_OFTEN) : len(_OFTEN + _SELDOM)] for row in rows}
        is_usual = all(stored[n] == tuple(each[k] for k in _SELDOM) for n, each in by_id.items())
        changed = _OFTEN if is_usual else _OFTEN + _SELDOM
        bulk.update(connection, faults, [{k: each[k] for k in changed} for each in by_id.values()])


def _row(site: Placed, image: str, tally: _Tally) -> dict[str, Any]:
    span = {"first_seen": tally.first, "last_seen": tally.last}
    return {"site_id": site.id, "image": image, "count": tally.count, **span}


def _extend(fault: dict[str, Any], site: Placed, image: str, device: int, tally: _Tally) -> None:
    if not fault["count"]:
        fault |= {"first_image": image, "raised_by": device}
    elif image_order(image, tally.first) < image_order(fault["first_image"], fault["first_seen"]):
        fault["first_image"] = image
    fault["count"] += tally.count
    fault["first_seen"] = min(fault["first_seen"], tally.first)
    if tally.last >= fault["last_seen"]:
        fault["last_seen"], fault["action"] = tally.last, tally.action
        fault["source"], fault["via"] = site.source, site.via
