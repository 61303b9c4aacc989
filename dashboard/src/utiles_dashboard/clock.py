# SPDX-License-Identifier: MIT
"""Times and durations are whole milliseconds, and a time counts from 1970 in UTC."""

import time
from datetime import UTC, datetime

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def now() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(moment: int) -> datetime:
    return datetime.fromtimestamp(moment / SECOND, UTC)


def iso(moment: int | None) -> str | None:
    if moment is None:
        return None
    return to_datetime(moment).isoformat(timespec="milliseconds").replace("+00:00", "Z")
