# SPDX-License-Identifier: MIT
"""Starts and steers rollouts, which bring a version of the image to a group in stages."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import bulk, clock, fleet, labels, listing, updates
from .database import Database, Query, Row
from .errors import DashboardError, NotFoundError
from .protocol import Fields
from .schema import bundles, devices, rollouts, troubles
from .schema import updates as parts

LIVE = ("running", "paused", "halted")
STATES = (*LIVE, "stopped", "done")
MAX_STAGES = 20
MAX_WATCH_S = 30 * 86400

# Each with its past tense, the states that allow it, and the state that follows.
ACTIONS = {
    "pause": ("paused", ("running",), "paused"),
    "resume": ("resumed", ("paused", "halted"), "running"),
    "advance": ("opened the next stage of", LIVE, "running"),
    "stop": ("stopped", (*LIVE, "done"), "stopped"),
}


class Plan(NamedTuple):
    version: str
    group: str = ""
    # The share of the devices, in percent, that have had the offer by the end of each stage.
    stages: Sequence[int] = (5, 25, 100)
    watch_s: int = 1800
    tolerance: int = 0


def parse_plan(fields: Fields) -> Plan:
    fields.require("version")
    given: dict[str, Any] = {
        "stages": fields.items("stages", int) or None,
        "watch_s": fields.optional_integer("watch_s", 0, MAX_WATCH_S),
        "tolerance": fields.optional_integer("tolerance"),
    }
    chosen = {key: value for key, value in given.items() if value is not None}
    return Plan(fields.text("version"), fields.text("group"), **chosen)


def parse_stages(text: str) -> list[int]:
    words = re.findall(r"[^\s,;%]+", text)
    if not all(re.fullmatch(r"[0-9]{1,3}", word) for word in words):
        raise DashboardError("stages: expected whole percentages, such as 5, 25, 100")
    return [int(word) for word in words]


def _stage_of_each(shares: Sequence[int], number: int) -> list[int]:
    """Stages that would have no device are left out, and the last takes all that remain."""
    if list(shares) != sorted({n for n in shares if 0 < n <= 100}) or len(shares) > MAX_STAGES:
        raise DashboardError(f"stages: expected up to {MAX_STAGES} rising percentages, up to 100")
    ends = sorted({-(-number * share // 100) for share in (*shares, 100)})
    return [1 + sum(index >= end for end in ends) for index in range(number)]


def _refuse_overlap(connection: sa.Connection, members: Query) -> None:
    query = (
        sa.select(rollouts.c.id)
        .join_from(rollouts, parts)
        .where(rollouts.c.state.in_(LIVE), parts.c.stage > 0, parts.c.device_id.in_(members))
    )
    if other := connection.scalar(query.limit(1)):
        message = f"rollout {other} has some of these devices; stop it, or wait until it is done"
        raise DashboardError(message, "conflict", 409)


def _cast(connection: sa.Connection, plan: Plan, members: Query) -> list[dict[str, Any]]:
    """Each device's part. Those that are online go first, in a random order."""
    of_version = sa.select(bundles).where(bundles.c.version == plan.version)
    if not (digests := {row.compatible: row.digest for row in connection.execute(of_version)}):
        raise DashboardError(f"version: no bundle has the version {plan.version!r}")
    query = members.add_columns(*devices.c["image", "compatible", "silent_after"])
    if not (rows := list(connection.execute(query))):
        raise DashboardError(f"group: there is no device in {plan.group or 'the fleet'}")
    now = clock.now()
    rows.sort(key=lambda row: (row.silent_after < now, random.random()))
    cast = []
    for row in rows:
        digest = digests.get(row.compatible, "")
        reason = updates.obstacle(row.image, row.compatible, plan.version, bool(digest))
        part = {"device_id": row.id, "stage": 0, "changed": now, "digest": digest}
        cast.append(part | {"state": "skipped" if reason else "waiting", "message": reason})
    if not (taking := [part for part in cast if part["state"] == "waiting"]):
        reasons = " ".join(sorted({part["message"] for part in cast})[:5])
        raise DashboardError(f"no device can take {plan.version}. {reasons}", "conflict", 409)
    for part, stage in zip(taking, _stage_of_each(plan.stages, len(taking)), strict=True):
        part["stage"] = stage
    return cast


def start(db: Database, plan: Plan, by: str) -> tuple[int, str]:
    """Returns the new rollout's id, and what was done in words."""
    group, now = labels.parse_group(plan.group), clock.now()
    members = sa.select(devices.c.id)
    members = members.where(fleet.ACTIVE, labels.within(labels.scope({"group": group})))
    with db.write_alone() as connection:
        _refuse_overlap(connection, members)
        cast = _cast(connection, plan, members)
        row = {"version": plan.version, "group_name": group, "state": "running", "reason": ""}
        numbers = {"stage": 1, "stages": max(part["stage"] for part in cast)}
        numbers |= {"watch": plan.watch_s * clock.SECOND, "tolerance": plan.tolerance}
        origin = {"created_by": by, "created": now, "changed": now}
        insert = rollouts.insert().values(row | numbers | origin).returning(rollouts.c.id)
        new: int = connection.execute(insert).scalar_one()
        for batch in bulk.batches(part["device_id"] for part in cast if part["stage"]):
            stragglers = parts.c.device_id.in_(batch), parts.c.state == "waiting"
            updates.skip(connection, f"Rollout {new} took over.", *stragglers)
        bulk.upsert(connection, parts, [part | {"rollout_id": new} for part in cast])
    return new, f"started rollout {new}, of {plan.version} to {group or 'the whole fleet'}"


