# SPDX-License-Identifier: MIT
"""Turns every failure into JSON for a program, or a page for a person."""

import logging

import sqlalchemy as sa
from flask import Flask, Response, current_app, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from ..errors import DashboardError, RateLimitError
from . import account
from .security import is_for_programs

# Never `malformed`: that tells a device to give its events up.
_CODES = {404: "not-found", 413: "too-large", 500: "internal"}

_log = logging.getLogger(__name__)


def _answer(error: DashboardError) -> Response:
    if is_for_programs() or current_app.config["DEVICES_ONLY"]:
        response = jsonify(error={"code": error.code, "message": str(error)})
    else:
        response = make_response(render_template("error.html", error=error))
    response.status_code = error.status
    if isinstance(error, RateLimitError):
        response.headers["Retry-After"] = str(error.retry_after_s)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _http(error: HTTPException) -> Response:
    status, message = error.code or 500, error.description or error.name
    if isinstance(error, CSRFError):
        if request.endpoint == "account.login":
            return make_response(account.stale_form())
        message = "this form has expired or came from another site; reload the page and try again"
    elif status == 404:
        message = "there is no such page"
    response = _answer(DashboardError(message, _CODES.get(status, "bad-request"), status))
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _busy(error: Exception) -> Response:
    _log.error("the database failed: %s", getattr(error, "orig", error))
    response = _answer(DashboardError("the database is busy, full or away", "busy", 503))
    response.headers["Retry-After"] = "5"
    return response


def install(app: Flask) -> None:
    app.register_error_handler(DashboardError, _answer)
    app.register_error_handler(HTTPException, _http)
    app.register_error_handler(sa.exc.OperationalError, _busy)
    app.register_error_handler(sa.exc.TimeoutError, _busy)
