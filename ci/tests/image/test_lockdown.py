# SPDX-License-Identifier: MIT
"""The device as the production image has it, with the kernel locked down."""

import pytest

from utiles_lab.emulator.device import Device
from utiles_lab.trees import File


@pytest.mark.slow
def test_every_service_runs_and_no_setting_opens_the_debug_switch() -> None:
    device = Device("virt")
    device.root.enable("utiles-lockdown.service")
    settings = b"kernel.utile.allow_debug = 1\nkernel.utile.max_tiles = 12345\n"
    device.root.add_file("/etc/sysctl.d/debug.conf", File(settings))
    with device:
        device.sh("systemctl is-system-running --wait || { systemctl --failed; false; }")
        assert "[confidentiality]" in device.sh("cat /sys/kernel/security/lockdown")
        values = device.sh("cd /proc/sys/kernel/utile && cat allow_debug max_tiles")
        assert values.split() == ["0", "12345"]
        assert "Violations:  0 " in device.sh("utilectl status")
