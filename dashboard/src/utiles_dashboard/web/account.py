# SPDX-License-Identifier: MIT
"""Signing in and out, and changing one's password."""

import logging
import re

from flask import Blueprint, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from .. import credentials, names
from ..errors import DashboardError
from .context import connection, db
from .security import any_user, audit, identify, public

blueprint = Blueprint("account", __name__)
_log = logging.getLogger(__name__)


def _check(name: str, password: str) -> bool:
    address = request.remote_addr or ""
    if not (right := credentials.check_password(db(), name, password, address)):
        _log.warning("wrong name or password from %r", address)
    return right


def _sign_in(name: str) -> None:
    session.clear()
    session.permanent = True
    session["id"] = credentials.start_session(db(), name)


def _onwards() -> ResponseReturnValue:
    target = request.args.get("next", "")
    is_local = re.fullmatch(r"/(?!/)[^\\\x00-\x20]*", target)
    return redirect(target if is_local else url_for("pages.overview"))


def _form(problem: str = "", status: int = 200) -> ResponseReturnValue:
    has_users = bool(credentials.list_users(connection()))
    return render_template("login.html", problem=problem, has_users=has_users), status


@blueprint.route("/login", methods=["GET", "POST"])
@public
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return _form()
    name = request.form.get("name", "").strip()
    if not _check(name, request.form.get("password", "")):
        return _form("The name or the password is wrong.", 403)
    _sign_in(name)
    g.principal = identify()
    audit("signed in")
    return _onwards()


def stale_form() -> ResponseReturnValue:
    """Signing in changes the CSRF token, and so outdates the form in any other tab."""
    user = identify()
    if user and names.fold(user.name) == names.fold(request.form.get("name", "").strip()):
        return _onwards()
    return _form("This page was out of date. Type your password again.", 400)


@blueprint.post("/logout")
@any_user
def logout() -> ResponseReturnValue:
    credentials.end_session(db(), session["id"])
    session.clear()
    return redirect(url_for(".login"))


@blueprint.route("/account", methods=["GET", "POST"])
@any_user
def password() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("account.html")
    name, new = g.principal.name, request.form.get("new", "")
    try:
        if new != request.form.get("again"):
            raise DashboardError("the two new passwords differ")
        if not _check(name, request.form.get("current", "")):
            raise DashboardError("the current password is wrong")
        credentials.set_password(db(), name, new)
    except DashboardError as error:
        return render_template("account.html", problem=error), error.status
    audit("changed their password")
    _sign_in(name)
    flash("Your password is changed, and you are signed out everywhere else.")
    return redirect(url_for(".password"))
