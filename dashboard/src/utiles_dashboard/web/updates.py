# SPDX-License-Identifier: MIT
"""The pages of bundles and rollouts, and their forms."""

import re

from flask import Blueprint, g, make_response, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import bundles, labels, listing, rollouts, stages, troubles, updates
from ..errors import DashboardError
from ..protocol import clean
from .api import ID
from .context import connection, db, release, services
from .forms import done, field

_ROLLOUTS = 10
_TROUBLES = 10
_FAULTS = 10

blueprint = Blueprint("updates", __name__)


def _page(problem: str = "") -> str:
    found = listing.page(connection(), rollouts.newest(), request.args, _ROLLOUTS)
    return render_template(
        "updates.html",
        page=found,
        counts={row.id: rollouts.Counts(connection(), row.id) for row in found.rows},
        bundles=bundles.listing(connection()),
        known=labels.known(connection()),
        usual=rollouts.Plan(""),
        problem=problem,
    )


@blueprint.get("/updates")
def page() -> ResponseReturnValue:
    return _page()


def _count(name: str, what: str, most: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", field(name)) or int(field(name)) > most:
        raise DashboardError(f"{what} must be a whole number from 0 to {most:,}")
    return int(field(name))


@blueprint.post("/rollouts")
def start() -> ResponseReturnValue:
    try:
        plan = rollouts.Plan(
            clean(field("version")),
            field("group"),
            rollouts.parse_stages(field("stages")),
            60 * _count("watch", "the minutes to watch", rollouts.MAX_WATCH_S // 60),
            _count("tolerance", "the devices allowed in trouble", 1_000_000),
        )
        rollout_id, action = rollouts.start(db(), plan, g.principal.name)
    except DashboardError as error:
        return make_response(_page(str(error)), error.status)
    return done(action, url_for(".rollout", rollout_id=rollout_id))


@blueprint.get(f"/rollouts/<{ID}:rollout_id>")
def rollout(rollout_id: int) -> ResponseReturnValue:
    found = rollouts.get(connection(), rollout_id)
    return render_template(
        "rollout.html",
        rollout=found,
        counts=rollouts.Counts(connection(), found.id),
        outlook=stages.outlook(connection(), found) if found.state == "running" else None,
        actions=rollouts.possible(found),
        troubles=listing.page(connection(), troubles.listing(found), {}, _TROUBLES),
        old_faults=troubles.inherited(connection(), found, _FAULTS),
        page=listing.page(connection(), rollouts.members(found.id, request.args), request.args),
        states=updates.STATES,
    )


@blueprint.post(f"/rollouts/<{ID}:rollout_id>")
def steer(rollout_id: int) -> ResponseReturnValue:
    action = rollouts.steer(db(), rollout_id, field("action"))
    return done(action, url_for(".rollout", rollout_id=rollout_id))


@blueprint.post(f"/bundles/<{ID}:bundle_id>/remove")
def remove_bundle(bundle_id: int) -> ResponseReturnValue:
    release()
    return done(services().bundles.remove(bundle_id), url_for(".page"))
