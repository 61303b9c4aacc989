# SPDX-License-Identifier: MIT
"""Stores what devices send: all of a report or none of it, and each event once.

A transaction takes the deliveries of several devices, and runs the same few statements for any
number of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from . import bulk, clock, enrolment, events, grouping, images, policies, rations, state, updates
from .database import Database, Row
from .protocol import Event, Report, Site
from .schema import boots, device_metrics, devices, streams
from .series import Sums
from .totals import Totals

_KINDS = ("violation", "loss", "gap")
# The columns of a device that a report can change.
_REPORTED = (
    *("id", "last_seen", "silent_after", "image", "protection", "policy_digest", "cpu", "memory"),
    *("last_loss", "violations", "lost", "gaps", "thrashing"),
    *("lost_at", "unprotected", "boot", "cloned", "arch", "compatible"),
)


@dataclass(frozen=True)
class Delivery:
    """A report, or a compressed page of metrics."""

    device: int
    # A report's times count back from this, however long it then waits.
    arrived: int
    report: Report | None = None
    interval_s: int = 0
    # Reading debug files is slow, so it happens before any lock is taken.
    prepared: grouping.Prepared | None = None
    metrics: bytes | None = None


@dataclass(frozen=True)
class Outcome:
    stored: int = 0
    duplicates: int = 0
    offer: dict[str, str] | None = None


def store(db: Database, deliveries: Sequence[Delivery]) -> list[Outcome | None]:
    """Takes at most one from each device. The outcome is None if that device is revoked or gone."""
    with db.write_reports() as connection:
        keys = [{"id": each.device} for each in deliveries]
        rows = bulk.fetch(connection, devices, keys, *_REPORTED, "revoked", lock=True)
        active = {row.id: row for row in rows if not row.revoked}
        accepted = [each for each in deliveries if each.device in active]
        pages = [
            {"device_id": each.device, "time": each.arrived, "body": each.metrics}
            for each in accepted
            if each.metrics is not None
        ]
        bulk.upsert(connection, device_metrics, pages, replace=("time", "body"))
        entries = [_Entry(each, active[each.device]) for each in accepted if each.report]
        _store_reports(connection, entries)
    outcomes = dict.fromkeys(active, Outcome()) | {each.id: each.outcome() for each in entries}
    return [outcomes.get(each.device) for each in deliveries]


class _Entry:
    """One report, and the changes that it makes to its device."""

    def __init__(self, delivery: Delivery, device: Row) -> None:
        assert delivery.report
        self.id = delivery.device
        self.report = report = delivery.report
        self.prepared = delivery.prepared
        self.now = delivery.arrived
        self.device: dict[str, Any] = dict(zip(_REPORTED, device, strict=False))
        self.device["last_seen"] = self.now
        if report.clock == "running" or not self.device["arch"]:
            self.device["arch"] = report.arch
        self.was_silent = self.device["silent_after"] < self.now
        self.device["silent_after"] = enrolment.silent_after(self.now, delivery.interval_s)
        self.asks_for_updates = False
        if report.update:
            self.asks_for_updates = bool(report.update.compatible or self.device["compatible"])
            self.device["compatible"] = report.update.compatible
        self.boot = {"device_id": self.id, "boot": report.boot}
        self.stream = self.boot | {"stream": report.stream}
        self.started = max(0, self.now - report.age_ms)
        self.approximate = report.clock == "estimated"
        self.unseen: list[Event] = []
        # Where to count the sites that did not exist.
        self.granted: dict[Site, Site] = {}
        self.rows: list[dict[str, Any]] = []
        self.offer: dict[str, str] | None = None

    def outcome(self) -> Outcome:
        stored = sum(event.kind in _KINDS for event in self.unseen)
        return Outcome(stored, len(self.report.events) - len(self.unseen), self.offer)

    def note(self, time: int, kind: str, **columns: Any) -> dict[str, Any]:
        """Adds a row to the timeline."""
        columns["approximate"] = self.approximate
        self.rows.append(events.row(self.id, time, kind, self.report.image, **columns))
        return self.rows[-1]

    def add_events(self, sites: Mapping[Site, grouping.Placed], totals: Totals, sums: Sums) -> None:
        for event in self.unseen:
            if event.kind not in _KINDS:
                continue
            time = min(self.started + event.time_ms, self.now)
            row = self.note(time, event.kind, count=event.count, **event.columns)
            if event.site:
                counted = self.granted.get(event.site, event.site) if self.granted else event.site
                site, is_own = sites[counted], counted.pc == event.site.pc
                row |= {"site_id": site.id, "duration": min(event.duration, self.now - time)}
                if event.tile_name != counted.tile_name:
                    row["tile_name"] = event.tile_name
                totals.add(site, event.tile_name if is_own else counted.tile_name, row)
                sums.add(self.id, time, site.id, violations=row["count"])
                self.device["violations"] += row["count"]
                continue
            self.device["last_loss"] = self.now
            self.device["lost_at"] = max(self.device["lost_at"] or 0, time)
            if event.kind == "loss":
                sums.add(self.id, time, lost=row["count"])
                self.device["lost"] += row["count"]
            else:
                self.device["gaps"] += 1

    def note_boot(self, is_known: bool) -> None:
        """A board never goes back to an earlier boot, so a device that does is two boards."""
        if self.report.clock != "running":
            return
        if is_known and self.device["boot"] not in ("", self.report.boot):
            if (self.device["cloned"] or 0) < self.now - clock.DAY:
                self.note(self.now, "cloned")
            self.device["cloned"] = self.now
        self.device["boot"] = self.report.boot

    def note_image(self) -> None:
        before = self.device["image"]
        if self.report.clock == "running" and self.report.image != before:
            self.device["image"] = self.report.image
            if before:
                self.note(self.started, "image", detail=before)

    def follow(self, connection: sa.Connection, pending: Sequence[updates.Update]) -> None:
        """Takes the device's progress, and finds what it is to be offered."""
        assert self.report.update
        progress, image = self.report.update, self.report.image
        for update in pending:
            update.follow(progress, image, self.was_silent)
            if update.state == "waiting":
                update.begin(connection, progress, image)
            if update.state != update.row.state and update.state not in ("waiting", "skipped"):
                detail = f"{update.row.version} {update.values['message']}".rstrip()
                self.note(self.now, "update", cause=update.state, detail=detail)
            if update.state in updates.UNFINISHED:
                self.offer = update.offer()
                return


