# SPDX-License-Identifier: MIT
"""What the templates may call."""

import posixpath
import urllib.parse
from typing import Any

from flask import Flask, g, request
from markupsafe import Markup

from .. import clock, credentials, events, fleet, policies, series
from . import charts
from .context import services
from .numbers import compact, duration, percent, size


def when(moment: int | None) -> Markup:
    """Relative, with the full time as a tooltip."""
    if moment is None:
        return Markup("never")
    elapsed = clock.now() - moment
    if abs(elapsed) < 2 * clock.SECOND:
        text = "just now"
    else:
        text = f"{duration(elapsed)} ago" if elapsed > 0 else f"in {duration(-elapsed)}"
    element = Markup('<time datetime="{}" title="{}">{}</time>')
    return element.format(clock.iso(moment), utc(moment), text)


def utc(moment: int) -> str:
    return clock.to_datetime(moment).strftime("%Y-%m-%d %H:%M:%S UTC")


def plural(count: int, word: str, many: str = "") -> str:
    return f"{count:,} {word if count == 1 else many or word + 's'}"


def sentence(text: object) -> str:
    first, _, rest = str(text).partition(" ")
    # A word before a colon is the name of a parameter.
    return f"{first if first.endswith(':') else first.capitalize()} {rest}".rstrip(". ") + "."


def with_query(path: str | None = None, **changes: Any) -> str:
    """This page's URL, or another path, with some parameters changed. None removes one."""
    query = request.args.to_dict() | {"page": None} | changes
    text = urllib.parse.urlencode({key: value for key, value in query.items() if value})
    return (path or urllib.parse.quote(request.script_root + request.path)) + (text and f"?{text}")


def install(app: Flask) -> None:
    environment = app.jinja_env
    environment.trim_blocks = environment.lstrip_blocks = True
    for function in (compact, duration, percent, plural, sentence, size, utc, when):
        environment.filters[function.__name__] = function
    environment.filters |= {"number": "{:,}".format, "basename": posixpath.basename}
    environment.globals |= {
        "charts": charts,
        "credentials": credentials,
        "cursor": events.cursor,
        "policies": policies,
        "ranges": series.RANGES,
        "status_of": fleet.status,
        "is_losing": fleet.is_losing,
        "server": lambda: services().settings,
        "with_query": with_query,
        "zip": zip,
        # Imported macros see only globals. Importing them with a page's context would be slow.
        "g": g,
        "request": request,
    }
