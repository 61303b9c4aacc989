# SPDX-License-Identifier: MIT
"""Stages, progress, and what halts a rollout."""

from typing import Any

import pytest
import sqlalchemy as sa

from harness.reports import AUDIT, HTTPD, process, state, unprotected, violation
from utiles_dashboard import clock, schema, stages

from .support import Clock, Dashboard, error, submit, words
from .updating import Rollout, Updatable, bundle, upload


def pumps(dashboard: Dashboard, number: int) -> list[Updatable]:
    return [Updatable(dashboard, f"pump-{n}") for n in range(number)]


def offered(fleet: list[Updatable]) -> list[Updatable]:
    return [each for each in fleet if each.report()]


def test_stages_take_turns(dashboard: Dashboard, time: Clock) -> None:
    fleet, outsider = pumps(dashboard, 5), Updatable(dashboard, "outsider")
    dashboard.change("PATCH", "devices", ids=[each.uid for each in fleet], group="Hall")
    rollout = Rollout(dashboard, group="Hall", stages=[1, 2, 50], watch_s=60)
    for stage, size in enumerate((1, 2, 2), 1):
        wave = offered(fleet)
        assert len(wave) == size
        for each in wave:
            assert rollout.look()["stage"] == stage
            each.update()
        time.advance(59 * clock.SECOND)
        assert [rollout.look()[key] for key in ("stage", "state")] == [stage, "running"]
        assert not offered(fleet)
        time.advance(clock.SECOND)
        rollout.look()
    assert rollout.look()["state"] == "done"
    assert set(rollout.devices("state", "from_image", "image").values()) == {
        ("updated", "1.0", "1.1")
    }
    assert not outsider.report()
    steps = [event["reason"] for event in dashboard.events("update", device=fleet[0].uid)]
    assert sorted(steps) == ["installing", "offered", "restarting", "trial", "updated"]
    assert [entry["action"] for entry in dashboard.api("audit", q="rollout")["audit"]] == [
        "finished rollout 1",
        "opened stage 3 of rollout 1",
        "opened stage 2 of rollout 1",
        "started rollout 1, of 1.1 to Hall",
    ]


def test_each_board_gets_its_own_bundle_or_a_reason(dashboard: Dashboard) -> None:
    three, four = Updatable(dashboard, "three"), Updatable(dashboard, "four", board="pi4")
    Updatable(dashboard, "five", board="pi5")
    Updatable(dashboard, "same", "1.1")
    Updatable(dashboard, "later", "1.10")
    released = dashboard.device("released")
    released.send(state=state())
    upload(dashboard, bundle("1.1", "pi4"))
    rollout = Rollout(dashboard)
    assert offered([three, four]) == [three, four]
    assert (three.download().data, four.download().data) == (bundle("1.1"), bundle("1.1", "pi4"))
    assert released.send(state=state()).keys() == {"stored", "duplicates", "interval_s"}
    assert rollout.devices("state", "message") == {
        "three": ("offered", ""),
        "four": ("offered", ""),
        "five": ("skipped", "There is no bundle of this version for pi5."),
        "same": ("skipped", "It already runs this image."),
        "later": ("skipped", "It runs a later image, 1.10."),
        "released": ("skipped", "Its image cannot be updated, or it has not reported yet."),
    }


def test_pausing_lets_downloads_finish_and_stopping_does_not(dashboard: Dashboard) -> None:
    busy, late, idle = pumps(dashboard, 3)
    rollout = Rollout(dashboard)
    busy.begin()
    late.begin()
    rollout.steer("pause")
    assert offered([busy, idle]) == [busy]
    assert busy.download("0-3").status_code == 206
    rollout.steer("stop")
    assert not offered([busy, idle])
    assert busy.download("0-3").status_code == 404
    busy.report(state="failed", cause="download")
    late.restart("1.1", state="idle")
    assert rollout.devices() == {"pump-0": "skipped", "pump-1": "updated", "pump-2": "skipped"}
    resume = dashboard.client.patch(
        "/api/v1/rollouts/1", json={"action": "resume"}, headers=dashboard.admin
    )
    assert error(resume) == (409, "conflict")

    again = Rollout(dashboard)
    assert offered([busy, idle]) == offered([busy, idle]) == [busy, idle]
    busy.update()
    assert again.devices() == {"pump-0": "updated", "pump-1": "skipped", "pump-2": "offered"}


