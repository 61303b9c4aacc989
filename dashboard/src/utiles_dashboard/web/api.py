# SPDX-License-Identifier: MIT
"""The API for operators and their scripts. docs/api.md describes it."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Any

from flask import Blueprint, Response, g, jsonify, request
from flask.typing import ResponseReturnValue

from .. import (
    clock,
    credentials,
    elf,
    enrolment,
    events,
    faults,
    fleet,
    listing,
    policies,
    series,
    state,
    symbols,
)
from ..database import Query, Row
from ..protocol import Fields
from .context import connection, db, release, services
from .security import admin_only, audit

ID = "int(max=999999999999999)"

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")


def _cell(value: object) -> object:
    # A spreadsheet would run these as a formula.
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _list(
    name: str, query: Query, export: Callable[[Row], dict[str, Any]], columns: Sequence[str]
) -> ResponseReturnValue:
    form = listing.choice(request.args, "export", ("csv", "json"))
    if not form:
        page = listing.page(connection(), query, request.args, 100)
        return {name: [export(row) for row in page.rows], "total": page.total, "page": page.number}
    items = [export(row) for row in connection().execute(query)]
    if form == "json":
        response = jsonify({name: items, "total": len(items)})
    else:
        text = io.StringIO()
        csv.writer(text).writerows([columns, *(map(_cell, item.values()) for item in items)])
        response = Response(text.getvalue(), mimetype="text/csv")
    response.headers["Content-Disposition"] = f"attachment; filename={name}.{form}"
    return response


def _range() -> series.Range:
    return series.parse_range(request.args.get("range") or "24h")


def _series(found: series.Series) -> dict[str, Any]:
    start = clock.iso(found.starts.start)
    return {"start": start, "step_s": found.period.width // clock.SECOND, **found.values}


@blueprint.get("/fleet")
def get_fleet() -> ResponseReturnValue:
    return {
        "devices": fleet.counts(connection()),
        "faults": faults.by_state(connection()),
        "images": [row._asdict() for row in fleet.images(connection())],
        "series": _series(series.of_fleet(connection(), _range())),
    }


@blueprint.get("/faults")
def list_faults() -> ResponseReturnValue:
    return _list("faults", faults.matching(request.args), faults.export, faults.EXPORTED)


@blueprint.get(f"/faults/<{ID}:fault_id>")
def get_fault(fault_id: int) -> ResponseReturnValue:
    fault = faults.get(connection(), fault_id)
    images = [
        {"image": row.image, "count": row.violations}
        | {"first_seen": clock.iso(row.first_seen), "last_seen": clock.iso(row.last_seen)}
        for row in faults.images(connection(), fault.id)
    ]
    sites = [
        {"count": count, "frames": [frame._asdict() for frame in frames]}
        for count, frames in faults.locations(connection(), fault.id, 100)
    ]
    over_time = _series(series.of_fault(connection(), _range(), fault.id))
    return faults.export(fault) | {"images": images, "sites": sites, "series": over_time}


@blueprint.patch(f"/faults/<{ID}:fault_id>")
def change_fault(fault_id: int) -> ResponseReturnValue:
    fields = Fields.parse(request.get_data())
    fault = faults.set_state(
        db(), fault_id, fields.text("state"), g.principal.name, next_image=fields.flag("next_image")
    )
    audit(f"set fault {fault.id} to {fault.state}")
    return faults.export(fault)


@blueprint.get("/devices")
def list_devices() -> ResponseReturnValue:
    query = fleet.matching(connection(), request.args)
    return _list("devices", query, fleet.export, fleet.EXPORTED)


@blueprint.get("/devices/<uid>")
def get_device(uid: str) -> ResponseReturnValue:
    device = fleet.get(connection(), uid)
    return fleet.export(device) | {
        "state": state.load(connection(), device.id),
        "series": _series(series.of_device(connection(), _range(), device.id)),
    }


@blueprint.post("/devices/<uid>/revoke")
def revoke_device(uid: str) -> ResponseReturnValue:
    enrolment.revoke(db(), uid, g.principal.name)
    audit(f"revoked device {uid}")
    return fleet.export(fleet.get(connection(), uid))


@blueprint.get("/events")
def list_events() -> ResponseReturnValue:
    limit = listing.number(request.args, "limit", 100, 1000)
    uid, fault = request.args.get("device"), listing.number(request.args, "fault")
    rows = events.newest(
        connection(),
        limit,
        device=fleet.get(connection(), uid).id if uid else None,
        fault=faults.get(connection(), fault).id if fault else None,
        before=request.args.get("before"),
    )
    following = events.cursor(rows[-1]) if len(rows) == limit else None
    return {"events": [events.export(row) for row in rows], "next": following}


@blueprint.get("/policies")
def list_policies() -> ResponseReturnValue:
    return {"policies": [policies.export(program) for program in policies.survey(connection())]}


@blueprint.post("/tokens")
def create_token() -> ResponseReturnValue:
    fields = Fields.parse(request.get_data())
    lifetime = (fields.optional_integer("expires_s", 1) or 86400) * clock.SECOND
    uses = fields.optional_integer("uses")
    token = credentials.create_token(db(), lifetime, uses, fields.text("note"))
    audit("created an enrolment token")
    return {"token": token, "expires": clock.iso(clock.now() + lifetime)}, 201


@blueprint.get("/symbols")
@admin_only
def list_symbols() -> ResponseReturnValue:
    return {"symbols": symbols.listing(connection())}


@blueprint.post("/symbols")
def upload_symbols() -> ResponseReturnValue:
    request.max_content_length = elf.MAX_SIZE
    release()
    build_id, stored = services().symbols.add(request.stream, request.args.get("name", ""))
    return {"build_id": build_id, "stored": stored}, 201 if stored else 200
