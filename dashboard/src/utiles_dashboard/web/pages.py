# SPDX-License-Identifier: MIT
"""The pages that show the fleet."""

from dataclasses import replace

from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import (
    drift,
    enrolment,
    events,
    faults,
    fleet,
    images,
    labels,
    listing,
    policies,
    reflash,
    rollouts,
    series,
    state,
    triage,
    updates,
)
from ..architectures import has_domains
from ..names import fold
from .api import ID
from .context import connection
from .times import zone

_TIMELINE = 25
_NAMED_DEVICES = 6
_COMPARED_IMAGES = 4

blueprint = Blueprint("pages", __name__)


def _range(default: str = "1h") -> series.Range:
    return replace(series.parse_range(request.args.get("range") or default), zone=zone())


@blueprint.get("/api/pulse")
def pulse() -> ResponseReturnValue:
    """Changes when there is a new event. Open pages ask four times a second."""
    return {"event": events.latest_id(connection())}


@blueprint.get("/")
def overview() -> ResponseReturnValue:
    scope = labels.scope(request.args)
    filters = {key: request.args.get(key, "") for key in ("group", "tag")}
    latest = listing.page(connection(), faults.matching(filters), {}, 6)
    ids = [row.id for row in latest.rows]
    return render_template(
        "overview.html",
        counts=fleet.counts(connection(), scope),
        states=faults.by_state(connection(), scope),
        images=fleet.images(connection(), scope),
        has_domains=any(map(has_domains, fleet.architectures(connection(), scope))),
        sums=series.of_fleet(connection(), _range(), scope),
        latest=latest,
        halted=rollouts.halted(connection()),
        trends=series.trends(connection(), ids) if scope is None else None,
        known=labels.known(connection()),
        is_scoped=scope is not None,
    )


@blueprint.get("/faults")
def fault_list() -> ResponseReturnValue:
    page = listing.page(connection(), faults.matching(request.args), request.args, 25)
    uid, is_narrowed = request.args.get("device"), any(map(request.args.get, faults.NARROWING))
    return render_template(
        "faults.html",
        page=page,
        # They are kept only for the whole fleet.
        trends=None if is_narrowed else series.trends(connection(), [r.id for r in page.rows]),
        has_any=page.rows or any(faults.by_state(connection()).values()),
        images=list(images.populations(connection())),
        known=labels.known(connection()),
        on_device=fleet.get(connection(), uid) if uid else None,
    )


@blueprint.get("/images")
def image_comparison() -> ResponseReturnValue:
    filters = {key: request.args.get(key, "") for key in ("q", "state", "group", "tag")}
    query = faults.matching(filters | {"sort": "devices"})
    page = listing.page(connection(), query, request.args, 25)
    found = images.compare(connection(), [row.id for row in page.rows], labels.scope(filters))
    names = list(found.populations)
    newest = names.index(image) if (image := request.args.get("image")) in names else 0
    return render_template(
        "images.html",
        page=page,
        comparison=found,
        shown=names[newest : newest + _COMPARED_IMAGES],
        known=labels.known(connection()),
    )


@blueprint.get(f"/faults/<{ID}:fault_id>")
def fault(fault_id: int) -> ResponseReturnValue:
    found = faults.get(connection(), fault_id)
    if found.id != fault_id:
        return redirect(url_for(".fault", fault_id=found.id))
    before = request.args.get("before")
    seen_on, populations = (
        faults.by_image(connection(), [fault_id]),
        images.populations(connection()),
    )
    return render_template(
        "fault.html",
        fault=found,
        sums=series.of_fault(connection(), _range("24h"), fault_id),
        images=seen_on,
        populations=populations,
        resolved_in=images.resolved_in(found, (row.image for row in seen_on), populations),
        history=triage.history(connection(), fault_id),
        locations=faults.locations(connection(), fault_id, 5),
        devices=fleet.first(connection(), fleet.affected_by(fault_id), 8),
        events=events.newest(connection(), _TIMELINE + 1, fault=fault_id, before=before),
        shown=_TIMELINE,
    )


@blueprint.get("/devices")
def device_list() -> ResponseReturnValue:
    fault_id = listing.number(request.args, "fault")
    page = listing.page(connection(), fleet.matching(connection(), request.args), request.args)
    return render_template(
        "devices.html",
        page=page,
        particulars=fleet.particulars(connection(), page.rows, request.args.get("status", "")),
        is_empty=not page.rows and fleet.is_empty(connection()),
        images=list(images.populations(connection())),
        known=labels.known(connection()),
        architectures=list(fleet.architectures(connection())),
        with_fault=faults.get(connection(), fault_id) if fault_id else None,
    )


@blueprint.get("/devices/<uid>")
def device(uid: str) -> ResponseReturnValue:
    found = fleet.get(connection(), uid)
    latest = state.load(connection(), found.id)
    in_force = policies.in_force(latest) if latest else []
    # Comparing with the whole fleet is worth its cost only if there is a difference to show.
    unusual = drift.unusual(connection(), found, in_force) if found.drift else []
    before = request.args.get("before")
    is_admin = g.principal.role == "admin"
    return render_template(
        "device.html",
        earlier=reflash.earlier(connection(), found) if is_admin else None,
        open_token=enrolment.open_token(connection(), found) if is_admin else None,
        exposures=policies.exposed(latest, in_force) if latest else [],
        device=found,
        update=updates.latest(connection(), found.id),
        has_domains=has_domains(found.arch),
        state=latest,
        in_force=in_force,
        unusual=unusual,
        sums=series.of_device(connection(), _range(), found.id),
        events=events.newest(connection(), _TIMELINE + 1, device=found.id, before=before),
        shown=_TIMELINE,
    )


@blueprint.get("/policies")
def policy_list() -> ResponseReturnValue:
    show = listing.choice(request.args, "show", ("audit", "drift"))
    words, scope = listing.words(request.args), labels.scope(request.args)
    everything = drift.survey(connection(), scope=scope)
    wanted = [
        program
        for program in everything
        if all(fold(word) in fold(program.path) for word in words)
        and (show != "audit" or program.in_mode("audit"))
        and (show != "drift" or program.differing)
    ]
    page = listing.slice_of(wanted, request.args, 20)
    examples = {
        (program.path, variant.digest): fleet.first(
            connection(),
            drift.has_variant(program.path, variant) & labels.within(scope),
            _NAMED_DEVICES,
        )
        for program in page.rows
        for variant in program.shown
        if variant.devices <= _NAMED_DEVICES
    }
    return render_template(
        "policies.html",
        page=page,
        has_any=everything or scope is not None,
        examples=examples,
        known=labels.known(connection()),
    )