def set_values(connection: sa.Connection, rollout: Row, **values: object) -> bool:
    """Returns False, and changes nothing, if the rollout has changed since it was read."""
    same = (rollouts.c.id == rollout.id) & (rollouts.c.changed == rollout.changed)
    values["changed"] = max(clock.now(), rollout.changed + 1)
    return bool(connection.execute(rollouts.update().where(same), values).rowcount)


def possible(rollout: Row) -> list[str]:
    allowed = [name for name, (_, states, _) in ACTIONS.items() if rollout.state in states]
    return [name for name in allowed if name != "advance" or rollout.stage < rollout.stages]


def steer(db: Database, rollout_id: int, action: str) -> str:
    """Returns what it did, in words."""
    if action not in ACTIONS:
        raise DashboardError(f"action: expected one of {', '.join(ACTIONS)}")
    past, _, state = ACTIONS[action]
    its = parts.c.rollout_id == rollout_id
    with db.write_alone() as connection:
        rollout = get(connection, rollout_id)
        if action not in possible(rollout):
            where = f"{rollout.state}, in stage {rollout.stage} of {rollout.stages}"
            raise DashboardError(f"cannot {action} a rollout that is {where}", "conflict", 409)
        set_values(connection, rollout, state=state, stage=rollout.stage + (action == "advance"))
        if action == "stop":
            updates.skip(connection, updates.STOPPED, its, parts.c.state == "waiting")
        elif rollout.state == "halted":
            seen = troubles.c.update_id.in_(sa.select(parts.c.id).where(its))
            connection.execute(troubles.update().where(seen), {"accepted": True})
        if action == "resume":
            again = {"state": "waiting", "percent": 0, "cause": "", "message": "", "ticket": None}
            connection.execute(parts.update().where(its, parts.c.state == "failed"), again)
    return f"{past} rollout {rollout_id}"


def release_bundle(connection: sa.Connection, digest: str) -> None:
    """For a bundle that is being removed."""
    uses_it = (parts.c.digest == digest) & (parts.c.stage > 0)
    query = sa.select(rollouts.c.id).join_from(rollouts, parts).where(uses_it)
    if user := connection.scalar(query.where(rollouts.c.state.in_(LIVE)).limit(1)):
        raise DashboardError(f"rollout {user} needs this bundle; stop it first", "conflict", 409)
    updates.skip(connection, "The bundle was removed.", uses_it, parts.c.state == "waiting")


def get(connection: sa.Connection, rollout_id: int) -> Row:
    if row := connection.execute(sa.select(rollouts).where(rollouts.c.id == rollout_id)).first():
        return row
    raise NotFoundError("rollout")


def newest() -> Query:
    return sa.select(rollouts).order_by(rollouts.c.id.desc())


def halted(connection: sa.Connection) -> list[Row]:
    return list(connection.execute(newest().where(rollouts.c.state == "halted")))


def by_state(connection: sa.Connection) -> dict[str, int]:
    query = sa.select(rollouts.c.state, sa.func.count()).group_by(rollouts.c.state)
    return dict.fromkeys(STATES, 0) | {row[0]: row[1] for row in connection.execute(query)}


class Counts:
    """A rollout's devices, by stage and state."""

    def __init__(self, connection: sa.Connection, rollout_id: int) -> None:
        c = parts.c
        query = sa.select(c.stage, c.state, sa.func.count()).where(c.rollout_id == rollout_id)
        self.stages: dict[int, dict[str, int]] = defaultdict(
            lambda: dict.fromkeys(updates.STATES, 0)
        )
        self.states = dict.fromkeys(updates.STATES, 0)
        for stage, state, number in connection.execute(query.group_by(c.stage, c.state)):
            self.stages[stage][state] = number
            self.states[state] += number
        self.taking = sum(self.states.values()) - self.states["skipped"]


def members(rollout_id: int, filters: listing.Filters) -> Query:
    """Those that went wrong come first, and then those that are busy."""
    order = ("rolled-back", "failed", *updates.BEGUN, "offered", "updated", "waiting", "skipped")
    shown = devices.c["uid", "name", "image", "revoked", "silent_after", "last_seen"]
    query = sa.select(parts, *shown).join_from(parts, devices)
    query = query.where(parts.c.rollout_id == rollout_id)
    query = query.where(listing.search(filters, devices.c.name, devices.c.uid, parts.c.message))
    if state := listing.choice(filters, "state", updates.STATES):
        query = query.where(parts.c.state == state)
    rank = sa.case({name: n for n, name in enumerate(order)}, value=parts.c.state)
    return query.order_by(rank, parts.c.stage, devices.c.sort_key, devices.c.id)


MEMBER_EXPORTED = (
    *("id", "name", "status", "image", "state", "percent", "cause", "message", "stage"),
    *("from_image", "changed"),
)


def export_member(row: Row) -> dict[str, Any]:
    device = {"id": row.uid, "name": row.name, "status": fleet.status(row), "image": row.image}
    return device | updates.export(row)


def title(rollout: Row) -> str:
    return f"{rollout.version} to {rollout.group_name or 'the whole fleet'}"


def export(connection: sa.Connection, rollout: Row) -> dict[str, Any]:
    counts = Counts(connection, rollout.id)
    return {
        **{key: getattr(rollout, key) for key in ("id", "version", "state", "stage", "tolerance")},
        "group": rollout.group_name,
        "reason": rollout.reason if rollout.state == "halted" else "",
        "watch_s": rollout.watch // clock.SECOND,
        "devices": counts.states,
        "stages": [counts.stages[number] for number in range(1, rollout.stages + 1)],
        "created_by": rollout.created_by,
        "created": clock.iso(rollout.created),
        "changed": clock.iso(rollout.changed),
    }
