# SPDX-License-Identifier: MIT
"""Who may make a request, and the headers of every answer. A view is private unless marked."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from flask import Flask, Request, Response, current_app, g, redirect, request, session, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue

from .. import audit as audit_log
from .. import credentials
from ..errors import DashboardError
from .context import connection, db, services

View = TypeVar("View", bound=Callable[..., Any])

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_READING = ("GET", "HEAD", "OPTIONS")


def _needs(role: str | None) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.role = role  # type: ignore[attr-defined]
        return view

    return mark


# Without a mark, reading takes a viewer and changing takes an admin.
public = _needs(None)
any_user = _needs("viewer")
admin_only = _needs("admin")


def is_for_programs() -> bool:
    return request.path.startswith(("/api/", "/prometheus/", "/metrics", "/healthz"))


def bearer() -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def refuse(error: DashboardError) -> NoReturn:
    """Only refusals count against an address: good devices may share it with a bad one."""
    services().refusal_limit.hit(request.remote_addr)
    raise error


def audit(action: str) -> None:
    audit_log.record(db(), g.principal.name, action, request.remote_addr or "")


def identify() -> credentials.Principal | None:
    if is_for_programs():
        if key := bearer():
            return credentials.key_holder(connection(), key)
        if request.method not in _READING:
            return None
    return credentials.session_user(connection(), session["id"]) if "id" in session else None


def _authorise() -> ResponseReturnValue | None:
    if request.endpoint in (None, "static"):
        return None
    view = current_app.view_functions[request.endpoint]
    role = getattr(view, "role", "viewer" if request.method in _READING else "admin")
    if role is None:
        return None
    if (principal := identify()) is None:
        if is_for_programs():
            refuse(DashboardError("this needs a valid API key", "unauthorized", 401))
        here = request.full_path.rstrip("?") if request.method == "GET" else "/"
        return redirect(url_for("account.login", next=None if here == "/" else here))
    g.principal = principal
    # Prometheus asks once for every device, however many there are.
    if request.endpoint != "prometheus.device_metrics":
        services().user_limit.hit(principal.name)
    if role == "admin" and principal.role != "admin":
        raise DashboardError("this needs the admin role", "forbidden", 403)
    return None


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    settings = services().settings
    # A browser lets nobody accept a self-signed certificate on a host that has sent this.
    if settings.https and not settings.self_signed:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


class _Sessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        # Devices send no cookie, and are spared the setting up of its verification.
        return super().open_session(app, request) if request.cookies else self.session_class()


def install(app: Flask) -> None:
    app.session_interface = _Sessions()
    app.before_request(_authorise)
    app.after_request(_add_headers)
