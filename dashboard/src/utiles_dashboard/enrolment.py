# SPDX-License-Identifier: MIT
"""How a device joins the fleet, proves who it is, and leaves."""

import re
import secrets

import sqlalchemy as sa

from . import bulk, clock, credentials, events, names, recount, schema, updates
from .database import Database, Row
from .errors import DashboardError, NotFoundError, RefusedError
from .protocol import Fields, clean
from .schema import device_metrics, device_policies, devices, tokens

# A device is silent once it has missed this many reports.
_MISSED_REPORTS = 3


def silent_after(now: int, interval_s: int) -> int:
    return now + (_MISSED_REPORTS * interval_s + 10) * clock.SECOND


def _find(connection: sa.Connection, secret: str) -> Row | None:
    key = {"secret_hash": credentials.digest(secret)}
    found = bulk.fetch(connection, devices, [key], "id", "uid", "name", "serial", "revoked")
    device = found[0] if found else None
    if device and device.revoked:
        who = {"name": device.name, "serial": device.serial, "device": device.uid}
        raise RefusedError("this device has been revoked", "revoked", 401, **who)
    return device


def authenticate(connection: sa.Connection, secret: str) -> Row:
    if device := _find(connection, secret):
        return device
    cause = "a report from a device that was removed, or that belongs to another dashboard"
    raise RefusedError("no device has this secret", "unauthorized", 401, cause)


def names_a_board(serial: str) -> bool:
    """Emulators and some clones of a board all have zeros."""
    return bool(serial.strip("0"))


def _admit(connection: sa.Connection, token: Row | None, name: str, serial: str) -> Row:
    """Returns the token if it lets this board in."""
    status = credentials.token_status(token) if token else "unknown"
    problem = f"the enrolment token is {status}"
    if token and status == "valid":
        c = devices.c
        # An earlier release did not note the token, which may then be any older one.
        used_it = (c.token_id == token.id) | (c.token_id.is_(None) & (c.revoked > token.created))
        is_barred = sa.exists().where(c.serial == serial, c.revoked.is_not(None), used_it)
        if not (names_a_board(serial) and connection.scalar(sa.select(is_barred))):
            return token
        problem = "this board has been revoked, so it needs a new enrolment token"
    cause = f"{problem} (token {token.id})" if token else problem
    raise RefusedError(problem, "bad-token", 403, cause, name=name, serial=serial)


def enrol(db: Database, fields: Fields, interval_s: int) -> tuple[Row, bool]:
    """Returns the device, and whether it is new."""
    fields.require("token", "secret", "name")
    secret = fields.text("secret")
    if not re.fullmatch(r"[0-9a-f]{64}", secret):
        raise fields.error("secret", "expected 64 lower-case hex digits")
    uid, now = secrets.token_hex(6), clock.now()
    name, board = fields.text("name").strip() or uid, fields.texts("model", "serial")
    row = {
        "uid": uid,
        "name": name,
        "sort_key": names.sort_key(name),
        "secret_hash": credentials.digest(secret),
        "enrolled": now,
        "silent_after": silent_after(now, interval_s),
    }
    this_token = tokens.c.hash == credentials.digest(fields.text("token"))
    with db.write() as connection:
        # The lock comes first, so that a retry waits for the attempt that it repeats.
        token = connection.execute(sa.select(tokens).where(this_token).with_for_update()).first()
        if device := _find(connection, secret):
            if board["serial"] not in ("", device.serial):
                # Its card has been moved to another board.
                connection.execute(devices.update().where(devices.c.id == device.id), board)
            return device, False
        token = _admit(connection, token, fields.text("name"), board["serial"])
        connection.execute(tokens.update().where(this_token).values(used=tokens.c.used + 1))
        given = {"token_id": token.id, "group_name": token.group_name, "tags": token.tags}
        connection.execute(devices.insert(), row | board | given)
        device = authenticate(connection, secret)
        events.add(connection, [events.row(device.id, now, "enrolled")])
    return device, True


def lock(connection: sa.Connection, uid: str) -> Row:
    query = sa.select(devices).where(devices.c.uid == clean(uid)).with_for_update()
    if device := connection.execute(query).first():
        return device
    raise NotFoundError("device")


def rename(db: Database, uid: str, name: str) -> None:
    if not (name := clean(name.strip())):
        raise DashboardError("a device needs a name")
    named = {"name": name, "sort_key": names.sort_key(name)}
    with db.write() as connection:
        device = lock(connection, uid)
        connection.execute(devices.update().where(devices.c.id == device.id), named)


def revoke(db: Database, *uids: str, by: str) -> None:
    """The devices keep their history, and no longer count as part of the fleet."""
    now = clock.now()
    with db.write_alone() as connection:
        for uid in uids:
            if (device := lock(connection, uid)).revoked:
                continue
            connection.execute(
                devices.update().where(devices.c.id == device.id),
                {"revoked": now, "thrashing": 0, "drift": 0},
            )
            for table in (device_policies, device_metrics):
                connection.execute(table.delete().where(table.c.device_id == device.id))
            part = schema.updates.c
            unfinished = part.device_id == device.id, part.state.in_(updates.UNFINISHED)
            updates.skip(connection, "It was revoked.", *unfinished)
            events.add(connection, [events.row(device.id, now, "revoked", device.image, detail=by)])


def remove(db: Database, *uids: str) -> None:
    """Forgets revoked devices, and takes their violations out of every total.

    Their events are no longer shown, and go when they expire.
    """
    with db.write_alone() as connection:
        faults: set[int] = set()
        for uid in uids:
            if not (device := lock(connection, uid)).revoked:
                raise DashboardError("revoke the device before removing it", "not-revoked", 409)
            faults |= recount.forget(connection, device.id)
            connection.execute(devices.delete().where(devices.c.id == device.id))
        recount.faults(connection, faults)
        recount.images(connection)


def open_token(connection: sa.Connection, device: Row) -> Row | None:
    """The token with which a device enrolled, if others can still use it."""
    if device.token_id is None:
        return None
    token = connection.execute(sa.select(tokens).where(tokens.c.id == device.token_id)).first()
    return token if token and credentials.token_status(token) == "valid" else None
