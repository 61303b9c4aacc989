# SPDX-License-Identifier: MIT
"""What the views of forms share."""

from flask import flash, redirect, request
from flask.typing import ResponseReturnValue

from .security import audit


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def done(action: str, url: str) -> ResponseReturnValue:
    audit(action)
    flash(f"{action[0].upper()}{action[1:]}.")
    return redirect(url)
