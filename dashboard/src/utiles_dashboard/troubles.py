# SPDX-License-Identifier: MIT
"""Finds what has gone wrong on the devices of a rollout since their updates."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import clock, fleet, notices, policies, updates, wording
from .database import Query, Row, total
from .protocol import clean
from .schema import devices, faults, sightings, site_images, sites, troubles
from .schema import updates as parts

TOUCHED = parts.c.state.in_((*updates.BEGUN, "updated"))


class Trouble(NamedTuple):
    update_id: int
    kind: str
    subject: str
    # What follows the device's name in a sentence.
    text: str


def of_members(rollout: Row, *columns: Any) -> Query:
    query = sa.select(*columns).select_from(parts.join(devices))
    return query.where(parts.c.rollout_id == rollout.id, fleet.ACTIVE)


def _old_faults(rollout: Row) -> Query:
    """The ids of those that the images have shown which the rollout replaces."""
    earlier = parts.alias()
    images = sa.select(earlier.c.from_image).where(earlier.c.rollout_id == rollout.id)
    query = sa.select(sites.c.fault_id).join_from(sites, site_images)
    return query.where(site_images.c.image.in_(images.where(earlier.c.from_image != "")))


def inherited(connection: sa.Connection, rollout: Row, limit: int) -> list[Row]:
    """The old images' faults. `still` counts the devices on which the new image has shown each."""
    still = (
        sa.select(total(site_images.c.devices))
        .join_from(sites, site_images)
        .where(sites.c.fault_id == faults.c.id, site_images.c.image == rollout.version)
    )
    query = sa.select(faults, still.scalar_subquery().label("still")).where(
        faults.c.id.in_(_old_faults(rollout)), faults.c.state != "ignored"
    )
    return list(connection.execute(query.order_by(faults.c.devices.desc(), "id").limit(limit)))


def _rollbacks(connection: sa.Connection, rollout: Row) -> Iterator[Trouble]:
    query = of_members(rollout, parts.c.id, parts.c.message)
    for row in connection.execute(query.where(parts.c.state == "rolled-back")):
        yield Trouble(row.id, "rolled-back", "", f"rolled back. {row.message}".strip())


def _silences(connection: sa.Connection, rollout: Row) -> Iterator[Trouble]:
    is_silent = devices.c.silent_after < clock.now() - notices.SILENCE
    query = of_members(rollout, parts.c.id, parts.c.state).where(TOUCHED, is_silent)
    for row in connection.execute(query):
        when = "after" if row.state == "updated" else "during"
        yield Trouble(row.id, "silent", "", f"fell silent {when} its update.")


def _exposures(connection: sa.Connection, rollout: Row) -> Iterator[Trouble]:
    alike = parts.c.protected, devices.c.policy_digest, devices.c.unprotected
    query = of_members(rollout, parts.c.id, parts.c.device_id, *alike)
    query = query.where(TOUCHED, devices.c.image == rollout.version)
    # Most devices have the same policies, so one answers for many.
    lost: dict[tuple[str, ...], list[str]] = {}
    for update, device, *rest in connection.execute(query).all():
        if (key := tuple(rest)) not in lost:
            before, now = json.loads(key[0]), policies.protected(connection, device)
            lost[key] = [p for p in before | now if before.get(p, True) and not now.get(p)]
        for program in lost[key]:
            yield Trouble(update, "unprotected", program, f"does not protect {program}.")


def _new_faults(connection: sa.Connection, rollout: Row) -> Iterator[Trouble]:
    on_new_image = sa.select(sites.c.fault_id).join_from(sites, site_images)
    query = sa.select(faults).where(
        faults.c.state != "ignored",
        faults.c.id.in_(on_new_image.where(site_images.c.image == rollout.version)),
        faults.c.id.not_in(_old_faults(rollout)),
    )
    c = sightings.c
    for fault in connection.execute(query).all():
        text = f"showed a new fault: {wording.title(fault)}."
        seen = sa.select(c.device_id).where(c.fault_id == fault.id, c.image == rollout.version)
        shown_by = of_members(rollout, parts.c.id).where(parts.c.from_image != "")
        for update in connection.scalars(shown_by.where(parts.c.device_id.in_(seen))):
            yield Trouble(update, "fault", str(fault.id), text)


def listing(rollout: Row) -> Query:
    """Those that are not accepted come first, and then the earliest."""
    query = sa.select(troubles, devices.c.uid, devices.c.name)
    query = query.select_from(troubles.join(parts).join(devices))
    order = troubles.c.accepted, troubles.c.time, troubles.c.update_id
    return query.where(parts.c.rollout_id == rollout.id).order_by(*order)


def discover(connection: sa.Connection, rollout: Row, hears_silence: bool) -> list[dict[str, Any]]:
    """Rows for those not stored yet. A fault or a program is accepted once for all devices."""
    stored = connection.execute(listing(rollout)).all()
    known = {(row.update_id, row.kind, row.subject) for row in stored}
    accepted = {(row.kind, row.subject) for row in stored if row.accepted and row.subject}
    finders = [_rollbacks, _exposures, _new_faults] + [_silences] * hears_silence
    return [
        each._asdict()
        | {"text": clean(each.text, 700), "time": clock.now(), "accepted": each[1:3] in accepted}
        for find in finders
        for each in find(connection, rollout)
        if each[:3] not in known
    ]


def export(row: Row) -> dict[str, Any]:
    return {
        "device": row.uid,
        "device_name": row.name,
        "kind": row.kind,
        "fault": int(row.subject) if row.kind == "fault" else None,
        "program": row.subject if row.kind == "unprotected" else None,
        "message": f"{row.name} {row.text}",
        "time": clock.iso(row.time),
        "accepted": row.accepted,
    }
