# SPDX-License-Identifier: MIT
"""`make demo`: two devices, a fault in httpd on the dashboard, and the rollout of its fix."""

import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from utiles_lab.components import httpd
from utiles_lab.emulator.device import Device
from utiles_lab.emulator.updatable import UpdatableDevice
from utiles_lab.errors import LabError
from utiles_lab.steps import say
from utiles_lab.trees import File

from . import devices
from .server import Dashboard
from .waiting import eventually

NAMES = ("device-1", "device-2")
USER = "admin"
FIXED_IMAGE = "1.1"

_MODULE = f"{httpd.PTEST}/mod_overread.so"
_FIXED_MODULE = f"{httpd.PTEST}/mod_overread-fixed.so"


def _show(text: str) -> None:
    print(text, flush=True)


def _violate(dashboard: Dashboard, device: Device, name: str) -> int:
    """Returns the fault."""
    (before,) = dashboard.devices(name)
    httpd.violate(device)

    def arrived() -> list[dict[str, Any]]:
        events = [e for e in dashboard.events(before["id"]) if e["kind"] == "violation"]
        return events if sum(event["count"] for event in events) > before["violations"] else []

    event = eventually(arrived, "the violation to reach the dashboard", 600, 0.5)[-1]
    fault = dashboard.api(f"faults/{event['fault']}")
    _show(
        f"On {name}, {fault['function']}() in {fault['exe']} tried to {fault['access']}"
        f' the tile "{fault["tile_name"]}".\n'
        f"  {dashboard.url}/faults/{fault['id']}\n"
    )
    return int(fault["id"])


def _built(path: str) -> Path:
    return httpd.TESTS.install() / path.lstrip("/")


def _upload_fix(dashboard: Dashboard, device: UpdatableDevice, scratch: Path) -> None:
    say(f"building and signing image {FIXED_IMAGE}, in which the bug is fixed")
    bundle, module = scratch / "rootfs.raucb", _built(_FIXED_MODULE)
    device.make_bundle(bundle, FIXED_IMAGE, {_MODULE: File.read(module)})
    devices.pack_debug_files(scratch / "rootfs-dbg.tar.gz", [module])
    _show(f"$ utiles-dashboard bundle upload {bundle.name}")
    _show(dashboard.administer("bundle", "upload", bundle))


def _roll_out(dashboard: Dashboard) -> None:
    plan = {"version": FIXED_IMAGE, "stages": [50, 100], "watch_s": 5}
    path = f"rollouts/{dashboard.api('rollouts', plan)['id']}"
    _show(f"\nRolling it out, one device at a time:\n  {dashboard.url}/{path}")
    shown = dict.fromkeys(NAMES, "waiting")

    def has_ended() -> bool:
        rollout = dashboard.api(path)
        for each in dashboard.api(f"{path}/devices")["devices"]:
            if each["state"] != shown[each["name"]]:
                shown[each["name"]] = each["state"]
                _show(f"  {each['name']}: {each['state']}. {each['message']}".rstrip())
        if rollout["state"] in ("halted", "stopped"):
            raise LabError(f"the rollout has {rollout['state']}. {rollout['reason']}")
        return bool(rollout["state"] == "done")

    eventually(has_ended, "the rollout", 3600, 1)


def _show_resolved(dashboard: Dashboard, fleet: dict[str, UpdatableDevice], fault: int) -> None:
    for device in fleet.values():
        device.wait_for_restart()
        device.output([f"{httpd.PTEST}/violate", "--fixed"], 900)
    found = dashboard.api(f"faults/{fault}")
    if found["resolved_in"] != FIXED_IMAGE:
        raise LabError(f"the fault is {found['state']}, and not resolved in {FIXED_IMAGE}")
    _show(
        "\nBoth devices now answer the same request with no violation.\n"
        f"The fault in {found['function']}() is resolved in image {found['resolved_in']}.\n"
        f"  {dashboard.url}/faults/{fault}\n"
    )


def _wait_for_enter(purpose: str) -> None:
    if sys.stdin.isatty() and sys.stdout.isatty():
        _show(f"Press Enter {purpose}, or Ctrl-C to end the demo.")
        input()


def run() -> None:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="utiles-")))
        dashboard = stack.enter_context(Dashboard(scratch, report_interval=15))
        password = dashboard.administer("user", "add", USER, "--role=admin", "--generate-password")
        fleet = {
            name: devices.prepare_updatable(dashboard, name, scratch / "update-key", [httpd.TESTS])
            for name in NAMES
        }
        devices.upload_debug_files(dashboard, [_built(_MODULE)])

        say("booting two emulated devices, which enrol with the dashboard")
        for device in fleet.values():
            stack.enter_context(device)
        for name in fleet:
            devices.wait_until_online(dashboard, name)
        _show(f"\nDashboard: {dashboard.url}\nName:      {USER}\nPassword:  {password}\n")

        first, second = NAMES
        fault = _violate(dashboard, fleet[first], first)
        stack.enter_context(suppress(EOFError, KeyboardInterrupt))
        _wait_for_enter(f"for a violation on {second}")
        _violate(dashboard, fleet[second], second)
        _wait_for_enter("to roll out a fix")
        _upload_fix(dashboard, fleet[first], scratch)
        dashboard.api(f"faults/{fault}", {"state": "resolved", "next_image": True}, "PATCH")
        _roll_out(dashboard)
        _show_resolved(dashboard, fleet, fault)
        _wait_for_enter("when you have looked around")
