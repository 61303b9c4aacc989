# SPDX-License-Identifier: MIT
"""Whether reports can be stored."""

import logging
import threading
from collections.abc import Sequence

import sqlalchemy as sa

from . import bulk, clock, ingest
from .database import Database
from .errors import DashboardError
from .schema import shared

# Anyone may ask, so a trial write is made at most this often.
TRIAL_EVERY = 2 * clock.SECOND
# A small write can fit where a report did not. So a failed report counts for this long, unless
# another is stored first.
FAILURE_COUNTS_FOR = 30 * clock.SECOND

_log = logging.getLogger(__name__)


class Health:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._tried = 0
        self._is_writable = False
        self._failed = 0

    def store(self, deliveries: Sequence[ingest.Delivery]) -> list[ingest.Outcome | None]:
        """ingest.store, with a note of how it went."""
        try:
            outcomes = ingest.store(self._db, deliveries)
        except (sa.exc.OperationalError, sa.exc.TimeoutError):
            self._failed = clock.now()
            raise
        self._failed = 0
        return outcomes

    def check(self) -> None:
        with self._lock:
            if abs(clock.now() - self._tried) >= TRIAL_EVERY:
                self._is_writable = self._try()
                self._tried = clock.now()
        if not self._is_writable or self._failed > clock.now() - FAILURE_COUNTS_FOR:
            raise DashboardError("reports cannot be stored; see the server's log", "busy", 503)

    def _try(self) -> bool:
        try:
            with self._db.write_reports() as connection:
                row = {"name": "trial", "value": str(clock.now())}
                bulk.upsert(connection, shared, [row], replace=("value",))
        except (sa.exc.SQLAlchemyError, OSError) as error:
            _log.error("the database cannot be written: %s", getattr(error, "orig", error))
            return False
        return True