def _store_reports(connection: sa.Connection, entries: Sequence[_Entry]) -> None:
    now = clock.now()
    totals, sums = Totals(now), Sums(now)
    _date_boots(connection, entries)
    _skip_duplicates(connection, [each for each in entries if each.report.events])
    sites = _place_sites(connection, entries)
    ran = [
        {"device_id": each.id, "image": each.report.image}
        for each in entries
        if each.report.image not in ("", each.device["image"])
    ]
    images.add(connection, ran)
    for each in entries:
        each.add_events(sites, totals, sums)
        each.note_image()
    _store_states(connection, [each for each in entries if each.report.state is not None], sums)
    bulk.update(connection, devices, [each.device for each in entries])
    _follow_updates(connection, [each for each in entries if each.asks_for_updates])
    events.add(connection, [row for each in entries for row in each.rows])
    # Other transactions wait for these rows until the commit, so they come last.
    totals.write(connection)
    sums.write(connection)


def _date_boots(connection: sa.Connection, entries: Sequence[_Entry]) -> None:
    rows = bulk.fetch(connection, boots, [each.boot for each in entries])
    known, new = {row.device_id: row for row in rows}, []
    for each in entries:
        each.note_boot(each.id in known)
        if (boot := known.get(each.id)) is None:
            new.append(each.boot | {"started": each.started, "approximate": each.approximate})
            each.note(each.started, "boot")
        elif each.report.clock != "running" and (each.approximate or not boot.approximate):
            each.started, each.approximate = boot.started, bool(boot.approximate)
    bulk.upsert(connection, boots, new)


def _skip_duplicates(connection: sa.Connection, entries: Sequence[_Entry]) -> None:
    rows = bulk.fetch(connection, streams, [each.stream for each in entries], "device_id", "seq")
    highest = {row.device_id: row.seq for row in rows}
    for each in entries:
        each.unseen = [event for event in each.report.events if event.seq > highest.get(each.id, 0)]
    advanced = [each.stream | {"seq": each.unseen[-1].seq} for each in entries if each.unseen]
    bulk.upsert(connection, streams, advanced, replace=("seq",))


def _place_sites(
    connection: sa.Connection, entries: Sequence[_Entry]
) -> dict[Site, grouping.Placed]:
    wanted = {event.site for each in entries for event in each.unseen if event.site}
    known = grouping.find(connection, wanted)
    new: dict[Site, grouping.Diagnosis | None] = {}
    for each in entries if len(known) < len(wanted) else ():
        unknown = [event.site for event in each.unseen if event.site and event.site not in known]
        if unknown:
            each.granted = rations.grant(connection, each.id, each.now, dict.fromkeys(unknown))
            for site in each.granted.values():
                new[site] = each.prepared.get(site) if each.prepared else None
    return known | grouping.create(connection, new)


def _follow_updates(connection: sa.Connection, entries: Sequence[_Entry]) -> None:
    pending = updates.in_progress(connection, [each.id for each in entries])
    for each in entries:
        each.follow(connection, pending[each.id])
    updates.save(connection, [update for group in pending.values() for update in group])


def _store_states(connection: sa.Connection, entries: Sequence[_Entry], sums: Sums) -> None:
    previous = state.load_all(connection, [each.id for each in entries])
    latest, changed = {}, {}
    for each in entries:
        if not (step := state.advance(previous.get(each.id, {}), each.report)):
            continue
        latest[each.id] = step.state
        sums.add(each.id, each.now, None, **step.amounts)
        in_force = policies.in_force(step.state)
        columns = policies.summary(each.report.image, step.state, in_force)
        if columns["policy_digest"] != each.device["policy_digest"]:
            changed[each.id] = (each.report.image, in_force)
        each.device |= step.columns | columns
        for name in step.began_thrashing:
            each.note(each.now, "thrashing", detail=name)
    state.save_all(connection, latest)
    programs = policies.replace_all(connection, changed)
    for each in entries:
        # A device's first policies are no change.
        for program in programs.get(each.id, ()) if each.id in previous else ():
            each.note(each.now, "policy", detail=program)
