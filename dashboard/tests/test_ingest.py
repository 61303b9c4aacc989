# SPDX-License-Identifier: MIT
import gzip
import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
import sqlalchemy as sa

from harness.reports import HTTPD, Json, address, process, state, unprotected, violation
from utiles_dashboard import clock, health, rations, series
from utiles_dashboard.web import context, prometheus

from .conftest import Start
from .support import Clock, Dashboard, Device, error, words

GZIP = {"Content-Encoding": "gzip"}


def test_the_examples_in_the_manual_are_accepted(plain: Dashboard) -> None:
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text().replace("…", "")
    examples = [json.loads(text) for text in re.findall(r"```json\n(.*?)```", manual, re.S)]
    report = next(each for each in examples if "boot" in each)
    report["state"] = next(each for each in examples if "processes" in each)
    assert plain.device().post(report).get_json() in examples


def test_each_event_is_stored_once(dashboard: Dashboard) -> None:
    device = dashboard.device()
    report = device.report(violation(count=5), violation(), violation())
    assert device.post(report | {"events": report["events"][:2]}).get_json()["stored"] == 2
    answer = device.post(report).get_json()
    assert (answer["stored"], answer["duplicates"]) == (1, 2)
    assert device.post(report).get_json()["stored"] == 0
    # The same numbers in another stream are other events.
    assert device.post(report | {"stream": "t"}).get_json()["stored"] == 3
    assert dashboard.faults()[0]["count"] == device.details()["violations"] == 14
    assert sum(dashboard.api("fleet")["series"]["violations"]) == 14


def test_reports_that_race_are_counted_once(dashboard: Dashboard, start: Start) -> None:
    workers = [dashboard, start(dashboard.settings), start(dashboard.settings)]
    devices = [dashboard.device() for _ in range(4)]
    events = [violation(offset) for offset in range(20)]
    reports = [(d, d.report(*events[:: 1 if n % 2 else -1])) for n, d in enumerate(devices)]

    def post(number: int) -> Json:
        device, report = reports[number % 4]
        twin = Device(workers[number % 3], device.uid, device.secret, device.image)
        return dict(twin.post(report).get_json())

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(post, range(12)))
    assert sum(answer["stored"] for answer in answers) == 80
    assert [(fault["count"], fault["devices"]) for fault in dashboard.faults()] == [(4, 4)] * 20


def disk_full(*_: object) -> None:
    raise sa.exc.OperationalError("", None, OSError("disk full"))


def test_a_failed_report_leaves_nothing(
    dashboard: Dashboard, monkeypatch: pytest.MonkeyPatch
) -> None:
    device = dashboard.device()
    report = device.report(violation())
    with monkeypatch.context() as patch:
        patch.setattr(series.Sums, "write", disk_full)
        response = device.post(report)
    assert error(response) == (503, "busy")
    assert response.headers["Retry-After"]
    assert not dashboard.faults()
    assert device.post(report).get_json()["stored"] == 1


def test_losses_and_gaps_show(dashboard: Dashboard) -> None:
    device = dashboard.device()
    dashboard.device("quiet").send(violation())
    answer = device.send(
        {"kind": "loss", "count": 17, "reason": "kernel"},
        {"kind": "gap", "reason": "power-cut"},
        {"kind": "from-a-later-release"},
    )
    assert answer["stored"] == 2
    assert (device.details()["lost"], device.details()["gaps"]) == (17, 1)
    assert dashboard.names(status="losing") == ["pump"]
    page = words(dashboard.browser().get(f"/devices/{device.uid}"))
    assert "17 events lost" in page
    assert "A gap of unknown size" in page


