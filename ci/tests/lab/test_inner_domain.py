# SPDX-License-Identifier: MIT
"""A buggy driver reaches neither a tile nor what guards it, and does with utile.inner=off."""

import subprocess

import pytest

from utiles_lab.architecture import ARCH
from utiles_lab.builds.kernel import Kernel
from utiles_lab.emulator import program, qemu
from utiles_lab.errors import LabError, Status

pytestmark = pytest.mark.arm64_only

READ = {"access": "read", "action": "oops", "name": r"stray_read\x20[stray]"}
WRITE = {"access": "write", "action": "oops", "name": r"stray_write\x20[stray]"}
TARGETS = ("tile", "entry", "ring", "rules", "allow-list")
ATTEMPTS = {
    **{f"read {each}": READ for each in TARGETS},
    **{f"write {each}": WRITE for each in (*TARGETS, "switch")},
    "over-read": READ,
    "probe tile": {"access": "read", "action": "efault", "name": "copy_from_kernel_nofault"},
}


def distances(vmlinux, *names):
    lines = subprocess.check_output([f"{ARCH.cross}nm", vmlinux], text=True).splitlines()
    symbols = {line.split()[-1]: line.split()[0] for line in lines}
    return [str(int(symbols[name], 16) - int(symbols["init_task"], 16)) for name in names]


def buggy_guest(programs, *arguments):
    kernel = Kernel.load("production")

    def add(root, argv):
        script = 'insmod stray.ko && echo 0 >/proc/sys/kernel/panic_on_oops && exec "$@"'
        return ["sh", "-c", script, "sh", *program.add_program(root, argv)]

    places = distances(kernel.build() / "vmlinux", "hidden_ring", "hidden_debug_switch")
    argv = [str(programs / "stray.c"), *places]
    root = program.prepare(argv, [str(kernel.module("stray"))], add=add)
    return qemu.Guest(kernel.build(), root, arguments=arguments)


def results(output):
    return dict(line.split(": ", 1) for line in output.splitlines())


def test_each_attempt_fails_and_is_recorded(programs):
    output = bytearray()
    with pytest.raises(LabError, match="utile: stopped a stray access") as raised:
        buggy_guest(programs).run(output.extend, output.extend)
    assert raised.value.status == Status.KERNEL_CRASH

    found = results(output.decode())
    assert (found.pop("contents"), found.pop("switch")) == ("the tile's secret", "0")
    assert found.keys() == ATTEMPTS.keys()
    for attempt, line in found.items():
        record = dict(field.split("=") for field in line.split() if "=" in field)
        expected = ATTEMPTS[attempt] | {"cause": "stray", "origin": "kernel", "comm": "stray"}
        assert {key: record.get(key) for key in expected} == expected, attempt
        # No address of the kernel's leaves it.
        assert int(record["addr"], 16) == int(record["pc"], 16) == 0


def test_each_attempt_succeeds_without_the_protection(programs):
    found = results(buggy_guest(programs, "utile.inner=off").output())
    assert (found.pop("contents"), found.pop("switch")) == ("The tile's secret", "1")
    assert found == dict.fromkeys(ATTEMPTS, "reached")
