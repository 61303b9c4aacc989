# SPDX-License-Identifier: MIT
"""Lets a form that makes a secret be sent twice, as a double click or a reload does.

The secret follows from the session and the form. So a repeat shows the same one, from any server,
though none is stored.
"""

import hmac
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from flask import current_app, request, session

from .. import bulk, clock, credentials
from ..database import Writer
from ..schema import submissions
from .context import db
from .security import audit


class _RepeatedError(Exception):
    pass


class _FirstTime:
    """Gives a transaction to only one of the requests with the same form."""

    def __init__(self, form: str) -> None:
        self._claim = {"hash": credentials.digest(form), "time": clock.now()}

    @contextmanager
    def write_alone(self) -> Iterator[sa.Connection]:
        with db().write_alone() as connection:
            if not bulk.upsert(connection, submissions, [self._claim], returning=("time",)):
                raise _RepeatedError
            yield connection


def nonce() -> str:
    """For a hidden field `once`, which tells a new form from a repeat."""
    return secrets.token_hex(16)


def make(
    generate: Callable[[bytes], str], use: Callable[[Writer, str], object], action: str
) -> str:
    """Returns the secret. Only the first time is it used, and the action logged."""
    fields = sorted(pair for pair in request.form.items() if pair[0] != "csrf_token")
    form = json.dumps([session["id"], request.path, fields, request.form.get("once") or nonce()])
    secret = generate(
        hmac.digest(current_app.config["SECRET_KEY"].encode(), form.encode(), "sha256")
    )
    try:
        use(_FirstTime(form), secret)
    except _RepeatedError:
        return secret
    audit(action)
    return secret
