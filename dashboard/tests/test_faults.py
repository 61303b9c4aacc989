# SPDX-License-Identifier: MIT
import csv
import io

import pytest

from harness.reports import violation
from utiles_dashboard import clock

from .support import Clock, Dashboard, error, submit, words


def test_a_fault_knows_its_devices_and_first_image(dashboard: Dashboard, time: Clock) -> None:
    old, new = dashboard.device("old", "1.0"), dashboard.device("new", "1.1")
    delayed, first = old.report(violation()), time.now
    time.advance(clock.MINUTE)
    new.send(violation(count=100_000), violation(access="write"), violation())
    delayed["boot"]["age_ms"] += clock.MINUTE
    old.post(delayed)
    (fault,) = dashboard.faults(access="read")
    assert (fault["count"], fault["devices"], fault["first_image"]) == (100_002, 2, "1.0")
    assert (fault["first_seen"], fault["last_seen"]) == (clock.iso(first), clock.iso(time.now))
    details = dashboard.api(f"faults/{fault['id']}", range="1h")
    assert [(i["image"], i["count"]) for i in details["images"]] == [("1.0", 1), ("1.1", 100_001)]
    assert details["series"]["violations"][-2:] == [1, 100_001]
    assert dashboard.names(fault=dashboard.faults(access="write")[0]["id"]) == ["new"]


