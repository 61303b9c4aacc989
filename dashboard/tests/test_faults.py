# SPDX-License-Identifier: MIT
import csv
import io

from harness.reports import violation
from utiles_dashboard import clock

from .support import Clock, Dashboard, error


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
