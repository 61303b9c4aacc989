# SPDX-License-Identifier: MIT
"""The violations of gates and sandboxes, from the kernel's lines to the log and the dashboard."""

import pytest
from stand_in import StandIn, total

from utiles_lab.components.fleet.server import Dashboard
from utiles_lab.components.fleet.waiting import eventually

SANDBOX = {"tile": 3, "name": "zlib", "kind": "sandbox", "action": "end-call"}
SYSCALL = {"access": "exec", "cause": "syscall", "action": "end-call"}
# Each differs from another in only one of the fields that gates and sandboxes brought.
VIOLATIONS: list[dict[str, object]] = [
    {},
    {"kind": "gate"},
    {"kind": "gate", **SYSCALL, "syscall": 0},
    {**SANDBOX, "cause": "confined"},
    {**SANDBOX, **SYSCALL, "syscall": 11},
    {**SANDBOX, **SYSCALL, "syscall": 120},
]


def test_the_log_says_what_happened_and_where(device: StandIn) -> None:
    device.record(VIOLATIONS)
    device.start()
    device.stop()
    lines = [line for line in device.log().splitlines() if "violation" in line]
    assert [line.partition('"worker": ')[2] for line in lines] == [
        'read of tile 1 "key" (no-right) at /usr/sbin/server+0xb52: signal',
        'read of gate 1 "key" (no-right) at /usr/sbin/server+0xb52: signal',
        'forbidden system call 0 in gate 1 "key" (syscall) at /usr/sbin/server+0xb52: end-call',
        'read outside sandbox 3 "zlib" (confined) at /usr/sbin/server+0xb52: end-call',
        *(
            f'forbidden system call {number} in sandbox 3 "zlib" (syscall)'
            " at /usr/sbin/server+0xb52: end-call"
            for number in (11, 120)
        ),
    ]


@pytest.mark.parametrize(
    ("machine", "arch", "call"),
    [("armv7l", "arm", "execve"), ("aarch64", "arm64", "listxattr"), ("riscv64", "riscv64", "")],
)
def test_a_number_means_what_it_does_on_the_device(
    device: StandIn, dashboard: Dashboard, machine: str, arch: str, call: str
) -> None:
    device.write("proc/sys/kernel/arch", f"{machine}\n")
    far = {"addr": "0x7fffb7e01010", "pc": "0x5555d04a0b52", "pc_offset": "0x100000b54"}
    violation = {**SANDBOX, **SYSCALL, **far, "syscall": 11, "exe": f"/bin/{machine}"}
    # The first waits in the spool until the next boot.
    device.record([violation])
    device.start()
    device.stop()
    device.boot()
    uid = device.enrol(f"http://127.0.0.1:{dashboard.port}", dashboard.new_token())
    device.record([violation])
    device.start()
    eventually(lambda: total(dashboard.events(uid), syscall_name=call, syscall=11) == 2)
    assert total(dashboard.events(uid), function="server+0x100000b54") == 2
    assert dashboard.api(f"devices/{uid}")["arch"] == arch


def test_each_reaches_the_dashboard(device: StandIn, dashboard: Dashboard) -> None:
    uid = device.enrol(f"http://127.0.0.1:{dashboard.port}", dashboard.new_token())
    device.record(VIOLATIONS * 2)
    device.start()
    eventually(lambda: total(dashboard.events(uid), kind="violation") == 2 * len(VIOLATIONS))
    events = dashboard.events(uid)
    assert total(events, kind="loss") == 0
    assert total(events, tile_name="zlib", action="end-call") == 6
    assert total(events, cause="confined") == 2

    assert total(events, tile_kind="", syscall=None) == 2
    assert total(events, tile_kind="gate", cause="no-right") == 2
    assert total(events, tile_kind="gate", syscall=0) == 2
    assert total(events, tile_kind="sandbox", cause="confined", syscall=None) == 2
    assert total(events, tile_kind="sandbox", cause="syscall", syscall=11) == 2
    assert len({event["fault"] for event in events if event["kind"] == "violation"}) == 6


def test_refusals_and_stray_kernel_code(device: StandIn, dashboard: Dashboard) -> None:
    rule = {"tile": 0, "name": "", "access": "connect", "cause": "rule", "action": "eacces"}
    stray = {"tile": 0, "name": "peek\\x20[bad]", "cause": "stray", "action": "oops"}
    names = ["192.0.2.1:443", "192.0.2.2:443"]
    uid = device.enrol(f"http://127.0.0.1:{dashboard.port}", dashboard.new_token())
    device.record([*({**rule, "destination": name} for name in names), stray])
    device.start()
    eventually(lambda: total(dashboard.events(uid), kind="violation") == 3)
    assert {event["tile_name"] for event in dashboard.events(uid)} >= {*names, "peek [bad]"}
    assert 'connect to "192.0.2.2:443" (rule) at /usr/sbin/server+0xb52: eacces' in device.log()
    assert 'read of protected memory by the kernel\'s "peek [bad]" (stray)' in device.log()
