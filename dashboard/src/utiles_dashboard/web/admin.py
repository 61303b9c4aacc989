# SPDX-License-Identifier: MIT
"""The forms that change something, and the settings page."""

import urllib.parse
from typing import Any

from flask import Blueprint, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import clock, credentials, enrolment, faults, listing, symbols
from ..errors import DashboardError
from .api import ID
from .context import connection, db, services
from .security import admin_only, audit

blueprint = Blueprint("admin", __name__)


@blueprint.app_template_global()
def device_url() -> str:
    settings = services().settings
    if settings.device_url:
        return settings.device_url
    if settings.device_port is None:
        return request.url_root.rstrip("/")
    host = urllib.parse.urlsplit(request.url_root).hostname or ""
    return f"https://{f'[{host}]' if ':' in host else host}:{settings.device_port}"


def _page(**shown_once: Any) -> str:
    return render_template(
        "settings.html",
        tokens=credentials.list_tokens(connection()),
        users=credentials.list_users(connection()),
        keys=credentials.list_keys(connection()),
        debug_files=symbols.listing(connection()),
        **shown_once,
    )


def _done(action: str, url: str | None = None) -> ResponseReturnValue:
    audit(action)
    flash(f"{action[0].upper()}{action[1:]}.")
    return redirect(url or url_for(".settings"))


def _field(name: str) -> str:
    return request.form.get(name, "").strip()


@blueprint.get("/settings")
@admin_only
def settings() -> ResponseReturnValue:
    return _page()


@blueprint.post("/settings/tokens")
def create_token() -> ResponseReturnValue:
    hours = listing.number(request.form, "hours", 24)
    uses = listing.number(request.form, "uses") or None
    token = credentials.create_token(db(), hours * clock.HOUR, uses, _field("note"))
    audit("created an enrolment token")
    return _page(new_token=token)


@blueprint.post(f"/settings/tokens/<{ID}:token_id>/revoke")
def revoke_token(token_id: int) -> ResponseReturnValue:
    credentials.revoke_token(db(), token_id)
    return _done(f"revoked token {token_id}")


@blueprint.post("/settings/keys")
def create_key() -> ResponseReturnValue:
    key = credentials.create_key(db(), _field("name"), _field("role"))
    audit(f"created the {_field('role')} key {_field('name')}")
    return _page(new_secret=(f"The API key {_field('name')}", key))


@blueprint.post("/settings/keys/<name>/revoke")
def revoke_key(name: str) -> ResponseReturnValue:
    credentials.revoke_key(db(), name)
    return _done(f"revoked the key {name}")


@blueprint.post("/settings/users")
def add_user() -> ResponseReturnValue:
    password = credentials.generate_password()
    credentials.add_user(db(), _field("name"), _field("role"), password)
    audit(f"added the {_field('role')} {_field('name')}")
    return _page(new_secret=(f"The password of {_field('name')}", password))


@blueprint.post("/settings/users/<name>/remove")
def remove_user(name: str) -> ResponseReturnValue:
    if name == g.principal.name:
        raise DashboardError("you cannot remove yourself; ask another admin")
    credentials.remove_user(db(), name)
    return _done(f"removed the user {name}")


@blueprint.post(f"/faults/<{ID}:fault_id>/state")
def change_fault(fault_id: int) -> ResponseReturnValue:
    next_image = _field("state") == "next-image"
    state = "resolved" if next_image else _field("state")
    fault = faults.set_state(db(), fault_id, state, g.principal.name, next_image=next_image)
    verb = "resolved" if state == "resolved" else "reopened"
    return _done(f"{verb} fault {fault.id}", url_for("pages.fault", fault_id=fault.id))


@blueprint.post("/devices/<uid>/rename")
def rename_device(uid: str) -> ResponseReturnValue:
    enrolment.rename(db(), uid, _field("name"))
    return _done(f"renamed device {uid}", url_for("pages.device", uid=uid))


@blueprint.post("/devices/<uid>/revoke")
def revoke_device(uid: str) -> ResponseReturnValue:
    enrolment.revoke(db(), uid, g.principal.name)
    return _done(f"revoked device {uid}", url_for("pages.device", uid=uid))


@blueprint.post("/devices/<uid>/remove")
def remove_device(uid: str) -> ResponseReturnValue:
    enrolment.remove(db(), uid)
    return _done(f"removed device {uid}", url_for("pages.device_list"))
