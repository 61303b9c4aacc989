# SPDX-License-Identifier: MIT
"""The page that makes a device's provisioning file."""

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from .. import clock, listing, provisioning
from ..errors import DashboardError
from ..provisioning import Choices
from .admin import device_url
from .context import db, services
from .security import admin_only, audit

blueprint = Blueprint("provision", __name__)


def _page(choices: Choices, problem: DashboardError | None = None) -> str:
    return render_template(
        "provision.html",
        choices=choices,
        keys="" if provisioning.holds_private_key(choices.ssh_keys) else choices.ssh_keys,
        problem=problem and str(problem),
        is_loopback=provisioning.is_loopback(device_url()),
        has_authority=bool(provisioning.authorities(services().settings)),
    )


@blueprint.get("/provision")
@admin_only
def form() -> ResponseReturnValue:
    return _page(Choices(device_url()))


@blueprint.post("/provision")
def download() -> ResponseReturnValue:
    fields = request.form
    choices = Choices(
        url=fields.get("url", "").strip(),
        hostname=fields.get("hostname", "").strip(),
        ssh_keys=fields.get("ssh_keys", ""),
        # Spaces count in these two.
        wifi_name=fields.get("wifi_name", ""),
        wifi_passphrase=fields.get("wifi_passphrase", ""),
        wifi_open="wifi_open" in fields,
        wifi_country=fields.get("wifi_country", "").strip(),
    )
    try:
        lifetime = listing.number(fields, "hours", 7 * 24) * clock.HOUR
        uses = listing.number(fields, "uses", 1)
        file = provisioning.create(db(), services().settings, choices, lifetime, uses)
    except DashboardError as problem:
        return _page(choices, problem), problem.status
    audit("created a provisioning file")
    # As text/plain, some browsers would add ".txt".
    response = Response(file, mimetype="application/octet-stream")
    response.headers.set("Content-Disposition", "attachment", filename=provisioning.FILE_NAME)
    return response
