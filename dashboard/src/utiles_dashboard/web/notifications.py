# SPDX-License-Identifier: MIT
"""The page on which an admin says where notifications go."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from .. import channels, notices
from ..errors import DashboardError
from .api import ID
from .context import connection, db, release
from .forms import done, field
from .security import admin_only

blueprint = Blueprint("notifications", __name__, url_prefix="/settings/notifications")


@blueprint.get("")
@admin_only
def page(problem: DashboardError | None = None) -> ResponseReturnValue:
    rows = [(row, channels.destination(row)) for row in channels.listing(connection())]
    html = render_template("notifications.html", rows=rows, kinds=notices.KINDS, problem=problem)
    return html, problem.status if problem else 200


@blueprint.post("")
def add() -> ResponseReturnValue:
    try:
        if field("type") == "mail":
            login = field("user"), request.form.get("password", "")
            target = channels.mail(field("server"), *login, field("sender"), field("recipients"))
        else:
            target = channels.webhook(field("url"))
        channels.add(db(), field("name"), target, request.form.getlist("kind"), request.url_root)
    except DashboardError as problem:
        return page(problem)
    return done(f"added the channel {field('name')[:64]}", url_for(".page"))


@blueprint.post(f"/<{ID}:channel_id>/test")
def send_test(channel_id: int) -> ResponseReturnValue:
    channel = channels.get(connection(), channel_id)
    release()
    try:
        channels.send_test(channel)
    except DashboardError as problem:
        return page(problem)
    return done(f"sent a test to {channel.name}", url_for(".page"))


@blueprint.post(f"/<{ID}:channel_id>/remove")
def remove(channel_id: int) -> ResponseReturnValue:
    channel = channels.get(connection(), channel_id)
    channels.remove(db(), channel_id)
    return done(f"removed the channel {channel.name}", url_for(".page"))