def harm(device: Updatable, kind: str, time: Clock) -> None:
    if kind == "rollback":
        device.try_it()
        device.restart("1.0", state="rolled-back", cause="services", message="httpd failed.")
        return
    device.update()
    if kind == "silence":
        time.advance(7 * clock.MINUTE)
    elif kind == "fault":
        device.device.send(violation(0x2000))
    else:
        pigz = process(9, "/usr/bin/pigz")
        device.state = {
            "verdict": state(unprotected()),
            "audit": state(process(policy=AUDIT)),
            "no policy": state(pigz),
        }[kind]
        device.report()


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("rollback", "rolled back. httpd failed."),
        ("silence", "fell silent after its update."),
        ("fault", "showed a new fault: httpd+0x2000 read tls-key."),
        *((kind, f"does not protect {HTTPD}.") for kind in ("verdict", "audit", "no policy")),
    ],
)
def test_trouble_halts_it(dashboard: Dashboard, time: Clock, kind: str, reason: str) -> None:
    first, second, third = pumps(dashboard, 3)
    rollout = Rollout(dashboard)
    harm(first, kind, time)
    second.begin()
    halted = rollout.look()
    assert (halted["state"], halted["reason"]) == ("halted", f"pump-0 {reason}")
    assert [each["device"] for each in halted["troubles"]] == [first.uid]
    assert not offered([second, third])
    assert second.download("0-3").status_code == 404
    second.report(state="failed", cause="download")
    assert rollout.devices()["pump-1"] == "waiting"
    browser = dashboard.browser("viewer")
    assert all(reason in words(browser.get(path)) for path in ("/", "/updates", "/rollouts/1"))
    assert 'utiles_fleet_rollouts{state="halted"} 1' in browser.get("/metrics").text
    with dashboard.db.read() as connection:
        (notice,) = connection.execute(sa.select(schema.notices))
    assert notice.text == f"Halted rollout 1, of 1.1 to the whole fleet. pump-0 {reason}"

    # A fault or a program is accepted for every device, and a device's own fate only for itself.
    rollout.steer("resume")
    assert rollout.look()["state"] == "running"
    harm(second, kind, time)
    assert rollout.look()["state"] == ("halted" if kind in ("rollback", "silence") else "running")


def test_what_was_wrong_before_does_not_halt_it(dashboard: Dashboard) -> None:
    device = Updatable(dashboard)
    device.state = state(unprotected())
    dashboard.device("other").send(violation())
    rollout = Rollout(dashboard)
    device.update()
    device.device.send(violation(), violation(0x2000))
    dashboard.set_state(2, "ignored")
    assert [rollout.look()[key] for key in ("state", "troubles")] == ["done", []]


def test_some_trouble_can_be_allowed(dashboard: Dashboard, time: Clock) -> None:
    first, second, _ = pumps(dashboard, 3)
    rollout = Rollout(dashboard, tolerance=1)
    harm(first, "rollback", time)
    assert rollout.look()["state"] == "running"
    harm(second, "fault", time)
    assert rollout.look()["reason"].endswith("In all, 2 devices are in trouble.")


def test_a_stage_waits_for_a_device_that_is_not_heard(dashboard: Dashboard, time: Clock) -> None:
    fleet = pumps(dashboard, 2)
    rollout = Rollout(dashboard, stages=[50], watch_s=150)
    offered(fleet)[0].update()
    time.advance(3 * clock.MINUTE)
    assert [rollout.look()[key] for key in ("state", "stage")] == ["running", 1]
    # The dashboard itself has been down.
    time.advance(clock.HOUR)
    stages.supervise(dashboard.db, clock.now())
    assert [dashboard.api(rollout.path)[key] for key in ("state", "stage")] == ["running", 1]
    assert not offered(fleet)
    assert rollout.look()["stage"] == 2


def test_a_device_that_was_off_gets_it_later(dashboard: Dashboard, time: Clock) -> None:
    off, never = pumps(dashboard, 2)
    time.advance(clock.DAY)
    on = Updatable(dashboard, "on")
    rollout = Rollout(dashboard, stages=[1])
    on.update()
    assert [rollout.look()["state"] for _ in range(2)] == ["running", "done"]
    time.advance(clock.DAY)
    off.update()
    Rollout(dashboard, "1.2")
    assert (never.report() or {})["version"] == "1.2"
    assert rollout.devices() == {"on": "updated", "pump-0": "updated", "pump-1": "skipped"}


