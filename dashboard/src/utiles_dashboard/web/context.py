# SPDX-License-Identifier: MIT
"""What requests share."""

import threading
from collections import Counter
from collections.abc import Hashable

import sqlalchemy as sa
from flask import Flask, current_app, g

from .. import clock, fleet
from ..bundles import BundleStore
from ..database import Database, count
from ..errors import RateLimitError
from ..group_commit import GroupCommit
from ..grouping import Preparer
from ..health import Health
from ..schema import devices
from ..settings import Settings
from ..symbols import SymbolStore

# A larger fleet is asked to report less often.
STATES_PER_SECOND = 100


class RateLimit:
    """So many a minute for each key, counted by each worker for itself."""

    def __init__(self, per_minute: int, message: str) -> None:
        self.per_minute = per_minute
        self._message = message
        self._lock = threading.Lock()
        self._minute = 0
        self._counts: Counter[Hashable] = Counter()

    def hit(self, key: Hashable) -> None:
        minute, into = divmod(clock.now(), clock.MINUTE)
        with self._lock:
            if minute != self._minute:
                self._minute, self._counts = minute, Counter()
            self._counts[key] += 1
            if self._counts[key] > self.per_minute:
                raise RateLimitError(self._message, 60 - into // clock.SECOND)


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database.open(settings)
        self.symbols = SymbolStore(self.db, settings.symbols)
        self.bundles = BundleStore(self.db, settings.bundles)
        self.sites = Preparer(self.db, self.symbols)
        self.health = Health(self.db)
        self.deliveries = GroupCommit(self.health.store)
        self.device_limit = RateLimit(600, "this device makes too many requests")
        self.user_limit = RateLimit(6000, "too many requests")
        self.refusal_limit = RateLimit(120, "too many refused requests from this address")
        self.refusal_log_limit = RateLimit(120, "too many refusals to list")
        self._fleet_size = (0, 0)

    def interval_s(self) -> int:
        minute = clock.now() // clock.MINUTE
        if self._fleet_size[0] != minute:
            with self.db.read() as own:
                self._fleet_size = minute, count(own, sa.select(devices).where(fleet.ACTIVE))
        return max(self.settings.report_interval, self._fleet_size[1] // STATES_PER_SECOND)


def services() -> Services:
    result: Services = current_app.extensions["utiles"]
    return result


def db() -> Database:
    """For changes. It gives up the request's connection, so that no request holds two."""
    release()
    return services().db


def connection() -> sa.Connection:
    """For reading, until the request ends."""
    if "connection" not in g:
        g.connection = services().db.read()
    result: sa.Connection = g.connection
    return result


def release(_error: BaseException | None = None) -> None:
    if held := g.pop("connection", None):
        held.close()


def install(app: Flask, settings: Settings) -> Services:
    made = app.extensions["utiles"] = Services(settings)
    app.teardown_request(release)
    return made
