# SPDX-License-Identifier: MIT
"""Moves each rollout on to its next stage, or halts it."""

from typing import NamedTuple

import sqlalchemy as sa

from . import audit, bulk, clock, notices, rollouts, schema, troubles, updates, wording
from .database import Database, Row
from .schema import devices
from .schema import updates as parts


class Outlook(NamedTuple):
    """How far a rollout's open stages have come."""

    # The devices that it is waiting for.
    awaited: int
    # Or else when the next stage is due.
    due: int
    # Why it cannot go on, if so.
    failure: str = ""


def outlook(connection: sa.Connection, rollout: Row) -> Outlook:
    c, is_online = parts.c, devices.c.silent_after >= clock.now()
    is_given_up = sa.exists().where(
        schema.troubles.c.update_id == c.id, schema.troubles.c.kind == "silent"
    )
    # A device that is switched off gets its update later. One that has begun has to be heard from.
    is_awaited = (is_online & c.state.in_(updates.UNFINISHED)) | (
        ~is_online & troubles.TOUCHED & ~is_given_up
    )
    is_current, number = c.stage == rollout.stage, sa.func.count()
    found = connection.execute(
        troubles.of_members(
            rollout,
            number.filter(is_awaited).label("awaited"),
            number.filter(c.state.in_(updates.UNFINISHED)).label("unfinished"),
            number.filter(c.state.in_(("updated", "rolled-back"))).label("tried"),
            sa.func.max(c.changed).filter(c.state == "updated").label("last"),
            number.filter(is_current & (c.state == "updated")).label("updated"),
            sa.func.min(c.message).filter(is_current & (c.state == "failed")).label("failure"),
        ).where(c.stage.between(1, rollout.stage))
    ).one()
    if not found.awaited and not found.updated and found.failure is not None:
        return Outlook(0, 0, f"No device of stage {rollout.stage} could update. {found.failure}")
    # Until some device has tried the image, a larger stage would be a leap in the dark.
    awaited = found.awaited or (0 if found.tried else found.unfinished)
    return Outlook(awaited, (found.last or 0) + rollout.watch)


def _alarm(connection: sa.Connection, rollout: Row) -> str:
    """Why the rollout has to halt, if too many of its devices are in trouble."""
    rows = connection.execute(troubles.listing(rollout).where(~schema.troubles.c.accepted)).all()
    if (number := len({row.update_id for row in rows})) <= rollout.tolerance:
        return ""
    others = f" In all, {wording.plural(number, 'device')} are in trouble." * (number > 1)
    return f"{rows[0].name} {rows[0].text}{others}"


def _step(db: Database, rollout: Row, hears_silence: bool) -> None:
    with db.read() as connection:
        # In this order, trouble that comes with a stage's last report is not overlooked.
        ahead = outlook(connection, rollout) if rollout.state == "running" else None
        found = troubles.discover(connection, rollout, hears_silence)
        alarm = _alarm(connection, rollout) if rollout.state != "halted" else ""
    is_due = ahead is not None and not ahead.awaited and ahead.due <= clock.now()
    if not (found or alarm or is_due):
        return
    with db.write_alone() as connection:
        if rollouts.get(connection, rollout.id).changed != rollout.changed:
            return  # An admin or another server was quicker.
        bulk.upsert(connection, schema.troubles, found)
        if rollout.state == "halted":
            return
        if reason := _alarm(connection, rollout) or (ahead.failure if ahead else ""):
            rollouts.set_values(connection, rollout, state="halted", reason=reason)
            action = f"halted rollout {rollout.id}, of {rollouts.title(rollout)}. {reason}"
            notices.announce(connection, "rollout", action, f"/rollouts/{rollout.id}")
        elif not is_due:
            return
        elif rollout.stage < rollout.stages:
            rollouts.set_values(connection, rollout, stage=rollout.stage + 1)
            action = f"opened stage {rollout.stage + 1} of rollout {rollout.id}"
        else:
            rollouts.set_values(connection, rollout, state="done")
            action = f"finished rollout {rollout.id}"
    audit.record(db, audit.DASHBOARD, action)


def supervise(db: Database, listening_since: int) -> None:
    query = rollouts.newest().where(schema.rollouts.c.state.in_(rollouts.LIVE))
    with db.read() as connection:
        live = connection.execute(query).all()
    for rollout in live:
        _step(db, rollout, notices.hears_silence(listening_since))
