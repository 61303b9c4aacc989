# SPDX-License-Identifier: MIT
"""What people decide and write about faults, and each fault's history."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from . import bulk, clock, wording
from .database import Database, Row
from .errors import DashboardError, NotFoundError
from .protocol import clean
from .schema import fault_aliases, fault_history, faults, site_images, sites

MAX_NOTE = 2000
# `next-image` resolves a fault, and lets the images that have shown it go on showing it.
DECISIONS = {
    "open": "reopened",
    "resolved": "resolved",
    "next-image": "resolved",
    "ignored": "ignored",
    "note": "added a note to",
}


def excused(fault: Mapping[Any, Any]) -> list[str]:
    return list(json.loads(fault["excused_images"] or "[]"))


def regresses(fault: Mapping[Any, Any], image: str, time: int) -> bool:
    """Whether a violation goes against the fault's resolution."""
    return time > fault["resolved"] and image not in excused(fault)


def record(
    connection: sa.Connection, ids: Iterable[int], kind: str, actor: str = "", text: str = ""
) -> None:
    entry = {"time": clock.now(), "kind": kind, "actor": actor, "text": text}
    bulk.upsert(connection, fault_history, [entry | {"fault_id": fault} for fault in ids])


def history(connection: sa.Connection, fault: int) -> list[Row]:
    """Oldest first."""
    c = fault_history.c
    query = sa.select(fault_history).where(c.fault_id == fault).order_by(c.time, c.id)
    return list(connection.execute(query))


def _current(connection: sa.Connection, ids: Iterable[int]) -> list[int]:
    wanted = {fault for fault in ids if 0 < fault < 10**15}
    aliases = bulk.fetch(connection, fault_aliases, [{"id": fault} for fault in wanted])
    wanted |= {row.fault_id for row in aliases}
    return sorted(
        row.id for row in bulk.fetch(connection, faults, [{"id": n} for n in wanted], "id")
    )


def decide(db: Database, ids: Iterable[int], decision: str, by: str, note: str = "") -> list[int]:
    """Returns the faults that it changed. The id of a merged fault means the one that it joined."""
    if decision not in DECISIONS:
        raise DashboardError("state: expected open, resolved or ignored")
    if len(note := "\n".join(note.strip().splitlines())) > MAX_NOTE:
        raise DashboardError(f"a note has at most {MAX_NOTE:,} characters")
    note = "\n".join(clean(line, 6 * MAX_NOTE) for line in note.expandtabs(4).split("\n"))
    if decision == "note" and not note:
        raise DashboardError("the note is empty")
    with db.write_alone() as connection:
        if not (found := _current(connection, ids)):
            raise NotFoundError("fault")
        record(connection, found, decision, by, note)
        if decision != "note":
            bulk.update(connection, faults, [_decided(connection, n, decision, by) for n in found])
    return found


def _decided(connection: sa.Connection, fault: int, decision: str, by: str) -> dict[str, Any]:
    values: dict[str, Any] = dict.fromkeys(("resolved", "resolved_by", "excused_images"))
    values |= {"id": fault, "state": decision, "announced": 1}
    if decision != "open":
        values |= {"resolved": clock.now(), "resolved_by": by}
    if decision == "next-image":
        query = sa.select(site_images.c.image).distinct().join_from(site_images, sites)
        images = sorted(connection.scalars(query.where(sites.c.fault_id == fault)))
        values |= {"state": "resolved", "excused_images": json.dumps(images)}
    return values


def describe(decision: str, ids: list[int]) -> str:
    """For the audit log."""
    what = wording.listed("fault", ids)
    return f"{DECISIONS[decision]} {what}" + (" in the next image" * (decision == "next-image"))
