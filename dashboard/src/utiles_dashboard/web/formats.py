# SPDX-License-Identifier: MIT
"""What the templates may call."""

import functools
import posixpath
import urllib.parse
from typing import Any

from flask import Flask, g, request, url_for

from .. import (
    credentials,
    drift,
    enrolment,
    events,
    fleet,
    labels,
    policies,
    rollouts,
    series,
    triage,
    wording,
)
from . import charts, once
from .context import services
from .numbers import compact, duration, percent, size
from .times import local, when


def sentence(text: object) -> str:
    first, _, rest = str(text).partition(" ")
    # A word before a colon is the name of a parameter.
    return f"{first if first.endswith(':') else first.capitalize()} {rest}".rstrip(". ") + "."


def with_query(path: str | None = None, **changes: Any) -> str:
    """This page's URL, or another path, with some parameters changed. None removes one."""
    query = request.args.to_dict() | {"page": None} | changes
    text = urllib.parse.urlencode({key: value for key, value in query.items() if value})
    return (path or urllib.parse.quote(request.script_root + request.path)) + (text and f"?{text}")


def scoped(endpoint: str, **values: Any) -> str:
    """The URL of another list, for the same group and tag."""
    kept: dict[str, Any] = {key: request.args.get(key) or None for key in ("group", "tag")}
    return url_for(endpoint, **kept | values)


def install(app: Flask) -> None:
    @functools.lru_cache(4096)
    def built(_root: str, endpoint: str, **values: Any) -> str:
        return url_for(endpoint, **values)

    environment = app.jinja_env
    environment.trim_blocks = environment.lstrip_blocks = True
    for function in (compact, duration, percent, wording.plural, sentence, size, local, when):
        environment.filters[function.__name__] = function
    environment.filters |= {"number": "{:,}".format, "basename": posixpath.basename}
    environment.globals |= {
        "charts": charts,
        "credentials": credentials,
        "cursor": events.cursor,
        "drift": drift,
        "exposures_of": lambda device: policies.exposures(device.unprotected),
        "lead_in": wording.lead_in,
        "max_note": triage.MAX_NOTE,
        "names_a_board": enrolment.names_a_board,
        "nonce": once.nonce,
        "rollout_title": rollouts.title,
        "scoped": scoped,
        "tags_of": labels.tags_of,
        "ranges": series.RANGES,
        "status_of": fleet.status,
        "is_recent": fleet.is_recent,
        "server": lambda: services().settings,
        # Building them would be a good part of a page's time.
        "url_for": lambda endpoint, **values: built(request.script_root, endpoint, **values),
        "with_query": with_query,
        "zip": zip,
        # Imported macros see only globals. Importing them with a page's context would be slow.
        "g": g,
        "request": request,
    }
