# SPDX-License-Identifier: MIT
"""One device's update: the offer that it is made, and the progress that it reports."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from . import bulk, clock, policies
from .database import Row
from .names import is_later
from .protocol import Progress, clean
from .schema import bundles, rollouts, updates

DOWNLOADING = ("offered", "installing")
BEGUN = ("installing", "restarting", "trial")
UNFINISHED = ("waiting", "offered", *BEGUN)
_FAILURES = ("failed", "rolled-back")
STATES = (*UNFINISHED, "updated", *_FAILURES, "skipped")

# The states of a rollout in which a device may begin, and those in which it may go on.
_OFFERING = ("running", "done")
_SERVING = (*_OFFERING, "paused")
# A device that reports, but gets no further for this long, must not hold up its stage.
STALLED_AFTER = clock.HOUR
_RETRY = "retry"
STOPPED = "The rollout was stopped."

_CHANGING = (
    *("id", "state", "percent", "cause", "message", "changed", "ticket"),
    *("from_image", "protected"),
)
_IN_PROGRESS = (
    sa.select(updates, rollouts.c.version, rollouts.c.state.label("rollout_state"))
    .add_columns((updates.c.stage <= rollouts.c.stage).label("is_open"), bundles.c.compatible)
    .join_from(updates, rollouts)
    .outerjoin(bundles, bundles.c.digest == updates.c.digest)
    .where(updates.c.device_id.in_(sa.bindparam("ids", expanding=True)))
    .where(updates.c.state.in_(UNFINISHED))
    .order_by(updates.c.id)
)
_BY_TICKET = (
    sa.select(bundles.c.digest, bundles.c.size)
    .join_from(updates, rollouts)
    .join(bundles, bundles.c.digest == updates.c.digest)
    .where(updates.c.ticket == sa.bindparam("ticket"))
    .where(updates.c.state.in_(DOWNLOADING), rollouts.c.state.in_(_SERVING))
)


def bundle_for(connection: sa.Connection, ticket: str) -> Row | None:
    return connection.execute(_BY_TICKET, {"ticket": clean(ticket)}).first()


def obstacle(image: str, compatible: str, version: str, has_bundle: bool) -> str:
    """Why a device is not offered a version, if there is a reason."""
    if image == version:
        return "It already runs this image."
    if is_later(image, version):
        return f"It runs a later image, {image}."
    if not compatible:
        return "Its image cannot be updated, or it has not reported yet."
    return "" if has_bundle else f"There is no bundle of this version for {compatible}."


def skip(connection: sa.Connection, message: str, *where: sa.ColumnElement[bool]) -> None:
    values = {"state": "skipped", "cause": "", "message": message, "changed": clock.now()}
    connection.execute(updates.update().where(*where), values)


class Update:
    """An unfinished update, while a report of its device is being stored."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.values: dict[str, Any] = {key: getattr(row, key) for key in _CHANGING}

    @property
    def state(self) -> str:
        return str(self.values["state"])

    def _enter(self, state: str, percent: int = 0, cause: str = "", message: str = "") -> None:
        if (state, percent) != (self.state, self.values["percent"]):
            self.values["changed"] = clock.now()
        self.values |= {"state": state, "percent": percent, "cause": cause, "message": message}

    def _withdraw(self) -> None:
        """The download was cut off on purpose, which is no failure."""
        self.values["ticket"] = None
        if self.row.rollout_state == "stopped":
            self._enter("skipped", message=STOPPED)
        else:
            self._enter("waiting")

    def _is_subject_of(self, progress: Progress) -> bool:
        if progress.target != self.row.version or progress.state not in (*BEGUN, *_FAILURES):
            return False
        # Until it takes up a second offer, a device goes on telling how the first one ended.
        is_old_news = progress.state in _FAILURES and self.row.cause == _RETRY
        return progress.ticket == self.row.ticket or not is_old_news

    def follow(self, progress: Progress, image: str, was_silent: bool) -> None:
        if self.state == "waiting":
            return
        is_cut_off = self.state in DOWNLOADING and self.row.rollout_state not in _SERVING
        if self._is_subject_of(progress):
            if is_cut_off and progress.state == "failed":
                self._withdraw()
            else:
                percent = progress.percent if progress.state == "installing" else 0
                self._enter(progress.state, percent, progress.cause, progress.message)
        elif image == self.row.version and progress.state != "trial":
            self._enter("updated")
        elif is_cut_off:
            self._withdraw()
        elif self.state not in DOWNLOADING or not progress.compatible:
            self._enter("failed", 0, "forgotten", "The device no longer knows of this update.")
        if was_silent:
            self.values["changed"] = clock.now()
        elif self.state in UNFINISHED and self.values["changed"] < clock.now() - STALLED_AFTER:
            self._enter("failed", 0, "stalled", "It made no progress for an hour.")

    def begin(self, connection: sa.Connection, progress: Progress, image: str) -> None:
        row = self.row
        if not (row.is_open and row.rollout_state in _OFFERING):
            return
        has_bundle = row.compatible == progress.compatible
        if reason := obstacle(image, progress.compatible, row.version, has_bundle):
            self._enter("skipped", message=reason)
            return
        is_retry = progress.target == row.version and progress.state in _FAILURES
        self._enter("offered", cause=_RETRY * is_retry)
        protected = json.dumps(policies.protected(connection, row.device_id), sort_keys=True)
        self.values |= {"ticket": secrets.token_hex(16), "from_image": image}
        self.values["protected"] = protected

    def offer(self) -> dict[str, str] | None:
        if self.state in DOWNLOADING and self.row.rollout_state in _SERVING:
            return {"ticket": self.values["ticket"], "version": self.row.version}
        return None


def in_progress(connection: sa.Connection, devices: Iterable[int]) -> dict[int, list[Update]]:
    """Oldest first. A device may still be finishing an earlier rollout's update."""
    found: dict[int, list[Update]] = defaultdict(list)
    for batch in bulk.batches(devices):
        for row in connection.execute(_IN_PROGRESS, {"ids": batch}):
            found[row.device_id].append(Update(row))
    return found


def save(connection: sa.Connection, touched: Iterable[Update]) -> None:
    changed = (u for u in touched if any(getattr(u.row, k) != v for k, v in u.values.items()))
    bulk.update(connection, updates, [each.values for each in changed])


def latest(connection: sa.Connection, device: int) -> Row | None:
    query = (
        sa.select(updates, rollouts.c.version)
        .join_from(updates, rollouts)
        .where(updates.c.device_id == device, updates.c.stage > 0)
        .order_by(updates.c.id.desc())
    )
    return connection.execute(query.limit(1)).first()


def export(update: Row) -> dict[str, Any]:
    shown = ("state", "percent", "cause", "message", "stage", "from_image")
    return {key: getattr(update, key) for key in shown} | {"changed": clock.iso(update.changed)}
