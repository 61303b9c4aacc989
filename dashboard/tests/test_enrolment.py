# SPDX-License-Identifier: MIT
from concurrent.futures import ThreadPoolExecutor

from harness.reports import process, state, violation
from utiles_dashboard import clock, credentials, enrolment, schema

from .support import Clock, Dashboard, bearer, error, submit, words

A, B = "a" * 64, "b" * 64


def test_a_lost_answer_is_safe_to_retry(dashboard: Dashboard, time: Clock) -> None:
    token = credentials.create_token(dashboard.db, clock.HOUR, 1)
    first = dashboard.enrol(token, A)
    time.advance(2 * clock.HOUR)
    again = dashboard.enrol(token, A)
    assert (first.status_code, again.status_code) == (201, 200)
    assert again.get_json() == first.get_json()
    assert dashboard.names() == ["pump"]


def test_a_bad_token_says_what_is_wrong(dashboard: Dashboard, time: Clock) -> None:
    tokens = {
        "revoked": credentials.create_token(dashboard.db, clock.DAY, None),
        "used up": credentials.create_token(dashboard.db, clock.DAY, 1),
        "expired": credentials.create_token(dashboard.db, clock.HOUR, None),
        "unknown": "ute_0",
    }
    credentials.revoke_token(dashboard.db, 1)
    assert dashboard.enrol(tokens["used up"], A).status_code == 201
    time.advance(clock.HOUR)
    for status, token in tokens.items():
        response = dashboard.enrol(token, B)
        assert error(response) == (403, "bad-token")
        assert status in response.text
    dashboard.enrol(tokens["expired"], B)
    refused = {(r["cause"], r["name"], r["count"]) for r in dashboard.api("refusals")["refusals"]}
    assert len(refused) == 4
    assert ("the enrolment token is expired (token 3)", "pump", 2) in refused
    assert error(dashboard.enrol(tokens["expired"], "short")) == (400, "malformed")


def test_devices_that_race_cannot_exceed_a_token(dashboard: Dashboard) -> None:
    token = credentials.create_token(dashboard.db, clock.HOUR, 3)

    def enrol(number: int) -> int:
        body = {"token": token, "secret": f"{number // 2:064x}", "name": "x"}
        return dashboard.app.test_client().post("/api/v1/device/enrol", json=body).status_code

    with ThreadPoolExecutor(6) as pool:
        statuses = sorted(pool.map(enrol, range(12)))
    assert statuses == [200] * 3 + [201] * 3 + [403] * 6


def test_revoking_stops_one_device_only(dashboard: Dashboard) -> None:
    bad, good = dashboard.device("bad"), dashboard.device("good")
    bad.send(violation())
    dashboard.client.post(f"/api/v1/devices/{bad.uid}/revoke", headers=dashboard.admin)
    assert error(bad.post(bad.report(violation()))) == (401, "revoked")
    assert error(bad.send_metrics(b"a 1\n")) == (401, "revoked")
    token = credentials.create_token(dashboard.db, clock.HOUR, None)
    assert error(dashboard.enrol(token, bad.secret)) == (401, "revoked")
    good.send(violation())
    assert (dashboard.names(), dashboard.names(status="revoked")) == (["good"], ["bad"])
    assert dashboard.names(fault=1) == ["bad", "good"]
    assert [r["device"] for r in dashboard.api("refusals")["refusals"]] == [bad.uid]

    enrolment.remove(dashboard.db, bad.uid)
    assert dashboard.names(status="all") == ["good"]
    assert [(f["count"], f["devices"]) for f in dashboard.faults()] == [(1, 1)]
    assert [event["device"] for event in dashboard.events("violation")] == [good.uid]


