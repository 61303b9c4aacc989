# SPDX-License-Identifier: MIT
from harness.reports import AUDIT, ENFORCE, HTTPD, process, state, unprotected, violation
from utiles_dashboard import clock

from .support import Clock, Dashboard, submit, words


def test_a_device_falls_silent_and_returns(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    assert (device.details()["status"], dashboard.names(status="online")) == ("waiting", [])
    device.send(state=state())
    time.advance(90 * clock.SECOND)
    assert dashboard.names(status="online") == ["pump"]
    time.advance(30 * clock.SECOND)
    assert dashboard.names(status="silent") == ["pump"]
    assert dashboard.api("fleet")["devices"]["online"] == 0
    assert device.details()["cpu"] is None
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
    browser = dashboard.browser()
    assert HTTPD in words(browser.get("/devices?status=thrashing"))
    page = words(browser.get(f"/devices/{device.uid}"))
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
        ("unprotected", state(unprotected())),
        ("unprotected", state(process(), unprotected=1)),
        ("enforcing", state(process() | {"protected": True}, unprotected=0)),
        ("ending", state(process(), policies=[{"program": HTTPD, "text": "mode = off"}])),
        ("none", state()),
        ("unsupported", state(policies=installed, supported=False)),
    ]
    for expected, reported in cases:
        device = dashboard.device(expected)
        assert device.details()["protection"] == "unknown"
        device.send(state=reported)
        assert device.details()["protection"] == expected
    assert len(dashboard.names(status="not_enforcing")) == 9
    (ending,) = dashboard.api("devices", status="ending")["devices"]
    page = words(dashboard.browser().get(f"/devices/{ending['id']}"))
    assert f"A restart will end the protection of {HTTPD}" in page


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


def test_the_verdict_is_carried_everywhere(plain: Dashboard) -> None:
    device, viewer = plain.device(), plain.browser("viewer")
    device.send(state=state(unprotected()))
    (problem,) = unprotected()["problems"]
    assert device.details()["unprotected"] == [{"program": HTTPD, **problem}]
    assert problem["cause"] in words(viewer.get("/devices"))
    page = words(viewer.get(f"/devices/{device.uid}"))
    assert f"{HTTPD} is not protected. {problem['cause']} {problem['cure']}" in page
    assert f'code="keys-outside",cure="{problem["cure"]}"' in viewer.get("/metrics").text


def test_a_device_with_two_policies_counts_once(dashboard: Dashboard) -> None:
    for name, reported in {
        "usual": state(process()),
        "bare": state(),
        "broken": state(process(), policies=[{"program": HTTPD, "error": "3: unknown key"}]),
        "two": state(process(), process(2, policy=AUDIT)),
        "forced": state(process() | {"violation": "audit"}),
    }.items():
        dashboard.device(name).send(state=reported)
    dashboard.keep_house()
    assert dashboard.names(status="drifting") == ["bare", "broken", "forced", "two"]
    (program,) = dashboard.api("policies")["policies"]
    assert program["devices"] == 5
    assert all(v["diff"] for v in program["variants"] if v["mode"] == "audit")
    assert "4 differ 2 in audit mode 5 devices" in words(dashboard.browser().get("/policies"))


def test_the_worst_variants_are_shown_and_the_rest_listed(plain: Dashboard, time: Clock) -> None:
    for number in (0, *range(7)):
        time.advance(1)
        plain.device(f"d{number}").send(state=state(process(policy=f"{ENFORCE}; n = {number}")))
    plain.device("audit").send(state=state(process(policy=AUDIT)))
    page = words(plain.browser().get("/policies"))
    assert "+ mode = audit" in page
    assert "2 rarer variants" in page
    assert plain.names(program=HTTPD, variant="hidden") == ["d5", "d6"]


def test_a_loss_is_recent_by_its_own_time(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    time.advance(3 * clock.DAY)
    device.send({"kind": "loss", "count": 5, "time_ms": 0})
    assert not dashboard.names(status="losing")
    device.send({"kind": "loss", "count": 17}, {"kind": "gap"})
    assert "17 events lost and 1 gap" in words(dashboard.browser().get("/devices?status=losing"))


def test_names_sort_as_people_expect(dashboard: Dashboard) -> None:
    ordered = ["alpha", "Émile", "pump-2", "pump-10", "Zeta"]
    for name in sorted(ordered):
        dashboard.device(name)
    assert dashboard.names() == ordered


def test_groups_and_tags_filter_everything(dashboard: Dashboard) -> None:
    token = dashboard.change("POST", "tokens", group="Hall 1", tags=["Canary"])["token"]
    dashboard.enrol(token, "a" * 64, "by token")
    inside, outside, admin = dashboard.device("in"), dashboard.device("out"), dashboard.browser()
    submit(admin, "/devices", do="group", value=" Hall  1", id=[inside.uid])
    submit(admin, "/devices?q=in", do="tag", value="a_b, canary", everything="on")
    dashboard.change("PATCH", "devices", ids=[outside.uid], tag=["axb", "old"], untag=["none"])
    inside.send(violation(count=2), state=state(process(policy=AUDIT)))
    outside.send(violation(count=5), violation(2), state=state(process()))
    assert dashboard.names(tag="CANARY") == dashboard.names(group="Hall 1") == ["by token", "in"]
    assert inside.details()["tags"] == ["a_b", "canary"]

    for scope in ({"tag": "a_b"}, {"group": "Hall 1"}):
        assert [(f["count"], f["devices"]) for f in dashboard.faults(**scope)] == [(2, 1)]
        fleet = dashboard.api("fleet", **scope)
        assert (fleet["devices"]["online"], fleet["faults"]["open"]) == (1, 1)
        assert sum(fleet["series"]["violations"]) == 2
        assert {event["device"] for event in dashboard.events("violation", **scope)} == {inside.uid}
        (program,) = dashboard.api("policies", **scope)["policies"]
        assert [(v["mode"], v["devices"]) for v in program["variants"]] == [
            ("enforce", 0),
            ("audit", 1),
        ]
        assert "Counts and times are only those" in words(admin.get("/faults", query_string=scope))
    (target,) = admin.get("/prometheus/targets?tag=a_b").get_json()
    assert target["labels"]["utiles_group"] == "Hall 1"
