# SPDX-License-Identifier: MIT
"""The API for operators and their scripts. docs/api.md describes it."""

import csv
import io
from collections.abc import Callable, Sequence
from typing import Any

from flask import Blueprint, Response, g, jsonify, request
from flask.typing import ResponseReturnValue

from .. import audit as audit_log
from .. import (
    bundles,
    clock,
    credentials,
    drift,
    elf,
    enrolment,
    events,
    faults,
    fleet,
    images,
    labels,
    listing,
    reflash,
    refusals,
    rollouts,
    series,
    state,
    symbols,
    triage,
    troubles,
    updates,
)
from ..database import Query, Row
from ..protocol import Fields
from .context import connection, db, release, services
from .security import admin_only, audit

ID = "int(max=999999999999999)"

blueprint = Blueprint("api", __name__, url_prefix="/api/v1")


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(" ".join(v.values()) if isinstance(v, dict) else v for v in value)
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
    scope = labels.scope(request.args)
    return {
        "devices": fleet.counts(connection(), scope),
        "faults": faults.by_state(connection(), scope),
        "images": [row._asdict() for row in fleet.images(connection(), scope)],
        "architectures": fleet.architectures(connection(), scope),
        "series": _series(series.of_fleet(connection(), _range(), scope)),
        **labels.known(connection())._asdict(),
    }


@blueprint.get("/faults")
def list_faults() -> ResponseReturnValue:
    return _list("faults", faults.matching(request.args), faults.export, faults.EXPORTED)


@blueprint.get(f"/faults/<{ID}:fault_id>")
def get_fault(fault_id: int) -> ResponseReturnValue:
    fault = faults.get(connection(), fault_id)
    populations = images.populations(connection())
    by_image = [
        {"image": row.image, "count": row._mapping["count"]}
        | {"first_seen": clock.iso(row.first_seen), "last_seen": clock.iso(row.last_seen)}
        | {"devices": row.devices, "of_devices": populations.get(row.image)}
        for row in faults.by_image(connection(), [fault.id])
    ]
    history = [
        {"time": clock.iso(row.time), "kind": row.kind, "by": row.actor, "text": row.text}
        for row in triage.history(connection(), fault.id)
    ]
    sites = [
        {"count": count, "frames": [frame._asdict() for frame in frames]}
        for count, frames in faults.locations(connection(), fault.id, 100)
    ]
    over_time = _series(series.of_fault(connection(), _range(), fault.id))
    more = {"images": by_image, "sites": sites, "series": over_time, "history": history}
    fixed = images.resolved_in(fault, (str(each["image"]) for each in by_image), populations)
    return faults.export(fault) | more | {"resolved_in": fixed}


def _decide(ids: list[int], fields: Fields) -> list[int]:
    decision = fields.text("state")
    if decision == "resolved" and fields.flag("next_image"):
        decision = "next-image"
    elif not decision and fields.has("note"):
        decision = "note"
    changed = triage.decide(db(), ids, decision, g.principal.name, fields.prose("note"))
    audit(triage.describe(decision, changed))
    return changed


@blueprint.patch(f"/faults/<{ID}:fault_id>")
def change_fault(fault_id: int) -> ResponseReturnValue:
    _decide([fault_id], Fields.parse(request.get_data()))
    return faults.export(faults.get(connection(), fault_id))


@blueprint.patch("/faults")
def change_faults() -> ResponseReturnValue:
    fields = Fields.parse(request.get_data())
    fields.require("ids")
    return {"changed": _decide(fields.items("ids", int), fields)}


@blueprint.patch("/devices")
def label_devices() -> ResponseReturnValue:
    fields = Fields.parse(request.get_data())
    fields.require("ids")
    uids, group = fields.items("ids", str), fields.text("group") if fields.has("group") else None
    add, remove = (labels.parse_tags(*fields.items(key, str)) for key in ("tag", "untag"))
    audit(labels.change(db(), uids, group, add, remove))
    return {"changed": sorted(set(uids))}


@blueprint.get("/devices")
def list_devices() -> ResponseReturnValue:
    query = fleet.matching(connection(), request.args)
    return _list("devices", query, fleet.export, fleet.EXPORTED)


@blueprint.get("/devices/<uid>")
def get_device(uid: str) -> ResponseReturnValue:
    device = fleet.get(connection(), uid)
    update = updates.latest(connection(), device.id)
    return fleet.export(device) | {
        "update": update
        and {"rollout": update.rollout_id, "version": update.version, **updates.export(update)},
        "state": state.load(connection(), device.id),
        "series": _series(series.of_device(connection(), _range(), device.id)),
    }


