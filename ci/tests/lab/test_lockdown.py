# SPDX-License-Identifier: MIT
"""The production image's lockdown, on the lab's production kernel."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from utiles_lab.builds.kernel import Kernel
from utiles_lab.components.system import PROJECT

Lab = Callable[..., subprocess.CompletedProcess[bytes]]

ATTEMPTS = """
switch=/proc/sys/kernel/utile/allow_debug
attempt() { if "$@" 2>/dev/null; then echo yes; else echo no; fi; }
put() { echo "$1" >"$2"; }
attempt put 1 $switch
attempt insmod unsigned.ko
"""
LOCKED = f"""
echo 1 >/proc/sys/kernel/utile/allow_debug
sh lockdown && sh lockdown || exit
{ATTEMPTS}
attempt put none /sys/kernel/security/lockdown
attempt put integrity /sys/kernel/security/lockdown
attempt put 0 /sys/module/module/parameters/sig_enforce
attempt insmod altered.ko
attempt insmod signed.ko
cat $switch
"""


def test_root_is_shut_out(lab: Lab, tmp_path: Path) -> None:
    kernel = Kernel.load("production")
    signed, altered = kernel.module("empty", signed=True), tmp_path / "altered.ko"
    altered.write_bytes(signed.read_bytes().replace(b"Does nothing", b"Does all too"))
    files = [f"{kernel.module('empty')}:/tmp/unsigned.ko", f"{signed}:/tmp/signed.ko", altered]
    options = [f"--file={file}" for file in (*files, PROJECT / "lockdown/lockdown")]

    def answers(script: str) -> list[str]:
        result = lab("run", "--machine=virt", *options, "sh", "-c", script)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode().split()

    assert answers(ATTEMPTS) == ["yes", "yes"]
    assert answers(LOCKED) == [*["no"] * 6, "yes", "0"]
