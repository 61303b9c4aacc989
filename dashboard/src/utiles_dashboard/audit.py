# SPDX-License-Identifier: MIT
"""Who changed what. Entries also go to standard error."""

import logging

import sqlalchemy as sa

from . import clock, listing
from .database import Database, Query
from .protocol import clean
from .schema import audit_log

COMMAND_LINE = "the command line"
DASHBOARD = "the dashboard"
KEPT = 365 * clock.DAY

_LONGEST = 4096
_log = logging.getLogger(__name__)


def record(db: Database, actor: str, action: str, address: str = "") -> None:
    entry = {"actor": actor, "action": clean(action, _LONGEST), "address": clean(address)}
    if actor != COMMAND_LINE:
        _log.info("%s: %s", actor, entry["action"])
    with db.write() as connection:
        connection.execute(audit_log.insert(), entry | {"time": clock.now()})


def matching(filters: listing.Filters) -> Query:
    c = audit_log.c
    query = sa.select(audit_log).where(listing.search(filters, c.actor, c.action, c.address))
    return query.order_by(c.id.desc())