def test_times_come_from_the_boot(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    device.send()
    heard, started = device.report(violation(1, time_ms=4000)), device.started
    time.advance(clock.DAY)
    device.reboot("1.1")
    device.send(violation(4, time_ms=10**12))
    heard["boot"] |= {"clock": "estimated", "age_ms": 60_000}
    device.post(heard)
    for offset, kind, age in ((2, "synced", 9 * clock.HOUR), (3, "estimated", clock.HOUR)):
        boot = {"id": kind, "clock": kind, "age_ms": age}
        device.post(device.report(violation(offset, time_ms=0)) | {"boot": boot})
    assert [(e["time"], e["approximate"]) for e in dashboard.events("violation")] == [
        (clock.iso(started + 4000), False),
        (clock.iso(time.now - 9 * clock.HOUR), False),
        (clock.iso(time.now - clock.HOUR), True),
        (clock.iso(time.now), False),
    ]
    assert device.details()["image"] == "1.1"
    assert [(e["detail"], e["image"]) for e in dashboard.events("image")] == [("1.0", "1.1")]


def test_a_malformed_report_names_the_cause(plain: Dashboard) -> None:
    device = plain.device()
    good = device.report(violation(), violation())
    packed = gzip.compress(json.dumps(good).encode())
    cases: list[tuple[Any, dict[str, str], int, str]] = [
        (b"{", {}, 400, "not JSON"),
        (b"[" * 100_000, {}, 400, "not JSON"),
        (b"[]", {}, 400, "expected an object"),
        (good | {"boot": None}, {}, 400, "boot: missing"),
        (good | {"boot": good["boot"] | {"age_ms": -1}}, {}, 400, "boot.age_ms"),
        (good | {"stream": "a b"}, {}, 400, "stream"),
        (good | {"events": good["events"][::-1]}, {}, 400, "events[1].seq"),
        (good | {"events": good["events"] * 251}, {}, 413, "more than 500"),
        (b" " * (2**20 + 1), {}, 413, "over 1048576 bytes"),
        (gzip.compress(b" " * (2**20 + 1)), GZIP, 413, "when decompressed"),
        (packed[:-4], GZIP, 400, "whole gzip"),
        (b"{}", GZIP, 400, "not gzip"),
        (packed, {"Content-Encoding": "br"}, 400, "Content-Encoding"),
    ]
    for body, headers, status, cause in cases:
        response = device.post(body, **headers)
        assert error(response) == (status, "malformed" if status == 400 else "too-large"), cause
        assert cause in response.get_json()["error"]["message"]
    assert device.post(packed, **GZIP).get_json()["stored"] == 2


def test_a_bad_event_costs_only_itself(dashboard: Dashboard) -> None:
    device = dashboard.device()
    report = device.report(violation(), violation(pid="x", count=7), violation(), state={"cpu": 1})
    for _ in range(2):
        response = device.post(report)
        assert error(response) == (422, "partly-stored")
        assert "events[1].pid: expected an integer" in response.text
    device.send(violation())
    assert (device.details()["violations"], device.details()["lost"]) == (3, 7)
    assert [event["reason"] for event in dashboard.events("loss")] == ["rejected"]


def _mutations(value: Any) -> Iterator[Any]:
    """The document with each of its values in turn replaced by something extreme."""
    if isinstance(value, dict):
        yield from (value | {key: m} for key, item in value.items() for m in _mutations(item))
    elif isinstance(value, list):
        yield from ([*value[:i], m] for i, item in enumerate(value) for m in _mutations(item))
    yield from (2**63 - 1, 2**63) if isinstance(value, int) else ("\0\ud800" + "𝄞" * 5000, [])


def test_no_value_causes_a_server_error(dashboard: Dashboard) -> None:
    device = dashboard.device()
    one = unprotected() | process(hits=1, misses=1, evictions=1)
    one["tiles"] = one["tiles"][:1]
    loss = {"kind": "loss", "count": 1, "reason": "spool"}
    report = device.report(violation(count=1, last_ms=1, lr=address(1)), loss, state=state(one))
    statuses = set()
    for number, body in enumerate(_mutations(json.loads(json.dumps(report)))):
        text = json.dumps(body).replace(device.boot, f"boot-{number}")
        statuses.add(device.post(text.encode()).status_code)
    assert statuses == {200, 400, 422}
    dashboard.keep_house()
    browser = dashboard.browser()
    pages = ["/", "/faults", "/devices", f"/devices/{device.uid}", "/policies", "/metrics"]
    for path in (*pages, *(f"/faults/{fault['id']}" for fault in dashboard.faults())):
        assert browser.get(path).status_code == 200, path


def test_bytes_that_are_not_text_are_escaped(dashboard: Dashboard) -> None:
    device = dashboard.device()
    body = (
        json.dumps(device.report(violation(comm="@"))).encode().replace(b"@", b"\xff\x1b\xc2\xb5")
    )
    assert device.post(body).status_code == 200
    assert dashboard.events("violation")[0]["comm"] == "\\xff\\x1bµ"


def test_one_device_cannot_flood_the_faults(
    dashboard: Dashboard, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(rations, "SHARED_SITES", 3)
    monkeypatch.setattr(rations, "OWN_SITES", 2)
    noisy = dashboard.device()
    for first in (0, 10):
        noisy.send(*(violation(offset) for offset in range(first, first + 10)))
    assert sorted(fault["count"] for fault in dashboard.faults()) == [1, 1, 1, 17]
    dashboard.device().send(violation(tile_name="real"))
    noisy.send(violation(exe="/bin/other", tile_name="real"))
    assert [fault["exe"] for fault in dashboard.faults(q="real")] == ["/bin/other", HTTPD]
    assert [fault["exe"] for fault in dashboard.faults(q="too many")] == [HTTPD]

    monkeypatch.setattr(prometheus, "_FAULTS_SHOWN", 3)
    page = dashboard.client.get("/metrics", headers=dashboard.admin).text
    assert page.count('tile="real"') == 2
    monkeypatch.setattr(rations, "PROGRAMS", 2)
    noisy.send(*(violation(exe=f"/tmp/{n}") for n in range(5)))
    assert [fault["count"] for fault in dashboard.faults(q="too many programs")] == [5]


def test_numbered_tiles_are_one_fault(dashboard: Dashboard) -> None:
    device = dashboard.device()
    device.send(violation(tile_name="conn-0"), violation(2, tile_name="ed25519"))
    assert {fault["tile_name"] for fault in dashboard.faults()} == {"conn-0", "ed25519"}
    for first in (1, 500, 1000):
        device.send(*(violation(tile_name=f"conn-{n}") for n in range(first, first + 499)))
    device.send(*(violation(3, tile_name=f"tls:{n}") for n in ("0x7f3a", "9be01c44", "17")))
    counts = {fault["tile_name"]: fault["count"] for fault in dashboard.faults()}
    assert counts == {"conn-*": 1498, "ed25519": 1, "tls:*": 3}
    assert dashboard.events("violation")[-1]["tile_name"] == "tls:17"


def test_joiners_are_kept_where_scripts_need_them(plain: Dashboard) -> None:
    names = ["پمپ\u200cبزرگ", "👩\u200d🔧"]
    for name in (*names, "pu\u200dmp"):
        plain.device(name)
    assert set(plain.names()) == {*names, "pu\\u200dmp"}


def test_health_fails_while_reports_cannot_be_stored(
    dashboard: Dashboard, time: Clock, monkeypatch: pytest.MonkeyPatch
) -> None:
    def status() -> int:
        time.advance(health.TRIAL_EVERY)
        return dashboard.client.get("/healthz").status_code

    def read_only(connection: Any, *_: object) -> None:
        connection.execute(statement)

    device, engine = dashboard.device(), dashboard.db.engine
    statement = "PRAGMA query_only = ON"
    if not dashboard.db.is_sqlite:
        statement = "SET default_transaction_read_only = ON"
    assert status() == 200
    sa.event.listen(engine, "checkout", read_only)
    assert (status(), dashboard.names()) == (503, ["pump"])
    sa.event.remove(engine, "checkout", read_only)
    engine.dispose()
    assert status() == 200

    with monkeypatch.context() as patch:
        patch.setattr(series.Sums, "write", disk_full)
        assert (device.post(device.report()).status_code, status()) == (503, 503)
    device.send()
    assert status() == 200


def test_the_rate_limit_is_for_each_device(plain: Dashboard, time: Clock) -> None:
    plain.services.device_limit.per_minute = 2
    noisy, other = plain.device(), plain.device()

    def status(device: Device) -> int:
        return device.post(device.report()).status_code

    assert [status(noisy), status(noisy), status(noisy), status(other)] == [200, 200, 429, 200]
    time.advance(int(noisy.post(b"").headers["Retry-After"]) * clock.SECOND)
    assert status(noisy) == 200


def test_a_large_fleet_reports_less_often(
    plain: Dashboard, time: Clock, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(context, "STATES_PER_SECOND", 1)
    devices = [plain.device() for _ in range(32)]
    assert devices[0].send()["interval_s"] == 30
    time.advance(clock.MINUTE)
    assert devices[0].send()["interval_s"] == 32
