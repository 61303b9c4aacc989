# SPDX-License-Identifier: MIT
"""The pages that show the fleet."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import events, faults, fleet, listing, policies, series, state
from .api import ID
from .context import connection

_TIMELINE = 25
_NAMED_DEVICES = 6

blueprint = Blueprint("pages", __name__)


def _range(default: str = "1h") -> series.Range:
    return series.parse_range(request.args.get("range") or default)


@blueprint.get("/api/pulse")
def pulse() -> ResponseReturnValue:
    """Changes when there is a new event. Open pages ask four times a second."""
    return {"event": events.latest_id(connection())}


@blueprint.get("/")
def overview() -> ResponseReturnValue:
    latest = listing.page(connection(), faults.matching({}), {}, 6)
    return render_template(
        "overview.html",
        counts=fleet.counts(connection()),
        states=faults.by_state(connection()),
        images=fleet.images(connection()),
        sums=series.of_fleet(connection(), _range()),
        latest=latest,
        trends=series.trends(connection(), [row.id for row in latest.rows]),
    )


@blueprint.get("/faults")
def fault_list() -> ResponseReturnValue:
    page = listing.page(connection(), faults.matching(request.args), request.args, 25)
    uid = request.args.get("device")
    return render_template(
        "faults.html",
        page=page,
        trends=series.trends(connection(), [row.id for row in page.rows]),
        states=faults.by_state(connection()),
        images=fleet.images(connection()),
        on_device=fleet.get(connection(), uid) if uid else None,
    )


@blueprint.get(f"/faults/<{ID}:fault_id>")
def fault(fault_id: int) -> ResponseReturnValue:
    found = faults.get(connection(), fault_id)
    if found.id != fault_id:
        return redirect(url_for(".fault", fault_id=found.id))
    affected = {"fault": str(fault_id), "status": "all"}
    before = request.args.get("before")
    return render_template(
        "fault.html",
        fault=found,
        sums=series.of_fault(connection(), _range("24h"), fault_id),
        images=faults.images(connection(), fault_id),
        locations=faults.locations(connection(), fault_id, 5),
        devices=connection().execute(fleet.matching(connection(), affected).limit(8)).all(),
        events=events.newest(connection(), _TIMELINE + 1, fault=fault_id, before=before),
        shown=_TIMELINE,
    )


@blueprint.get("/devices")
def device_list() -> ResponseReturnValue:
    fault_id = listing.number(request.args, "fault")
    return render_template(
        "devices.html",
        page=listing.page(connection(), fleet.matching(connection(), request.args), request.args),
        is_empty=fleet.is_empty(connection()),
        images=fleet.images(connection()),
        with_fault=faults.get(connection(), fault_id) if fault_id else None,
    )


@blueprint.get("/devices/<uid>")
def device(uid: str) -> ResponseReturnValue:
    found = fleet.get(connection(), uid)
    latest = state.load(connection(), found.id)
    in_force = policies.in_force(latest) if latest else []
    # Comparing with the whole fleet is worth its cost only if there is a difference to show.
    unusual = policies.unusual(connection(), found, in_force) if found.drift else []
    before = request.args.get("before")
    return render_template(
        "device.html",
        device=found,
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
    words = listing.text(request.args, "q").lower().split()
    everything = policies.survey(connection())
    wanted = [
        program
        for program in everything
        if all(word in program.path.lower() for word in words)
        and (show != "audit" or program.in_mode("audit"))
        and (show != "drift" or program.differing)
    ]
    page = listing.slice_of(wanted, request.args, 20)
    examples = {
        (program.path, variant.digest): fleet.examples(
            connection(), policies.has_variant(program.path, variant), _NAMED_DEVICES
        )
        for program in page.rows
        for variant in program.variants[: policies.VARIANTS_SHOWN]
        if variant.devices <= _NAMED_DEVICES
    }
    return render_template("policies.html", page=page, everything=everything, examples=examples)
