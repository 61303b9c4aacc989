# SPDX-License-Identifier: MIT
"""Requests that share a transaction."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from harness import processes
from harness.reports import AUDIT, Json, process, state, violation
from utiles_dashboard import clock, enrolment, fleet, ingest, protocol, rations
from utiles_dashboard.group_commit import GroupCommit

from .support import Clock, Dashboard, Device


def behind_a_slow_commit(*items: str) -> tuple[list[list[str]], list[Future[str]]]:
    """Returns the groups in which the items were tried. An item's key is its first letter."""
    groups: list[list[str]] = []
    gate = threading.Event()

    def store(group: Sequence[str]) -> list[str]:
        groups.append(list(group))
        assert gate.wait(processes.PATIENCE_S)
        if "bad" in group:
            raise ValueError("bad")
        if "full" in group:
            raise sa.exc.OperationalError("", None, OSError("disk full"))
        return [item.upper() for item in group]

    commit = GroupCommit(store)
    with ThreadPoolExecutor(len(items) + 1) as pool:
        pool.submit(commit.submit, "slow", "slow")
        processes.wait_for(lambda: groups)
        answers: list[Future[str]] = []
        for item in items:
            answers.append(pool.submit(commit.submit, item[0], item))
            processes.wait_for(lambda: commit._waiting.qsize() == len(answers))
        assert not any(answer.done() for answer in answers)
        gate.set()
    return groups[1:], answers


def test_those_that_wait_go_together_but_a_key_keeps_its_order() -> None:
    groups, answers = behind_a_slow_commit("a1", "b1", "a2", "c1")
    assert groups == [["a1", "b1", "c1"], ["a2"]]
    assert [answer.result() for answer in answers] == ["A1", "B1", "A2", "C1"]


def test_one_item_cannot_fail_the_others() -> None:
    _, (first, bad, last) = behind_a_slow_commit("a", "bad", "c")
    assert (first.result(), last.result()) == ("A", "C")
    assert isinstance(bad.exception(), ValueError)


def test_a_failed_database_is_tried_once() -> None:
    groups, answers = behind_a_slow_commit("a", "full")
    assert groups == [["a", "full"]]
    assert all(isinstance(answer.exception(), sa.exc.OperationalError) for answer in answers)


def delivery(device: Device, content: Json | bytes) -> ingest.Delivery:
    with device.dashboard.db.read() as connection:
        number = fleet.get(connection, device.uid).id
    if isinstance(content, bytes):
        return ingest.Delivery(number, clock.now(), metrics=content)
    return ingest.Delivery(number, clock.now(), protocol.report(protocol.Fields(content)), 30)


def test_devices_in_one_transaction_stay_apart(dashboard: Dashboard, time: Clock) -> None:
    old, new = dashboard.device("old", "1.0"), dashboard.device("new", "2.0")
    quiet, revoked = dashboard.device("quiet"), dashboard.device("revoked")
    # The same boot, stream and numbers.
    new.boot = old.boot
    repeated = old.report(violation(1, count=2), state=state(process()))
    old.post(repeated)
    new.send(state=state(process()))
    enrolment.revoke(dashboard.db, revoked.uid, by="ann")
    time.advance(clock.MINUTE)

    later = old.report(violation(2, time_ms=0), state=state(process(hits=5)))
    group = [
        delivery(new, new.report(violation(1), violation(2), state=state(process(policy=AUDIT)))),
        delivery(revoked, revoked.report(violation(3))),
        delivery(old, later | {"events": repeated["events"] + later["events"]}),
        delivery(quiet, b"page"),
    ]
    outcomes = ingest.store(dashboard.db, group)
    assert outcomes == [ingest.Outcome(2, 0), None, ingest.Outcome(1, 1), ingest.Outcome()]
    faults = dashboard.faults(sort="count")
    assert [(f["count"], f["devices"], f["first_image"]) for f in faults] == [
        (3, 2, "1.0"),
        (2, 2, "1.0"),
    ]
    details = [device.details() for device in (old, new, quiet, revoked)]
    assert [sum(each["series"]["violations"]) for each in details] == [3, 2, 0, 0]
    assert [each["protection"] for each in details] == ["enforcing", "audit", "unknown", "unknown"]
    assert [event["device_name"] for event in dashboard.events("policy")] == ["new"]


def test_each_device_keeps_its_own_ration(
    dashboard: Dashboard, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(rations, "SHARED_SITES", 2)
    monkeypatch.setattr(rations, "OWN_SITES", 1)
    noisy, other = dashboard.device(), dashboard.device()
    group = [
        delivery(noisy, noisy.report(*map(violation, range(9)))),
        delivery(other, other.report(violation(tile_name="real"))),
    ]
    ingest.store(dashboard.db, group)
    assert sorted(fault["count"] for fault in dashboard.faults()) == [1, 1, 1, 7]
    assert len(dashboard.faults(q="real")) == 1


def test_more_rows_than_fit_in_a_statement(dashboard: Dashboard) -> None:
    devices = [dashboard.device() for _ in range(5)]
    events = [violation()] * protocol.MAX_EVENTS
    ingest.store(dashboard.db, [delivery(each, each.report(*events)) for each in devices])
    assert [len(dashboard.events("violation", device=d.uid)) for d in devices] == [500] * 5
