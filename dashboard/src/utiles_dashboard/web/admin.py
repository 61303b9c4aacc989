# SPDX-License-Identifier: MIT
"""The settings: enrolment, users, keys, debug files and the audit log."""

from typing import Any

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import audit, clock, credentials, labels, listing, reflash, refusals, symbols
from ..database import Writer
from ..errors import DashboardError
from . import once
from .api import ID
from .context import connection, db
from .forms import done, field
from .security import admin_only

_TOKENS = 25
_REFUSALS = 25

blueprint = Blueprint("admin", __name__, url_prefix="/settings")


def _page(**shown_once: Any) -> str:
    return render_template(
        "settings.html",
        tokens=listing.slice_of(credentials.list_tokens(connection()), request.args, _TOKENS),
        users=credentials.list_users(connection()),
        keys=credentials.list_keys(connection()),
        debug_files=symbols.listing(connection()),
        known=labels.known(connection()),
        **shown_once,
    )


def _done(action: str) -> ResponseReturnValue:
    return done(action, url_for(".settings"))


@blueprint.get("")
@admin_only
def settings() -> ResponseReturnValue:
    return _page()


@blueprint.get("/enrolments")
@admin_only
def enrolments() -> ResponseReturnValue:
    return render_template(
        "enrolments.html",
        page=listing.page(connection(), refusals.newest(), request.args, _REFUSALS),
        reflashed=reflash.candidates(connection(), 100),
    )


@blueprint.get("/audit")
@admin_only
def audit_log() -> ResponseReturnValue:
    page = listing.page(connection(), audit.matching(request.args), request.args)
    return render_template("audit.html", page=page)


@blueprint.post("/tokens")
def create_token() -> ResponseReturnValue:
    lifetime = listing.number(request.form, "hours", 24) * clock.HOUR
    terms = (lifetime, listing.number(request.form, "uses") or None, field("note"), field("group"))

    def store(writer: Writer, token: str) -> None:
        credentials.store_token(writer, credentials.token_row(token, *terms, [field("tags")]))

    token = once.make(credentials.generate_token, store, "created an enrolment token")
    return _page(new_token=token)


@blueprint.post(f"/tokens/<{ID}:token_id>/revoke")
def revoke_token(token_id: int) -> ResponseReturnValue:
    credentials.revoke_token(db(), token_id)
    return _done(f"revoked token {token_id}")


@blueprint.post("/keys")
def create_key() -> ResponseReturnValue:
    name, role = field("name"), field("role")
    key = once.make(
        credentials.generate_key,
        lambda writer, key: credentials.create_key(writer, name, role, key),
        f"created the {role} key {name}",
    )
    return _page(new_secret=(f"The API key {name}", key))


@blueprint.post("/keys/<name>/revoke")
def revoke_key(name: str) -> ResponseReturnValue:
    credentials.revoke_key(db(), name)
    return _done(f"revoked the key {name}")


@blueprint.post("/users")
def add_user() -> ResponseReturnValue:
    name, role = field("name"), field("role")
    password = once.make(
        credentials.generate_password,
        lambda writer, password: credentials.add_user(writer, name, role, password),
        f"added the {role} {name}",
    )
    return _page(new_secret=(f"The password of {name}", password))


def _not_oneself(name: str) -> None:
    if name == g.principal.name:
        raise DashboardError("you cannot do this to yourself; ask another admin")


@blueprint.post("/users/<name>/password")
def reset_password(name: str) -> ResponseReturnValue:
    _not_oneself(name)
    password = once.make(
        credentials.generate_password,
        lambda writer, password: credentials.set_password(writer, name, password),
        f"reset the password of {name}",
    )
    return _page(new_secret=(f"The new password of {name}", password))


@blueprint.post("/users/<name>/role")
def change_role(name: str) -> ResponseReturnValue:
    _not_oneself(name)
    credentials.set_role(db(), name, field("role"))
    return _done(f"gave {name} the {field('role')} role")


@blueprint.post("/users/<name>/remove")
def remove_user(name: str) -> ResponseReturnValue:
    _not_oneself(name)
    credentials.remove_user(db(), name)
    return _done(f"removed the user {name}")
