# SPDX-License-Identifier: MIT
"""A device's latest state, and the rates that follow from the one before."""

import json
import zlib
from typing import Any

import sqlalchemy as sa

from . import clock, policies
from .database import Row, upsert
from .protocol import Report
from .schema import device_states
from .series import Sums

# A process thrashes when both hold between two states.
THRASHING_EVICTIONS_PER_S = 50
THRASHING_HIT_RATE = 0.9

# Growth over a longer time belongs to no one point of a chart.
_LONGEST_SAMPLE = clock.HOUR
# No real device reaches this, and sums of it cannot overflow.
_LARGEST_AMOUNT = 2**36
_CACHE = ("hits", "misses", "evictions")

_LOAD = sa.select(device_states).where(device_states.c.device_id == sa.bindparam("device"))


def load(connection: sa.Connection, device: int) -> dict[str, Any] | None:
    row = connection.execute(_LOAD, {"device": device}).first()
    if row is None:
        return None
    state: dict[str, Any] = json.loads(zlib.decompress(row.body))
    return state


def _growth(new: dict[str, int], old: dict[str, int], *keys: str) -> dict[str, int]:
    # A counter that fell belongs to a new process with an old pid.
    if any(new[key] < old.get(key, 0) for key in keys):
        old = {}
    return {key: min(new[key] - old.get(key, 0), _LARGEST_AMOUNT) for key in keys}


def _rates(growth: dict[str, int], elapsed: int) -> dict[str, float | None]:
    lookups = growth["hits"] + growth["misses"]
    return {
        "hit_rate": growth["hits"] / lookups if lookups else None,
        "evictions_per_s": growth["evictions"] * clock.SECOND / elapsed,
    }


def _thrashing(state: dict[str, Any]) -> set[str]:
    return {p["exe"] or p["comm"] for p in state.get("processes", ()) if p["thrashing"]}


def store(
    connection: sa.Connection, device: Row, report: Report, now: int, sums: Sums
) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Returns changes to the device's row, and the kinds and details of timeline entries."""
    assert report.state is not None
    state: dict[str, Any] = report.state | {"boot": report.boot, "uptime_ms": report.age_ms}
    previous = load(connection, device.id) or {}
    if previous.get("boot") != report.boot:
        previous = {}
    elif report.age_ms <= previous["uptime_ms"]:
        return {}, []  # A repeat, or one that was overtaken.
    elapsed = max(report.age_ms - previous.get("uptime_ms", 0), clock.SECOND)

    earlier = {p["pid"]: p["counters"] for p in previous.get("processes", ())}
    for process in state["processes"]:
        growth = _growth(process["counters"], earlier.get(process["pid"], {}), *_CACHE)
        process.update(_rates(growth, elapsed))
        process["thrashing"] = (
            process["evictions_per_s"] >= THRASHING_EVICTIONS_PER_S
            and (process["hit_rate"] or 0) <= THRASHING_HIT_RATE
        )
    cache = _growth(state["counters"], previous.get("counters", {}), *_CACHE)
    state |= _rates(cache, elapsed)

    cpu = _growth(state["cpu"], previous.get("cpu", {}), "busy_ms", "total_ms")
    busy = min(cpu["busy_ms"], cpu["total_ms"])
    memory = min(state["memory"]["total_bytes"] >> 10, _LARGEST_AMOUNT)
    used = max(0, memory - (state["memory"]["available_bytes"] >> 10))
    sums.add(now, memory_used=used, memory_total=memory)
    if elapsed <= _LONGEST_SAMPLE:
        sums.add(now, None, cpu_busy=busy, cpu_total=cpu["total_ms"], **cache)

    body = zlib.compress(json.dumps(state, separators=(",", ":")).encode(), 1)
    row = {"device_id": device.id, "time": now, "body": body}
    upsert(connection, device_states, [row], replace=("time", "body"))

    changes, changed_programs = policies.store(connection, device, report.image, state, now)
    changes |= {
        "cpu": busy / cpu["total_ms"] if cpu["total_ms"] else None,
        "memory": used / memory if memory else None,
        "thrashing": sum(process["thrashing"] for process in state["processes"]),
    }
    notes = [("policy", program) for program in changed_programs]
    notes += [("thrashing", name) for name in sorted(_thrashing(state) - _thrashing(previous))]
    return changes, notes
