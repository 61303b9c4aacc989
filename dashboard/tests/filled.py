# SPDX-License-Identifier: MIT
"""A small fleet that has some of everything that a page can show."""

from collections.abc import Callable

from harness import processes
from harness.reports import AUDIT, ENFORCE, HTTPD, process, state, unprotected, violation
from utiles_dashboard import channels, clock, credentials, enrolment, notices

from .support import PASSWORD, Dashboard
from .updating import Rollout, Updatable, bundle, upload


def _roll_out(dashboard: Dashboard) -> None:
    fleet = [Updatable(dashboard, f"valve-{n}", "1.4.0") for n in range(6)]
    dashboard.change("PATCH", "devices", ids=[each.uid for each in fleet], group="Field")
    Rollout(dashboard, "1.5.0", group="Field", stages=[60], watch_s=1800)
    good, bad, refusing, busy = (each for each in fleet if each.report())
    good.update()
    good.device.send(violation(9, tile_name="tls-ticket"))
    bad.try_it()
    bad.restart("1.4.0", state="rolled-back", cause="services", message="apache2 has failed.")
    refusing.begin()
    refusing.report(state="failed", cause="signature", message="No key of this device signed it.")
    busy.begin()
    upload(dashboard, bundle("1.6.0-20270104133000"))


def fill(dashboard: Dashboard, pause: Callable[[], object]) -> None:
    """`pause` lets a moment pass."""
    db, pigz = dashboard.db, process(9, "/usr/bin/pigz")
    states = {
        "pump-1": state(process() | {"protected": True, "keys": 1}, pigz),
        "pump-2": state(process(), pigz),
        "pump-10": state(unprotected(), pigz),
        "audit": state(process(policy=AUDIT, misses=9000, evictions=9000)),
        "broken": state(process(), policies=[{"program": HTTPD, "error": "3: unknown key"}]),
        "ending": state(process(), policies=[{"program": HTTPD, "text": "mode = off"}]),
        "Ölpumpe & <co>/?#": state(),
        **{f"tuned-{n}": state(process(policy=f"{ENFORCE}; n = {n}")) for n in range(4)},
    }
    devices = []
    for number, (name, reported) in enumerate(states.items()):
        image, arch = "1.5.0" if number > 7 else "1.4.0", "arm64" if name == "pump-2" else ""
        devices.append(dashboard.device(name, image, f"a{number}", arch))
        devices[-1].send(violation(count=number + 1), state=reported)
    first, second, *_, last = devices
    first.send(*[violation(tile_name="tls-session", access="write")] * 30)
    second.send(*(violation(2, tile_name=f"conn-{n}") for n in range(3)))
    second.send(
        {"kind": "loss", "count": 17, "reason": "kernel"}, {"kind": "gap", "reason": "spool"}
    )
    last.send(
        violation(pc=None, tile_name="zlib", tile_kind="sandbox", cause="syscall", syscall=11)
    )
    last.send(violation(3, tile_name="heap"))
    for fault, decision in ((2, "resolved"), (3, "ignored"), (5, "resolved")):
        dashboard.change("PATCH", f"faults/{fault}", state=decision, note="Looked into.")
    pause()
    first.send(violation(tile_name="tls-session", access="write"))
    dashboard.change(
        "PATCH", "devices", ids=[first.uid, second.uid], group="Hall 1", tag=["canary"]
    )

    _roll_out(dashboard)
    enrolment.revoke(db, last.uid, by="ann")
    last.post(last.report())
    dashboard.enrol("ute_0", "0" * 64, "stray", "b1")
    dashboard.device("reflashed", serial="a7")
    credentials.create_token(db, clock.DAY, 5, "Batch", "Hall 2", ["new"])
    credentials.add_user(db, "vic", "viewer", PASSWORD)
    credentials.create_key(db, "0-script", "viewer")
    hook = channels.webhook(f"http://127.0.0.1:{processes.free_port()}/")
    dashboard.keep_house()
    channels.add(db, "#firmware", hook, list(notices.KINDS), "https://fleet.test")
