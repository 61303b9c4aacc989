# SPDX-License-Identifier: MIT
"""Times for people, in the zone that their browser has put in a cookie."""

import functools
import urllib.parse
import zoneinfo
from datetime import UTC, tzinfo

from flask import g, request
from markupsafe import Markup, escape

from .. import clock
from .numbers import duration


@functools.lru_cache(64)
def _named(name: str) -> tzinfo:
    try:
        return zoneinfo.ZoneInfo(urllib.parse.unquote(name))
    except (KeyError, ValueError, OSError):
        return UTC


def zone() -> tzinfo:
    if (found := g.get("zone")) is None:
        found = g.zone = _named(request.cookies.get("zone", "UTC")[:64])
    result: tzinfo = found
    return result


def local(moment: int) -> str:
    """It names its zone, so it is right even where the cookie is missing."""
    return clock.to_datetime(moment).astimezone(zone()).strftime("%Y-%m-%d %H:%M:%S %Z")


def when(moment: int | None) -> Markup:
    """Relative, with the full time as a tooltip."""
    if moment is None:
        return Markup("never")
    elapsed = clock.now() - moment
    if abs(elapsed) < 2 * clock.SECOND:
        text = "just now"
    else:
        text = f"{duration(elapsed)} ago" if elapsed > 0 else f"in {duration(-elapsed)}"
    title = escape(local(moment))
    return Markup(f'<time datetime="{clock.iso(moment)}" title="{title}">{text}</time>')
