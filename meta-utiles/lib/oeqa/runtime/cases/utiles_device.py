# SPDX-License-Identifier: MIT
"""The image has booted into the device that its manual describes."""

from oeqa.core.decorator.depends import OETestDepends
from oeqa.runtime.case import OERuntimeTestCase

BOOTED = ["utiles_device.UtilesDeviceTest.test_boot_completes"]
SERVICES = ("apache2", "prometheus-node-exporter", "utiles-collector")


class UtilesDeviceTest(OERuntimeTestCase):
    def output(self, command: str) -> str:
        status, output = self.target.run(command)
        self.assertEqual(status, 0, f"{command}:\n{output}")
        return output

    @OETestDepends(["ssh.SSHTest.test_ssh"])
    def test_boot_completes(self) -> None:
        self.output("systemctl is-system-running --wait || { systemctl --failed; false; }")

    @OETestDepends(BOOTED)
    def test_kernel_enforces_tiles(self) -> None:
        self.assertIn("utile", self.output("cat /sys/kernel/security/lsm").split(","))

    @OETestDepends(BOOTED)
    def test_only_the_data_partition_takes_state(self) -> None:
        self.assertIn("Read-only", self.output("! touch /etc/oeqa 2>&1"))
        for name in ("lib", "log"):
            self.output(f"touch /var/{name}/oeqa && rm /data/{name}/oeqa")

    @OETestDepends(BOOTED)
    def test_firewall_denies_by_default(self) -> None:
        self.assertIn("policy drop", self.output("nft list chain inet utiles input"))

    @OETestDepends(BOOTED)
    def test_services_run_in_sandboxes(self) -> None:
        for name in SERVICES:
            self.output(f"systemctl is-active {name}")
            self.output(f"systemd-analyze security --threshold=20 --no-pager {name}")