@blueprint.post("/devices/<uid>/revoke")
def revoke_device(uid: str) -> ResponseReturnValue:
    enrolment.revoke(db(), uid, by=g.principal.name)
    audit(f"revoked device {uid}")
    return fleet.export(fleet.get(connection(), uid))


@blueprint.post("/devices/<uid>/rejoin")
def rejoin_device(uid: str) -> ResponseReturnValue:
    old = reflash.join(db(), uid, g.principal.name).uid
    audit(f"joined device {uid} to device {old}")
    return fleet.export(fleet.get(connection(), old))


def _log(name: str, query: Query, columns: Sequence[str], *times: str) -> ResponseReturnValue:
    def export(row: Row) -> dict[str, Any]:
        values = row._mapping
        return {key: clock.iso(values[key]) if key in times else values[key] for key in columns}

    return _list(name, query, export, columns)


@blueprint.get("/refusals")
@admin_only
def list_refusals() -> ResponseReturnValue:
    times = ("first_seen", "last_seen")
    columns = ("cause", "name", "serial", "address", "device", "count", *times)
    return _log("refusals", refusals.newest(), columns, *times)


@blueprint.get("/audit")
@admin_only
def list_audit() -> ResponseReturnValue:
    columns = ("time", "actor", "address", "action")
    return _log("audit", audit_log.matching(request.args), columns, "time")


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
        scope=labels.scope(request.args),
    )
    following = events.cursor(rows[-1]) if len(rows) == limit else None
    return {"events": [events.export(row) for row in rows], "next": following}


@blueprint.get("/policies")
def list_policies() -> ResponseReturnValue:
    programs = drift.survey(connection(), scope=labels.scope(request.args))
    return {"policies": [drift.export(program) for program in programs]}


@blueprint.post("/tokens")
def create_token() -> ResponseReturnValue:
    fields = Fields.parse(request.get_data())
    lifetime = (fields.optional_integer("expires_s", 1) or 86400) * clock.SECOND
    uses = fields.optional_integer("uses")
    given = fields.text("group"), fields.items("tags", str)
    token = credentials.create_token(db(), lifetime, uses, fields.text("note"), *given)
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
    name = listing.text(request.args, "name")
    build_id, stored = services().symbols.add(request.stream, name)
    if stored:
        audit(f"uploaded the debug file {name or 'with no name'}, of build {build_id}")
    return {"build_id": build_id, "stored": stored}, 201 if stored else 200


@blueprint.get("/bundles")
def list_bundles() -> ResponseReturnValue:
    return {"bundles": [bundles.export(row) for row in bundles.listing(connection())]}


@blueprint.post("/bundles")
def upload_bundle() -> ResponseReturnValue:
    request.max_content_length = bundles.MAX_SIZE
    release()
    bundle, stored = services().bundles.add(request.stream)
    if stored:
        audit(f"uploaded the bundle {bundles.title(bundle)}")
    return bundle | {"stored": stored}, 201 if stored else 200


@blueprint.delete(f"/bundles/<{ID}:bundle_id>")
def remove_bundle(bundle_id: int) -> ResponseReturnValue:
    release()
    audit(services().bundles.remove(bundle_id))
    return {"removed": bundle_id}


@blueprint.get("/rollouts")
def list_rollouts() -> ResponseReturnValue:
    page = listing.page(connection(), rollouts.newest(), request.args, 100)
    found = [rollouts.export(connection(), row) for row in page.rows]
    return {"rollouts": found, "total": page.total, "page": page.number}


@blueprint.post("/rollouts")
def start_rollout() -> ResponseReturnValue:
    rollout_id, action = rollouts.start(
        db(), rollouts.parse_plan(Fields.parse(request.get_data())), g.principal.name
    )
    audit(action)
    return get_rollout(rollout_id), 201


@blueprint.get(f"/rollouts/<{ID}:rollout_id>")
def get_rollout(rollout_id: int) -> dict[str, Any]:
    rollout = rollouts.get(connection(), rollout_id)
    rows = connection().execute(troubles.listing(rollout).limit(1000)).all()
    return rollouts.export(connection(), rollout) | {"troubles": [*map(troubles.export, rows)]}


@blueprint.patch(f"/rollouts/<{ID}:rollout_id>")
def steer_rollout(rollout_id: int) -> ResponseReturnValue:
    audit(rollouts.steer(db(), rollout_id, Fields.parse(request.get_data()).text("action")))
    return get_rollout(rollout_id)


@blueprint.get(f"/rollouts/<{ID}:rollout_id>/devices")
def list_rollout_devices(rollout_id: int) -> ResponseReturnValue:
    query = rollouts.members(rollouts.get(connection(), rollout_id).id, request.args)
    return _list("devices", query, rollouts.export_member, rollouts.MEMBER_EXPORTED)
