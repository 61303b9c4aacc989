# SPDX-License-Identifier: MIT
"""Limits how many sites a device makes in a day, so that it cannot bury the fleet's faults."""

from collections import Counter
from collections.abc import Iterable

import sqlalchemy as sa

from . import bulk, clock, grouping
from .protocol import MAX_POLICIES, Site
from .schema import rations

# A device's programs share these.
SHARED_SITES = 1000
# Once those are used up, each program may still have this many.
OWN_SITES = 20
PROGRAMS = MAX_POLICIES

_OTHERS = "(too many programs on one device)"


def grant(
    connection: sa.Connection, device: int, now: int, wanted: Iterable[Site]
) -> dict[Site, Site]:
    """Gives the site under which to count each new one: itself, or its program's overflow."""
    key = {"device_id": device, "day": now // clock.DAY}
    made = Counter({row.exe: row.made for row in bulk.fetch(connection, rations, [key])})
    before, granted = made.copy(), {}
    for site in wanted:
        if site.exe not in made and len(made) >= PROGRAMS:
            granted[site] = grouping.overflow(_OTHERS)
        elif made[site.exe] < OWN_SITES or made.total() < SHARED_SITES:
            made[site.exe] += 1
            granted[site] = site
        else:
            granted[site] = grouping.overflow(site.exe)
    rows = [key | {"exe": exe, "made": more} for exe, more in (made - before).items()]
    bulk.upsert(connection, rations, rows, add=("made",))
    return granted
