# SPDX-License-Identifier: MIT
from harness.reports import AUDIT, ENFORCE, HTTPD, process, state
from utiles_dashboard import clock

from .support import Clock, Dashboard, words


def test_a_device_falls_silent_and_returns(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    device.send()
    time.advance(90 * clock.SECOND)
    assert dashboard.names(status="online") == ["pump"]
    time.advance(30 * clock.SECOND)
    assert dashboard.names(status="silent") == ["pump"]
    assert dashboard.api("fleet")["devices"]["online"] == 0
    device.send()
    assert device.details()["status"] == "online"


def test_rates_and_thrashing(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()

    def send(busy: int, total: int, **counters: int) -> None:
        # It evicts as often, but nearly always hits.
        healthy = process(
            2, "/bin/healthy", ENFORCE, **counters | {"hits": counters["misses"] * 99}
        )
        cpu = {"busy_ms": busy, "total_ms": total}
        device.send(state=state(process(1, HTTPD, ENFORCE, **counters), healthy, cpu=cpu))
        time.advance(10 * clock.SECOND)

    send(0, 1000, hits=9000, misses=10, evictions=10)
    assert device.details()["thrashing"] == 0
    send(300, 2000, hits=10_000, misses=3010, evictions=3010)
    details = device.details()
    first, second = details["state"]["processes"]
    assert (first["hit_rate"], first["evictions_per_s"], first["thrashing"]) == (0.25, 300, True)
    assert not second["thrashing"]
    assert (details["cpu"], details["memory"]) == (0.3, 0.25)
    assert dashboard.names(status="thrashing") == ["pump"]
    page = words(dashboard.browser().get(f"/devices/{device.uid}"))
    assert "httpd (pid 1) is thrashing the domain cache" in page

    device.reboot("1.0")
    send(0, 1000, hits=1, misses=5, evictions=5)
    assert not dashboard.names(status="thrashing")
    assert sum(dashboard.api("fleet")["series"]["evictions"]) == 2 * 3015
    assert [event["detail"] for event in dashboard.events("thrashing")] == [HTTPD]


def test_protection_is_what_runs(dashboard: Dashboard) -> None:
    installed = [{"program": HTTPD, "text": ENFORCE}]
    cases = [
        ("enforcing", state(process())),
        ("enforcing", state(policies=installed)),
        ("enforcing", state(process(policy=""))),
        ("audit", state(process(policy=AUDIT), policies=installed)),
        ("audit", state(process() | {"violation": "audit"})),
        ("off", state(process(policy=""), policies=installed)),
        ("off", state(policies=[{"program": HTTPD, "text": "mode = off"}])),
        ("broken", state(process(), policies=[{"program": HTTPD, "error": "3: unknown key"}])),
        ("none", state()),
        ("unsupported", state(policies=installed, supported=False)),
    ]
    for expected, reported in cases:
        device = dashboard.device(expected)
        assert device.details()["protection"] == "unknown"
        device.send(state=reported)
        assert device.details()["protection"] == expected
    assert len(dashboard.names(status="not_enforcing")) == 7


def test_drift_has_a_diff_and_ends(dashboard: Dashboard, time: Clock) -> None:
    for name in ("a", "b"):
        dashboard.device(name).send(state=state(process()))
    odd, bare = dashboard.device("odd"), dashboard.device("bare")
    odd.send(state=state(process(policy=AUDIT)))
    bare.send(state=state())
    dashboard.device("another product", "kiosk").send(state=state())
    dashboard.keep_house()
    assert dashboard.names(status="drifting") == ["bare", "odd"]
    (program,) = dashboard.api("policies")["policies"]
    usual, audit, missing = program["variants"]
    assert (usual["devices"], usual["diff"]) == (2, [])
    assert audit["diff"] == ["-mode = enforce", "+mode = audit"]
    assert dashboard.names(program=HTTPD, variant=audit["id"]) == ["odd"]
    assert dashboard.names(program=HTTPD, variant=missing["id"]) == ["bare"]
    browser = dashboard.browser()
    for path in ("/policies?show=audit", "/policies?show=drift", f"/devices/{odd.uid}"):
        assert "- mode = enforce+ mode = audit" in words(browser.get(path))

    time.advance(clock.SECOND)
    for device in (odd, bare):
        device.send(state=state(process()))
    dashboard.keep_house()
    assert not dashboard.names(status="drifting")
    assert "No program matches" in words(browser.get("/policies?show=drift"))
    assert [event["device"] for event in dashboard.events("policy")] == [odd.uid, bare.uid]