def test_no_device_can_write_or_read_as_another(dashboard: Dashboard) -> None:
    victim, other = dashboard.device("same"), dashboard.device("same")
    report = victim.report(violation())
    assert other.post(report | {"device": victim.uid}).get_json()["stored"] == 1
    assert victim.details()["violations"] == 0
    # Nor has it used up the victim's sequence numbers.
    assert victim.post(report).get_json()["stored"] == 1
    for path in (f"/api/v1/devices/{victim.uid}", "/api/v1/events", "/prometheus/targets"):
        assert dashboard.client.get(path, headers=dashboard.admin).status_code == 200
        assert dashboard.client.get(path, headers=bearer(other.secret)).status_code == 401
    assert error(victim.post(report, **dashboard.admin)) == (401, "unauthorized")


def test_no_secret_is_stored(plain: Dashboard) -> None:
    token = credentials.create_token(plain.db, clock.HOUR, None)
    key = credentials.create_key(plain.db, "script", "viewer")
    plain.enrol(token, A)
    with plain.db.read() as connection:
        dump = repr([connection.execute(t.select()).all() for t in schema.metadata.sorted_tables])
    for secret in (token, key, A):
        assert secret not in dump
        assert credentials.digest(secret) in dump


def test_a_revoked_board_cannot_use_its_token_again(dashboard: Dashboard) -> None:
    batch, admin = credentials.create_token(dashboard.db, clock.HOUR, 10), dashboard.browser()
    uid = dashboard.enrol(batch, A, serial="a1").get_json()["device"]
    assert "Revoke the token too" in admin.get(f"/devices/{uid}").text
    submit(admin, f"/devices/{uid}/revoke")
    assert error(dashboard.enrol(batch, B, serial="a1")) == (403, "bad-token")
    assert "This board has been revoked" in words(admin.get("/settings/enrolments"))
    assert dashboard.enrol(batch, "c" * 64, serial="a2").status_code == 201
    fresh = credentials.create_token(dashboard.db, clock.HOUR, 1)
    assert dashboard.enrol(fresh, B, serial="a1").status_code == 201


def test_a_reflashed_board_keeps_its_history(dashboard: Dashboard, time: Clock) -> None:
    old, admin = dashboard.device("valve", serial="a1"), dashboard.browser()
    old.send(violation(count=2), state=state(process()))
    dashboard.change("PATCH", "devices", ids=[old.uid], group="Hall")
    time.advance(clock.HOUR)
    new = dashboard.device("raspberrypi", "2.0", serial="a1")
    sent = new.report(violation(count=3), state=state(process(77)))
    new.post(sent)
    assert dashboard.names() == ["raspberrypi", "valve"]
    assert "raspberrypi may be valve" in words(admin.get("/settings/enrolments"))

    assert submit(admin, f"/devices/{new.uid}/rejoin").location == f"/devices/{old.uid}"
    assert new.post(sent).get_json()["duplicates"] == 1
    assert error(old.post(old.report())) == (401, "unauthorized")
    joined = old.details()
    assert [joined[key] for key in ("name", "group", "image", "violations")] == [
        "valve",
        "Hall",
        "2.0",
        5,
    ]
    assert (joined["state"]["processes"][0]["pid"], sum(joined["series"]["violations"])) == (77, 5)
    assert [(f["count"], f["devices"]) for f in dashboard.faults()] == [(5, 1)]

    # A board that still reports is not the one that has just enrolled.
    impostor = dashboard.device(serial="a1")
    time.advance(clock.SECOND)
    new.send()
    assert submit(admin, f"/devices/{impostor.uid}/rejoin").status_code == 409


def test_two_boards_with_one_secret_are_noticed(dashboard: Dashboard) -> None:
    device = dashboard.device()
    first = device.report()
    device.post(first)
    device.reboot("1.0")
    device.send()
    device.post(first | {"boot": first["boot"] | {"clock": "synced"}})
    assert not dashboard.names(status="cloned")
    device.post(first)
    device.send()
    assert dashboard.names(status="cloned") == ["pump"]
    assert len(dashboard.events("cloned")) == 1