def test_a_failure_has_its_cause_and_can_be_tried_again(dashboard: Dashboard) -> None:
    device = Updatable(dashboard)
    rollout = Rollout(dashboard)
    device.begin()
    assert device.device.details()["update"]["percent"] == 40
    assert not device.report(state="failed", cause="signature", message="It is <not> signed.")
    assert rollout.devices("state", "cause") == {"pump": ("failed", "signature")}
    assert rollout.look()["reason"] == "No device of stage 1 could update. It is <not> signed."
    assert "It is <not> signed." in words(dashboard.browser().get(f"/devices/{device.uid}"))

    rollout.steer("resume")
    offer = device.report()
    assert offer
    assert device.report() == offer
    assert not device.report(ticket=offer["ticket"])
    assert rollout.look()["state"] == "halted"


def test_a_restart_in_mid_download_is_no_failure(dashboard: Dashboard, time: Clock) -> None:
    device = Updatable(dashboard)
    rollout = Rollout(dashboard)
    device.begin()
    offer = device.offer
    time.advance(clock.DAY)
    device.restart("1.0", state="idle", target=None)
    assert device.offer == offer
    device.try_it()
    # Early in a boot, the installer has no status yet.
    device.device.send(state=state(process()))
    assert rollout.devices() == {"pump": "trial"}


def test_no_device_holds_a_stage_up_for_ever(dashboard: Dashboard, time: Clock) -> None:
    good, stuck, revoked, reflashed = pumps(dashboard, 4)
    rollout = Rollout(dashboard)
    good.update()
    stuck.begin()
    revoked.begin()
    dashboard.change("POST", f"devices/{revoked.uid}/revoke")
    assert revoked.download("0-3").status_code == 404
    for _ in range(41):
        assert rollout.look()["state"] == "running"
        time.advance(90 * clock.SECOND)
        offered([good, stuck])
        reflashed.device.send(state=state())
    assert rollout.look()["state"] == "done"
    assert rollout.devices("state", "cause") == {
        "pump-0": ("updated", ""),
        "pump-1": ("failed", "stalled"),
        "pump-2": ("skipped", ""),
        "pump-3": ("skipped", ""),
    }


def test_a_fault_shows_as_resolved_in_the_new_image(dashboard: Dashboard, time: Clock) -> None:
    device, browser = Updatable(dashboard), dashboard.browser()
    device.device.send(violation())
    dashboard.set_state(1, "resolved", next_image=True)
    Rollout(dashboard)
    assert dashboard.api("faults/1")["resolved_in"] is None
    device.update()
    assert dashboard.api("faults/1")["resolved_in"] == "1.1"
    assert "Resolved in image 1.1" in words(browser.get("/faults/1"))
    assert "read tls-key Resolved" in words(browser.get("/rollouts/1"))
    time.advance(clock.SECOND)
    device.device.send(violation())
    assert dashboard.api("faults/1")["resolved_in"] is None
    assert "read tls-key On 1 device" in words(browser.get("/rollouts/1"))


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"version": "9"}, "no bundle has the version '9'"),
        ({"group": "Nowhere"}, "there is no device in Nowhere"),
        *(({"stages": bad}, "rising percentages") for bad in ([50, 10], [0], [101], [5, 5])),
        ({"watch_s": -1}, "watch_s: expected an integer"),
        ({"version": "1.0"}, "no device can take 1.0. It already runs this image."),
    ],
)
def test_a_bad_plan_is_refused(plain: Dashboard, plan: dict[str, Any], message: str) -> None:
    Updatable(plain)
    for version in ("1.0", "1.1"):
        upload(plain, bundle(version))
    body = {"version": "1.1"} | plan
    response = plain.client.post("/api/v1/rollouts", json=body, headers=plain.admin)
    assert message in response.get_json()["error"]["message"]
    assert not plain.api("rollouts")["rollouts"]


def test_the_form_starts_only_one(plain: Dashboard) -> None:
    pumps(plain, 4)
    upload(plain, bundle("1.1"))
    browser, form = plain.browser(), {"version": "1.1", "watch": "0", "tolerance": "0"}
    assert "whole percentages" in submit(browser, "/rollouts", **form, stages="half").text
    assert submit(browser, "/rollouts", **form, stages=" 25 %, 50%;100 ").location == "/rollouts/1"
    assert [stage["waiting"] for stage in plain.api("rollouts/1")["stages"]] == [1, 1, 2]
    assert "1 has some of these devices" in submit(browser, "/rollouts", **form, stages="5").text
