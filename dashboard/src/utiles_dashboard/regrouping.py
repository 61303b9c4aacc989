# SPDX-License-Identifier: MIT
"""Moves sites to the right fault once debug files name them.

A name is no news. So a move never closes a fault, and never loses a regression. It finds one only
where code first failed after the same fault had been resolved under another address.
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from . import bulk, grouping, recount, triage
from .database import Database, Row
from .grouping import Diagnosis
from .schema import fault_aliases, fault_history, faults, sightings, site_images, sites
from .schema import symbols as symbols_table
from .symbols import SymbolStore

_DECISION = ("resolved", "resolved_by", "excused_images")
_ALERT = ("raised", "raised_by", "announced")


@dataclass
class _Part:
    """Some or all of the sites of one fault."""

    fault: Row
    # Their rows of site_images.
    seen: list[Row]
    state: str

    def came_back(self, decided: Row) -> bool:
        return any(
            triage.regresses(decided._mapping, row.image, row.last_seen) for row in self.seen
        )

    def values(self, keys: Sequence[str]) -> dict[str, Any]:
        return {key: getattr(self.fault, key) for key in keys}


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
    diagnoses = {row.id: grouping.diagnose(grouping.site_of(row), symbols) for row in rows}
    for group in by_fault(diagnoses):
        with db.write_alone() as connection:
            # Another server may have been quicker.
            now = bulk.fetch(connection, sites, [{"id": site} for site in group], "id", "looked_up")
            move(connection, {n: group[n] for n, when in now if when < group[n].looked_up})
    return len(rows)


def by_fault(diagnoses: Mapping[int, Diagnosis]) -> list[dict[int, Diagnosis]]:
    groups: dict[str, dict[int, Diagnosis]] = defaultdict(dict)
    for site, diagnosis in diagnoses.items():
        groups[diagnosis.fault["fingerprint"]][site] = diagnosis
    return list(groups.values())


def move(connection: sa.Connection, group: Mapping[int, Diagnosis]) -> None:
    """Takes the new diagnoses of sites that all belong to one fault."""
    rows = bulk.fetch(connection, sites, [{"id": site} for site in group], "id", "fault_id")
    if not rows:
        return
    (target,) = grouping.fault_ids(connection, group.values()).values()
    sources = sorted({row.fault_id for row in rows} - {target})
    splits = [_split(connection, fault, group) for fault in sources]
    changes = [{"id": site, "fault_id": target} | group[site].columns() for site, _ in rows]
    if splits:
        _, own = _split(connection, target, {})
        parts = [part for part in (own, *(moved for moved, _ in splits)) if part.seen]
        _update(connection, target, _merged(parts, group[rows[0].id].fault["tile_name"]))
        _hand_over(connection, target, splits, parts)
    bulk.update(connection, sites, changes)
    for batch in bulk.batches(group):
        moving = sightings.update().where(sightings.c.site_id.in_(batch))
        connection.execute(moving, {"fault_id": target})
    recount.faults(connection, [target, *sources])


def _update(connection: sa.Connection, fault: int, values: dict[str, Any]) -> None:
    connection.execute(faults.update().where(faults.c.id == fault), values)


def _split(
    connection: sa.Connection, fault_id: int, leaving: Mapping[int, object]
) -> tuple[_Part, _Part]:
    """The part of a fault that leaves, and the part that stays."""
    fault = connection.execute(sa.select(faults).where(faults.c.id == fault_id)).one()
    query = sa.select(site_images).join(sites).where(sites.c.fault_id == fault_id)
    moved, left = _Part(fault, [], fault.state), _Part(fault, [], fault.state)
    for row in connection.execute(query):
        (moved if row.site_id in leaving else left).seen.append(row)
    if fault.state == "regressed":
        # The regression goes with the code that came back.
        for one, other in ((moved, left), (left, moved)):
            if other.came_back(fault) and not one.came_back(fault):
                one.state = "resolved"
    return moved, left


def _merged(parts: list[_Part], tile_family: str) -> dict[str, Any]:
    tiles = {part.fault.tile_name for part in parts}
    return _state(parts) | {
        "created": min(part.fault.created for part in parts),
        "action": max(parts, key=lambda part: part.fault.last_seen).fault.action,
        "tile_name": tiles.pop() if len(tiles) == 1 else tile_family,
    }


def _state(parts: list[_Part]) -> dict[str, Any]:
    regressed, opened, resolved, ignored = (
        sorted((part for part in parts if part.state == state), key=lambda p: p.fault.raised)
        for state in ("regressed", "open", "resolved", "ignored")
    )
    if regressed:
        return regressed[-1].values((*_DECISION, *_ALERT, "state"))
    decision: dict[str, Any] = {}
    if closed := resolved or ignored:
        last = max(closed, key=lambda part: part.fault.resolved)
        images = {each for part in closed for each in triage.excused(part.fault._mapping)}
        decision = last.values((*_DECISION, *_ALERT)) | {"state": last.state}
        decision["excused_images"] = json.dumps(sorted(images)) if images else None
    if not opened:
        return decision
    for part in opened if resolved else ():
        is_later = min(row.first_seen for row in part.seen) > decision["resolved"]
        if is_later and any(triage.regresses(decision, r.image, r.last_seen) for r in part.seen):
            return decision | part.values(_ALERT) | {"state": "regressed", "announced": 0}
    return opened[0].values((*_DECISION, *_ALERT, "state"))


def _hand_over(
    connection: sa.Connection, target: int, splits: list[tuple[_Part, _Part]], parts: list[_Part]
) -> None:
    """Gives the target the history of its parts, and the links of those that cease to be."""
    kept = ("time", "kind", "actor", "text")
    known = {tuple(getattr(row, key) for key in kept) for row in triage.history(connection, target)}
    for _, left in splits:
        old = left.fault.id
        entries = [tuple(getattr(r, key) for key in kept) for r in triage.history(connection, old)]
        rows = [dict(zip(kept, each, strict=True)) for each in entries if each not in known]
        bulk.upsert(connection, fault_history, [row | {"fault_id": target} for row in rows])
        known.update(entries)
        if left.seen:
            _update(connection, old, {"state": left.state})
            continue
        aliases = fault_aliases.update().where(fault_aliases.c.fault_id == old)
        connection.execute(aliases, {"fault_id": target})
        connection.execute(fault_aliases.insert(), {"id": old, "fault_id": target})
    if len(parts) > 1:
        states = ", ".join(sorted({part.state for part in parts}))
        triage.record(connection, [target], "merged", text=f"{len(parts)} faults ({states})")
