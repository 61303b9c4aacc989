# SPDX-License-Identifier: MIT
"""The Flask application."""

import importlib.metadata
import os
import secrets
import tempfile

from flask import Flask, Response, jsonify
from flask_wtf.csrf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix

from .. import clock, credentials
from ..settings import Settings
from . import (
    account,
    admin,
    api,
    context,
    device_api,
    failures,
    formats,
    pages,
    prometheus,
    provision,
    security,
)


def secret_key(settings: Settings) -> str:
    """Signs cookies. It is made on first use."""
    path = settings.data / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=settings.data, delete=False) as file:
            file.write(secrets.token_hex(32))
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, path)
    return path.read_text()


@security.public
def _health() -> Response:
    context.connection().exec_driver_sql("SELECT 1")
    return jsonify(status="ok")


def create_app(settings: Settings, *, devices_only: bool = False) -> Flask:
    app = Flask("utiles_dashboard", static_folder=None if devices_only else "static")
    context.install(app, settings)
    app.config.update(
        SECRET_KEY=secret_key(settings),
        MAX_CONTENT_LENGTH=64 << 10,
        SESSION_COOKIE_NAME="__Host-utiles" if settings.https else "utiles",
        SESSION_COOKIE_SECURE=settings.https,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=credentials.SESSION_LIFETIME // clock.SECOND,
        # A page that updates itself stays open for days. The token ends with the session.
        WTF_CSRF_TIME_LIMIT=None,
        VERSION=importlib.metadata.version("utiles-dashboard"),
        DEVICES_ONLY=devices_only,
    )
    app.json.sort_keys = False  # type: ignore[attr-defined]
    if settings.behind_proxy:
        app.wsgi_app = ProxyFix(app.wsgi_app, x_for=1, x_proto=1)  # type: ignore[method-assign]
    security.install(app)
    failures.install(app)
    app.add_url_rule("/healthz", view_func=_health)
    app.register_blueprint(device_api.blueprint)
    if devices_only:
        return app

    formats.install(app)
    for module in (account, admin, api, pages, prometheus, provision):
        app.register_blueprint(module.blueprint)
    csrf = CSRFProtect(app)
    # These accept no cookie for a change.
    csrf.exempt(api.blueprint)
    csrf.exempt(device_api.blueprint)
    return app
