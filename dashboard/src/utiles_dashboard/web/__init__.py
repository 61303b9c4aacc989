# SPDX-License-Identifier: MIT
"""The Flask application."""

import importlib.metadata
import secrets

import sqlalchemy as sa
from flask import Flask
from flask_wtf.csrf import CSRFProtect
from werkzeug.middleware.proxy_fix import ProxyFix

from .. import bulk, clock, credentials
from ..database import Database
from ..schema import shared
from ..settings import Settings
from . import (
    account,
    admin,
    api,
    changes,
    context,
    device_api,
    failures,
    formats,
    notifications,
    pages,
    prometheus,
    provision,
    security,
    updates,
)

_FOR_PEOPLE = (account, admin, api, changes, notifications, pages, prometheus, provision, updates)


def _secret_key(db: Database) -> str:
    """Signs cookies. The first server of a database makes it."""
    query = sa.select(shared.c.value).where(shared.c.name == "cookie-key")
    with db.read() as connection:
        if key := connection.scalar(query):
            return str(key)
    with db.write() as connection:
        bulk.upsert(connection, shared, [{"name": "cookie-key", "value": secrets.token_hex(32)}])
        return str(connection.scalar(query))


@security.public
def _health() -> dict[str, str]:
    context.services().health.check()
    return {"status": "ok"}


def create_app(settings: Settings, *, devices_only: bool = False) -> Flask:
    app = Flask("utiles_dashboard", static_folder=None if devices_only else "static")
    services = context.install(app, settings)
    app.config.update(
        SECRET_KEY=_secret_key(services.db),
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
    for module in _FOR_PEOPLE:
        app.register_blueprint(module.blueprint)
    csrf = CSRFProtect(app)
    # These accept no cookie for a change.
    csrf.exempt(api.blueprint)
    csrf.exempt(device_api.blueprint)
    return app
