# SPDX-License-Identifier: MIT
"""Stores a report: all of it, once, in one transaction."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from . import clock, enrolment, events, grouping, series, state
from .database import Database, Row, upsert
from .errors import DashboardError
from .protocol import Event, Report
from .schema import boots, devices, faults, site_devices, site_images, streams
from .symbols import SymbolStore

_KINDS = ("violation", "loss", "gap")

# Built once: making a statement costs more than running it.
_DEVICE = devices.c.id == sa.bindparam("device")
_LOCK_DEVICE = sa.select(devices).where(_DEVICE).with_for_update(key_share=True)
_UPDATE_DEVICE = devices.update().where(_DEVICE)
_PROGRESS = (
    sa.select(boots.c.started, boots.c.approximate, streams.c.seq)
    .outerjoin(
        streams,
        (streams.c.device_id == boots.c.device_id)
        & (streams.c.boot == boots.c.boot)
        & (streams.c.stream == sa.bindparam("stream")),
    )
    .where(boots.c.device_id == sa.bindparam("device"), boots.c.boot == sa.bindparam("boot"))
)
_KNOWN_ON_DEVICE = sa.select(site_devices.c.site_id, site_devices.c.fault_id).where(
    site_devices.c.device_id == sa.bindparam("device"),
    site_devices.c.fault_id.in_(sa.bindparam("faults", expanding=True)),
)
_COUNT_FAULT = sa.text(
    """UPDATE faults SET count = count + :count, devices = devices + :devices,
        first_image = CASE WHEN :first < first_seen THEN :image ELSE first_image END,
        first_seen = CASE WHEN :first < first_seen THEN :first ELSE first_seen END,
        action = CASE WHEN :last >= last_seen THEN :action ELSE action END,
        last_seen = CASE WHEN :last > last_seen THEN :last ELSE last_seen END
    WHERE id = :id"""
)


@dataclass(frozen=True)
class Outcome:
    stored: int
    duplicates: int


@dataclass
class _Tally:
    count: int = 0
    first: int = grouping.NEVER
    last: int = 0
    action: str = ""

    def add(self, row: dict[str, Any]) -> None:
        self.count += row["count"]
        self.first = min(self.first, row["time"])
        if (end := row["time"] + row["duration"]) >= self.last:
            self.last, self.action = end, row["action"]


def store(
    db: Database, symbols: SymbolStore, device_id: int, report: Report, interval_s: int
) -> Outcome:
    now = clock.now()
    # Reading debug files is slow, so it happens before any lock is taken.
    prepared = grouping.prepare(db, symbols, {e.site for e in report.events if e.site})
    with db.write_report() as connection:
        device = connection.execute(_LOCK_DEVICE, {"device": device_id}).first()
        if device is None or device.revoked:
            raise DashboardError("this device has been revoked", "revoked", 401)
        writer = _Writer(connection, device, report, now)
        unseen = writer.advance()
        fresh = [event for event in unseen if event.kind in _KINDS]
        writer.add_events(fresh, prepared)
        writer.update_device(interval_s)
        # Other devices wait for these rows until the commit, so they come last.
        writer.update_totals()
    return Outcome(len(fresh), len(report.events) - len(unseen))


class _Writer:
    def __init__(self, connection: sa.Connection, device: Row, report: Report, now: int) -> None:
        self.connection = connection
        self.device = device
        self.report = report
        self.now = now
        self.started = max(0, now - report.age_ms)
        self.approximate = report.clock == "estimated"
        self.rows: list[dict[str, Any]] = []
        self.sums = series.Sums(device.id, now)
        self.changes: dict[str, Any] = {}
        self.sites: dict[int, Row] = {}
        self.by_site: dict[int, _Tally] = defaultdict(_Tally)
        self.by_fault: dict[int, _Tally] = defaultdict(_Tally)

    def _row(self, time: int, kind: str, **columns: Any) -> dict[str, Any]:
        columns["approximate"] = self.approximate
        self.rows.append(events.row(self.device.id, time, kind, self.report.image, **columns))
        return self.rows[-1]

    def _increase(self, column: str, amount: int) -> None:
        self.changes[column] = self.changes.get(column, getattr(self.device, column)) + amount

    def advance(self) -> list[Event]:
        """Dates the boot, and returns the events that have not been seen before."""
        report = self.report
        boot = {"device_id": self.device.id, "boot": report.boot}
        known = self.connection.execute(
            _PROGRESS, {"device": self.device.id, "boot": report.boot, "stream": report.stream}
        ).first()
        if known is None:
            row = boot | {"started": self.started, "approximate": self.approximate}
            upsert(self.connection, boots, [row])
            self._row(self.started, "boot")
        elif report.clock != "running" and (self.approximate or not known.approximate):
            self.started, self.approximate = known.started, known.approximate

        highest = (known.seq if known else None) or 0
        unseen = [event for event in report.events if event.seq > highest]
        if unseen:
            row = boot | {"stream": report.stream, "seq": unseen[-1].seq}
            upsert(self.connection, streams, [row], replace=("seq",))
        return unseen

    def add_events(self, fresh: list[Event], prepared: grouping.Prepared) -> None:
        wanted = {event.site for event in fresh if event.site}
        today = self.now // clock.DAY
        made = self.device.sites_made if self.device.sites_day == today else 0
        sites, new = grouping.place(self.connection, wanted, prepared, made)
        if new:
            self.changes |= {"sites_day": today, "sites_made": made + new}

        self.sites = {site.id: site for site in sites.values()}
        for event in fresh:
            time = min(self.started + event.time_ms, self.now)
            row = self._row(time, event.kind, count=event.count, **event.columns)
            if event.site:
                site = sites[event.site]
                row |= {"site_id": site.id, "duration": min(event.duration, self.now - time)}
                self.by_site[site.id].add(row)
                self.by_fault[site.fault_id].add(row)
                self.sums.add(time, site.id, violations=row["count"])
                self._increase("violations", row["count"])
                continue
            self.changes["last_loss"] = self.now
            if event.kind == "loss":
                self.sums.add(time, lost=row["count"])
                self._increase("lost", row["count"])
            else:
                self._increase("gaps", 1)

    def _count_faults(self) -> None:
        connection, image = self.connection, self.report.image
        sites, by_site, by_fault = self.sites, self.by_site, self.by_fault
        known = connection.execute(
            _KNOWN_ON_DEVICE, {"device": self.device.id, "faults": list(by_fault)}
        ).all()
        known_sites, known_faults = {row.site_id for row in known}, {row.fault_id for row in known}
        rows: list[dict[str, Any]] = [
            {"site_id": id_, "device_id": self.device.id, "fault_id": sites[id_].fault_id}
            for id_ in sorted(by_site.keys() - known_sites)
        ]
        upsert(connection, site_devices, rows)
        # Rows are always locked in the same order, so that two reports cannot deadlock.
        connection.execute(
            _COUNT_FAULT,
            [
                vars(tally) | {"id": id_, "image": image, "devices": int(id_ not in known_faults)}
                for id_, tally in sorted(by_fault.items())
            ],
        )
        rows = [
            {"site_id": id_, "image": image, "count": tally.count}
            | {"first_seen": tally.first, "last_seen": tally.last}
            for id_, tally in sorted(by_site.items())
        ]
        upsert(
            connection,
            site_images,
            rows,
            add=("count",),
            least=("first_seen",),
            greatest=("last_seen",),
        )
        regressed = {
            site.fault_id
            for site in sites.values()
            if site.state == "resolved"
            and by_site[site.id].last > site.resolved
            and image not in json.loads(site.excused_images or "[]")
        }
        if regressed:
            connection.execute(
                faults.update().where(faults.c.id.in_(regressed)),
                {"state": "regressed", "raised": self.now},
            )

    def update_device(self, interval_s: int) -> None:
        device, report = self.device, self.report
        if report.clock == "running" and report.image != device.image:
            self.changes["image"] = report.image
            if device.image:
                self._row(self.started, "image", detail=device.image)
        if report.state is not None:
            changes, notes = state.store(self.connection, device, report, self.now, self.sums)
            self.changes |= changes
            for kind, detail in notes:
                self._row(self.now, kind, detail=detail)
        events.add(self.connection, self.rows)
        self.changes["last_seen"] = self.now
        self.changes["silent_after"] = enrolment.silent_after(self.now, interval_s)
        self.connection.execute(_UPDATE_DEVICE, self.changes | {"device": device.id})

    def update_totals(self) -> None:
        if self.by_site:
            self._count_faults()
        self.sums.write(self.connection)
