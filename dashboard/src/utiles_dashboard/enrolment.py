# SPDX-License-Identifier: MIT
"""How a device joins the fleet, proves who it is, and leaves."""

import re
import secrets

import sqlalchemy as sa

from . import clock, credentials, events
from .database import Database, Row
from .errors import DashboardError, NotFoundError, RevokedError
from .protocol import Fields, clean
from .schema import device_metrics, device_policies, devices, site_devices, tokens
from .schema import faults as faults_table

# A device is silent once it has missed this many reports.
_MISSED_REPORTS = 3

_BY_SECRET = sa.select(devices.c.id, devices.c.uid, devices.c.name, devices.c.revoked).where(
    devices.c.secret_hash == sa.bindparam("hash")
)


def silent_after(now: int, interval_s: int) -> int:
    return now + (_MISSED_REPORTS * interval_s + 10) * clock.SECOND


def _find(connection: sa.Connection, secret: str) -> Row | None:
    device = connection.execute(_BY_SECRET, {"hash": credentials.digest(secret)}).first()
    if device and device.revoked:
        raise RevokedError
    return device


def authenticate(connection: sa.Connection, secret: str) -> Row:
    if device := _find(connection, secret):
        return device
    raise DashboardError("no device has this secret", "unauthorized", 401)


def enrol(db: Database, fields: Fields, interval_s: int) -> tuple[Row, bool]:
    """Returns the device, and whether it is new."""
    fields.require("token", "secret", "name")
    secret = fields.text("secret")
    if not re.fullmatch(r"[0-9a-f]{64}", secret):
        raise fields.error("secret", "expected 64 lower-case hex digits")
    uid, now = secrets.token_hex(6), clock.now()
    row = fields.texts("model", "serial") | {
        "uid": uid,
        "name": fields.text("name").strip() or uid,
        "secret_hash": credentials.digest(secret),
        "enrolled": now,
        "silent_after": silent_after(now, interval_s),
    }
    this_token = tokens.c.hash == credentials.digest(fields.text("token"))
    with db.write() as connection:
        # The lock comes first, so that a retry waits for the attempt that it repeats.
        token = connection.execute(sa.select(tokens).where(this_token).with_for_update()).first()
        if device := _find(connection, secret):
            return device, False
        status = credentials.token_status(token) if token else "unknown"
        if status != "valid":
            raise DashboardError(f"the enrolment token is {status}", "bad-token", 403)
        connection.execute(tokens.update().where(this_token).values(used=tokens.c.used + 1))
        connection.execute(devices.insert(), row)
        device = authenticate(connection, secret)
        events.add(connection, [events.row(device.id, now, "enrolled")])
    return device, True


def _lock(connection: sa.Connection, uid: str) -> Row:
    query = sa.select(devices).where(devices.c.uid == clean(uid)).with_for_update()
    if device := connection.execute(query).first():
        return device
    raise NotFoundError("device")


def rename(db: Database, uid: str, name: str) -> None:
    if not (name := clean(name.strip())):
        raise DashboardError("a device needs a name")
    with db.write() as connection:
        device = _lock(connection, uid)
        connection.execute(devices.update().where(devices.c.id == device.id), {"name": name})


def revoke(db: Database, uid: str, by: str) -> None:
    """The device keeps its history, and no longer counts as part of the fleet."""
    now = clock.now()
    with db.write() as connection:
        device = _lock(connection, uid)
        if device.revoked:
            return
        connection.execute(
            devices.update().where(devices.c.id == device.id),
            {"revoked": now, "thrashing": 0, "drift": 0},
        )
        for table in (device_policies, device_metrics):
            connection.execute(table.delete().where(table.c.device_id == device.id))
        events.add(connection, [events.row(device.id, now, "revoked", device.image, detail=by)])


def remove(db: Database, uid: str) -> None:
    """Forgets a revoked device. Its events are no longer shown, and go when they expire."""
    with db.write_alone() as connection:
        device = _lock(connection, uid)
        if not device.revoked:
            raise DashboardError("revoke the device before removing it", "not-revoked", 409)
        its_faults = sa.select(site_devices.c.fault_id).where(site_devices.c.device_id == device.id)
        connection.execute(
            faults_table.update()
            .where(faults_table.c.id.in_(its_faults))
            .values(devices=faults_table.c.devices - 1)
        )
        connection.execute(devices.delete().where(devices.c.id == device.id))
