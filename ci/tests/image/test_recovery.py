# SPDX-License-Identifier: MIT
"""A second device, on which things go wrong. It is virt, which has a console and a watchdog."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from tests.image.conftest import Pump, cut_power_when
from tests.image.owner import HOST_KEY, Identity, Owner, new_device
from utiles_lab.device import Device, UnitsFailedError
from utiles_lab.fleet import devices
from utiles_lab.fleet.server import Dashboard
from utiles_lab.steps import output
from utiles_lab.trees import File

NAME = "valve-2"
FILE = "utiles.conf.txt"


@pytest.fixture(scope="module")
def settings(dashboard: Dashboard, owner: Owner) -> str:
    return owner.settings(dashboard, NAME, dashboard.new_token(uses=1))


@pytest.fixture(scope="module")
def device(dashboard: Dashboard, settings: str) -> Iterator[Device]:
    with closing(new_device("virt", dashboard)) as device:
        mistaken = settings.replace("hostname", "hostnmae")
        device.root.add_file(f"/boot/{FILE}", File(mistaken.encode("utf-16")))
        with pytest.raises(UnitsFailedError, match=r"on the device: utiles-provision\.service\n"):
            device.start()
        yield device


def test_a_mistake_is_reported_and_opens_nothing(
    device: Device, settings: str, owner: Owner, dashboard: Dashboard
) -> None:
    files = device.make_disk().boot_files()
    complaint = files["utiles-errors.txt"].decode("utf-8-sig").splitlines()[0]
    assert "line 2" in complaint
    assert complaint in device.console()
    assert files[FILE].decode("utf-16").replace("hostnmae", "hostname") == settings

    assert "Permission denied (publickey)." in owner.log_in(device, Identity.of(device)).stderr
    assert "policy drop" in device.sh("nft list chain inet utiles input")
    assert not dashboard.devices(NAME)


def test_two_devices_share_no_key(pump: Pump, device: Device) -> None:
    assert Identity.of(device).differs_wholly_from(pump.identity)


def test_a_reset_is_not_made_by_accident(device: Device) -> None:
    assert b"give --yes" in device.run(["utiles-reset"]).stderr
    assert b"usage:" in device.run(["utiles-reset", "--yes", "please"]).stderr
    assert "utiles-reset" not in device.sh("ls /boot")


def test_a_reset_erases_everything(
    device: Device, settings: str, owner: Owner, dashboard: Dashboard
) -> None:
    card, old = device.make_disk(), Identity.of(device)
    secret = old.tls_key.encode()
    device.shut_down(argv=["utiles-reset", "--yes"])
    assert secret in card.contents(card.partitions()[2])
    card.put_boot_file(FILE, settings.encode("utf-16"))

    device.start()
    new = Identity.of(device)
    assert new.differs_wholly_from(old)
    assert secret not in card.contents(card.partitions()[2])
    # The request has gone, and so has the complaint.
    assert list(card.boot_files()) == [FILE]
    assert owner.log_in(device, new).stdout == f"{NAME}\n"
    devices.wait_until_online(dashboard, NAME)


def test_the_watchdog_restarts_a_hung_device(device: Device) -> None:
    assert device.sh("systemctl show --value -p RuntimeWatchdogUSec") == "2min\n"
    assert b"busy" in device.run(["tee", "/dev/watchdog0"]).stderr
    manager = "org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager"
    hang = f"busctl set-property {manager} RuntimeWatchdogUSec t 5000000 && kill -ABRT 1"
    device.shut_down(argv=["sh", "-c", hang])
    # The reset is too sudden for the watchdog's own message to reach the console.
    assert "watchdog0: watchdog did not stop" in device.console()
    assert "reboot: Restarting system" not in device.console()


def test_damaged_data_is_reported_and_not_erased(device: Device, tmp_path: Path) -> None:
    card = device.make_disk()
    data = card.partitions()[2]
    file_system = tmp_path / "data"
    file_system.write_bytes(card.contents(data))
    # Or else the journal would repair the damage.
    output(["e2fsck", "-p", "-E", "journal_only", file_system])
    key = output(["debugfs", "-R", f"cat {HOST_KEY.removeprefix('/var')}", file_system])
    assert "PRIVATE KEY" in key
    for damage in ("clri <2>", "ssv state 2"):
        output(["debugfs", "-w", "-R", damage, file_system])
    os.pwrite(card.file.fileno(), file_system.read_bytes(), data.start)

    def has_failed() -> bool:
        return "utiles-storage.service: Failed" in device.console()

    cut_power_when(device, has_failed, "the check to fail")
    assert b"/dev/vda3, is damaged" in card.boot_files()["utiles-errors.txt"]
    assert key.encode() in card.contents(data)