def test_only_a_later_violation_is_a_regression(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    device.send(violation())
    time.advance(clock.MINUTE)
    dashboard.set_state(1, "resolved")
    device.send(violation(time_ms=20_000))
    assert dashboard.faults()[0]["state"] == "resolved"
    assert not dashboard.faults(state="unresolved")
    time.advance(1)
    device.send(violation())
    assert dashboard.faults()[0]["state"] == "regressed"
    dashboard.set_state(1, "open")
    assert dashboard.faults()[0]["state"] == "open"


def test_resolved_in_the_next_image(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    device.send(violation())
    dashboard.set_state(1, "resolved", next_image=True)
    time.advance(clock.MINUTE)
    device.send(violation())
    assert dashboard.faults()[0]["state"] == "resolved"
    device.reboot("2.0")
    device.send(violation())
    assert dashboard.faults()[0]["state"] == "regressed"


def test_search_filters_and_pages(dashboard: Dashboard, time: Clock) -> None:
    a, b = dashboard.device("a", "1.0"), dashboard.device("b", "2.0")
    a.send(violation(tile_name="100%_Key", count=9))
    time.advance(2 * clock.HOUR)
    b.send(violation(tile_name="100 keys", exe="/usr/bin/pigz"))

    def tiles(**query: object) -> list[str]:
        return [fault["tile_name"] for fault in dashboard.faults(**query)]

    assert tiles() == tiles(q="KEY") == ["100 keys", "100%_Key"]
    assert tiles(sort="count") == ["100%_Key", "100 keys"]
    assert tiles(q="%_") == tiles(image="1.0") == tiles(limit=1, page=2) == ["100%_Key"]
    assert tiles(q="pigz 100") == tiles(device=b.uid) == tiles(seen="1h") == ["100 keys"]
    assert tiles(q="' OR 1=1 --") == tiles(q="\0") == []
    assert dashboard.api("faults", limit=1)["total"] == 2
    for query in ("state=x", "page=0", "page=" + "9" * 30, "limit=1001", "sort=id;", "export=x"):
        response = dashboard.client.get(f"/api/v1/faults?{query}", headers=dashboard.admin)
        assert error(response) == (400, "malformed")
        assert query.partition("=")[0] in response.text


def test_paging_through_events_misses_none(dashboard: Dashboard) -> None:
    device = dashboard.device()
    callers = [violation(lr={"file": "/x", "offset": n % 3}, pid=n) for n in range(7)]
    device.send(*callers, violation(tile_name="other"))
    fault = dashboard.faults(q="tls-key")[0]["id"]
    for more in ({}, {"device": device.uid}):
        pids, before = [], ""
        while before is not None:
            page = dashboard.api("events", fault=fault, limit=3, before=before, **more)
            pids += [event["pid"] for event in page["events"]]
            before = page["next"]
        assert pids == [6, 5, 4, 3, 2, 1, 0]


def test_exports_hold_every_match_as_text(plain: Dashboard) -> None:
    name = '=SUM(1,"2")'
    plain.device().send(*(violation(n, tile_name=name) for n in range(120)), violation())
    response = plain.browser("viewer").get("/api/v1/faults?export=csv&q=sum")
    assert "attachment" in response.headers["Content-Disposition"]
    rows = list(csv.DictReader(io.StringIO(response.text)))
    assert [row["tile_name"] for row in rows] == ["'" + name] * 120
    assert [fault["tile_name"] for fault in plain.faults(export="json", q="sum")] == [name] * 120


def test_search_ignores_case_in_any_script(dashboard: Dashboard) -> None:
    escape = violation(access="exec", cause="syscall", syscall=11)
    dashboard.device("Ölpumpe ΟΔΟΣ").send(violation(tile_name="Ключ.(é)"), escape)
    for word, matches in (("ключ.(É)", 1), ("КЛЮЧ", 1), ("ключ..é", 0), ("Forbidden 11", 1)):
        assert len(dashboard.faults(q=word)) == matches, word
    assert dashboard.names(q="ölPUMPE οδος") == ["Ölpumpe ΟΔΟΣ"]


@pytest.mark.parametrize(
    "images", [("1.9.0", "1.10.0"), ("2.0-rc1", "2.0"), ("kiosk-1.4", "kiosk-1.5"), ("9", "10")]
)
def test_a_fault_dates_from_the_earliest_release(
    plain: Dashboard, time: Clock, images: tuple[str, str]
) -> None:
    for image in reversed(images):
        plain.device(image=image).send(violation())
        time.advance(clock.MINUTE)
    assert plain.faults()[0]["first_image"] == images[0]


def test_triage_in_bulk_with_notes(dashboard: Dashboard, time: Clock) -> None:
    device, admin = dashboard.device(), dashboard.browser()
    device.send(*(violation(n, tile_name="key" if n else "heap") for n in range(30)))
    heap = dashboard.faults(q="heap")[0]["id"]
    submit(admin, "/faults?q=key", state="ignored", everything="on")
    assert [fault["id"] for fault in dashboard.faults(state="unresolved")] == [heap]
    submit(admin, "/faults", state="resolved", id=[str(heap)], note="Fixed.\r\nSee <b>log</b>")
    assert submit(admin, "/faults", state="resolved").status_code == 400
    time.advance(clock.SECOND)
    device.send(violation(0, tile_name="heap"), violation(1, tile_name="key"))
    counts = {"open": 0, "regressed": 1, "resolved": 0, "ignored": 29}
    assert dashboard.api("fleet")["faults"] == counts
    assert dashboard.client.get("/metrics", headers=dashboard.admin).text.count('fault="') == 1

    dashboard.change("PATCH", "faults", ids=[heap], note="Again")
    history = [(e["kind"], e["text"]) for e in dashboard.api(f"faults/{heap}")["history"]]
    assert history == [
        ("resolved", "Fixed.\nSee <b>log</b>"),
        ("regressed", "1.0"),
        ("note", "Again"),
    ]
    assert "admin resolved it Fixed. See <b>log</b>" in words(admin.get(f"/faults/{heap}"))
    assert (
        "2,000 characters" in submit(admin, "/faults/1/state", state="note", note="x" * 2001).text
    )


def test_images_are_compared_by_share(dashboard: Dashboard) -> None:
    devices = [dashboard.device(image="1.0") for _ in range(4)]
    for device in devices:
        device.send()
    devices[0].send(violation(count=900))
    for device in devices[:2]:
        device.reboot("1.1")
        device.send(violation())
    shares = [(i["devices"], i["of_devices"]) for i in dashboard.api("faults/1")["images"]]
    assert shares == [(1, 4), (2, 2)]
    viewer = dashboard.browser("viewer")
    assert "100%2 of 2 25%1 of 4" in words(viewer.get("/images"))
    for device in devices:
        device.reboot("1.1")
        device.send()
    assert '<option value="1.0"' in viewer.get("/faults").text
