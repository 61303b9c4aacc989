# SPDX-License-Identifier: MIT
"""The forms that change faults and devices, one at a time or in bulk."""

from flask import Blueprint, g, request, url_for
from flask.typing import ResponseReturnValue

from .. import enrolment, faults, fleet, labels, listing, reflash, triage, wording
from ..database import Query
from ..errors import DashboardError
from .api import ID
from .context import connection, db
from .formats import with_query
from .forms import done, field

blueprint = Blueprint("changes", __name__)


def _chosen(matches: Query, column: str) -> list[str]:
    """The rows that were ticked, or all that match the list's filters."""
    chosen = request.form.getlist("id")
    if field("everything"):
        chosen = [str(getattr(row, column)) for row in connection().execute(matches)]
    if not chosen:
        raise DashboardError("nothing is selected; go back and tick at least one row")
    return list(dict.fromkeys(chosen))


def _decide(ids: list[int]) -> tuple[list[int], str]:
    changed = triage.decide(db(), ids, field("state"), g.principal.name, field("note"))
    return changed, triage.describe(field("state"), changed)


@blueprint.post(f"/faults/<{ID}:fault_id>/state")
def change_fault(fault_id: int) -> ResponseReturnValue:
    (changed,), action = _decide([fault_id])
    return done(action, url_for("pages.fault", fault_id=changed))


@blueprint.post("/faults")
def change_faults() -> ResponseReturnValue:
    chosen = _chosen(faults.matching(request.args), "id")
    _, action = _decide([listing.number({"id": each}, "id") for each in chosen])
    return done(action, with_query(url_for("pages.fault_list")))


@blueprint.post("/devices")
def change_devices() -> ResponseReturnValue:
    uids = _chosen(fleet.matching(connection(), request.args), "uid")
    options = ("group", "tag", "untag", "revoke", "remove")
    what, value = listing.choice(request.form, "do", options, "tag"), field("value")
    if what == "revoke":
        enrolment.revoke(db(), *uids, by=g.principal.name)
        action = f"revoked {wording.listed('device', uids)}"
    elif what == "remove":
        enrolment.remove(db(), *uids)
        action = f"removed {wording.listed('device', uids)}"
    elif what == "group":
        action = labels.change(db(), uids, value)
    elif tags := labels.parse_tags(value):
        action = labels.change(db(), uids, None, *((tags, ()) if what == "tag" else ((), tags)))
    else:
        raise DashboardError("no tag is given; go back and type one")
    return done(action, with_query(url_for("pages.device_list")))


@blueprint.post("/devices/<uid>/rename")
def rename_device(uid: str) -> ResponseReturnValue:
    enrolment.rename(db(), uid, field("name"))
    return done(f"renamed device {uid} to {field('name')[:255]}", url_for("pages.device", uid=uid))


@blueprint.post("/devices/<uid>/labels")
def label_device(uid: str) -> ResponseReturnValue:
    action = labels.change(db(), [uid], field("group"), labels.parse_tags(field("tags")), None)
    return done(action, url_for("pages.device", uid=uid))


@blueprint.post("/devices/<uid>/rejoin")
def rejoin_device(uid: str) -> ResponseReturnValue:
    old = reflash.join(db(), uid, g.principal.name).uid
    return done(f"joined device {uid} to device {old}", url_for("pages.device", uid=old))


@blueprint.post("/devices/<uid>/revoke")
def revoke_device(uid: str) -> ResponseReturnValue:
    enrolment.revoke(db(), uid, by=g.principal.name)
    return done(f"revoked device {uid}", url_for("pages.device", uid=uid))


@blueprint.post("/devices/<uid>/remove")
def remove_device(uid: str) -> ResponseReturnValue:
    enrolment.remove(db(), uid)
    return done(f"removed device {uid}", url_for("pages.device_list"))
