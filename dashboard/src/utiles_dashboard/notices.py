# SPDX-License-Identifier: MIT
"""Finds what is worth a notification, and sums it up in one message."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from . import bulk, clock, faults, fleet, policies, schema, wording
from .database import Database, Row
from .protocol import clean
from .schema import devices, notices

# Each with what one notice of it stands for.
KINDS = {
    "fault": ("new or regressed fault", "new or regressed faults"),
    "unprotected": ("unprotected program", "unprotected programs"),
    "silent": ("silent device", "silent devices"),
    "rollout": ("halted rollout", "halted rollouts"),
}
KEPT = 7 * clock.DAY
# A reboot or an update is no news.
SILENCE = 5 * clock.MINUTE
# A device that comes and goes, or a program that starts and stops, is named only this often.
REPEAT_AFTER = 6 * clock.HOUR

_LONGEST_TEXT = 700


class _News:
    """The notices to make, and the changes that mark their causes as announced."""

    def __init__(self, connection: sa.Connection, hears: bool) -> None:
        self._connection, self._now = connection, clock.now()
        self.notices: list[dict[str, Any]] = []
        self.marks: list[tuple[sa.Table, bulk.Rows]] = [
            (schema.faults, list(self._faults())),
            (devices, list(self._exposures())),
            (devices, list(self._silences()) if hears else []),
        ]

    @functools.cached_property
    def _recent(self) -> set[str]:
        query = sa.select(notices.c.subject).where(notices.c.time > self._now - REPEAT_AFTER)
        return set(self._connection.scalars(query))

    def _add(self, kind: str, subject: str, topic: str, text: str, path: str) -> bool:
        """Returns False for a repeat, which waits, and is made later if it is still true."""
        if subject in self._recent:
            return False
        row = {"kind": kind, "subject": subject, "topic": topic, "path": path, "time": self._now}
        self.notices.append(row | {"text": clean(text, _LONGEST_TEXT)})
        return True

    def _faults(self) -> Iterator[dict[str, Any]]:
        c = schema.faults.c
        query = sa.select(schema.faults, devices.c.name.label("device_name"))
        query = query.outerjoin(devices, devices.c.id == c.raised_by).order_by(c.id)
        for row in self._connection.execute(query.where(c.announced == 0, faults.UNRESOLVED)).all():
            news = "Regressed" if row.state == "regressed" else "New fault"
            text = f"{news}: {wording.title(row)}, in {row.exe or 'an unknown program'}"
            text += f", on {row.device_name}" if row.device_name else ""
            subject, topic = f"{row.id} {row.state} {row.raised}", f"{row.exe} {row.raised_by}"
            self._add("fault", subject, topic, text, f"/faults/{row.id}")
            yield {"id": row.id, "announced": 1}

    def _devices(self, *where: sa.ColumnElement[bool]) -> Sequence[Row]:
        query = sa.select(devices).where(fleet.ACTIVE, *where).order_by(devices.c.sort_key)
        return self._connection.execute(query).all()

    def _exposures(self) -> Iterator[dict[str, Any]]:
        for row in self._devices(devices.c.unprotected != devices.c.announced_unprotected):
            known, told = {each[:2] for each in policies.exposures(row.announced_unprotected)}, []
            for each in policies.exposures(row.unprotected):
                text = f"{each.program} is not protected on {row.name}. {each.cause} {each.cure}"
                topic, path = f"{each.program} {each.code}", f"/devices/{row.uid}"
                subject = f"{row.uid} {topic}"
                if each[:2] in known or self._add("unprotected", subject, topic, text, path):
                    known.add(each[:2])
                    told.append(each)
            if (stored := policies.stored(told)) != row.announced_unprotected:
                yield {"id": row.id, "announced_unprotected": stored}

    def _silences(self) -> Iterator[dict[str, Any]]:
        since = devices.c.silent_after
        for row in self._devices(since < self._now - SILENCE, since != devices.c.announced_silence):
            text = f"{row.name} has {'stopped reporting' if row.last_seen else 'never reported'}"
            if self._add("silent", row.uid, "", text, f"/devices/{row.uid}"):
                yield {"id": row.id, "announced_silence": row.silent_after}


def announce(connection: sa.Connection, kind: str, text: str, path: str) -> None:
    """Makes one notice. The transaction must write alone."""
    row = {"kind": kind, "subject": path, "topic": "", "path": path, "time": clock.now()}
    text = clean(text[0].upper() + text[1:], _LONGEST_TEXT)
    bulk.upsert(connection, notices, [row | {"text": text}])


def hears_silence(listening_since: int) -> bool:
    """Silence counts only while the server could have heard."""
    return listening_since <= clock.now() - SILENCE


def gather(db: Database, listening_since: int) -> None:
    """Makes notices of what has changed."""
    hears = hears_silence(listening_since)
    with db.read() as connection:
        if not any(rows for _, rows in _News(connection, hears).marks):
            return
    # With one writer at a time, notices are committed in the order of their ids.
    with db.write_alone() as connection:
        news = _News(connection, hears)
        bulk.upsert(connection, notices, news.notices)
        for table, rows in news.marks:
            bulk.update(connection, table, rows)


@dataclass(frozen=True)
class Digest:
    title: str
    # Each a text and a link. Topics take turns, so that the first few lines cover the most.
    lines: list[tuple[str, str]]


def digest(rows: Sequence[Row], link: str) -> Digest:
    counts = Counter(row.kind for row in rows)
    parts = (wording.plural(counts[kind], *words) for kind, words in KINDS.items() if counts[kind])
    topics: dict[str, dict[str, list[Row]]] = {kind: defaultdict(list) for kind in KINDS}
    for row in rows:
        topics[row.kind][row.topic].append(row)
    ordered = _in_turn([_in_turn(list(each.values())) for each in topics.values()])
    return Digest(f"µTiles: {', '.join(parts)}", [(row.text, link + row.path) for row in ordered])


def _in_turn(queues: list[list[Row]]) -> list[Row]:
    return [row for turn in itertools.zip_longest(*queues) for row in turn if row is not None]
