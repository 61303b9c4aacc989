# SPDX-License-Identifier: MIT
"""A second device, on which things go wrong. It is virt, which has a console and a watchdog."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from tests.image.owner import HOST_KEY, PATIENCE, Identity, Owner, cut_power_when, new_device
from tests.image.proxy import PASSWORD, USER, Proxy

from utiles_lab.components.fleet import devices
from utiles_lab.components.fleet.server import Dashboard
from utiles_lab.components.fleet.waiting import eventually
from utiles_lab.emulator.device import Device, Network, UnitsFailedError
from utiles_lab.emulator.disk import MIB
from utiles_lab.steps import output
from utiles_lab.trees import File

NAME = "valve-2"
FILE = "utiles.conf.txt"
PROXY_PORT = 3128
# The first address is the one to which QEMU forwards.
RESTRICTED = f"""\
ethernet-ip = 10.0.2.15/24, 10.0.2.77/255.255.255.0
ethernet-gateway = {Network.HOST}
ethernet-dns = 10.0.2.77
time-server = 127.0.0.1
proxy = host:{PROXY_PORT}
proxy-user = {USER}
proxy-password = {PASSWORD}
"""
OLD_KEY = b"a private key from before the card was flashed"
# A board with the serial number in /etc/serial, and a card that ignores requests to discard
HARDWARE = b"""\
[Service]
ExecStartPre=mount -t tmpfs tmpfs /sys/firmware/devicetree/base
ExecStartPre=cp /etc/serial /sys/firmware/devicetree/base/serial-number
ExecStartPre=sh -c 'echo 0 >/sys/block/vda/queue/discard_max_bytes'
"""


@pytest.fixture(scope="module")
def settings(dashboard: Dashboard, owner: Owner) -> str:
    return owner.settings(dashboard, NAME, dashboard.new_token(uses=1)) + RESTRICTED


@pytest.fixture(scope="module")
def device(dashboard: Dashboard, settings: str) -> Iterator[Device]:
    """Its only way to the dashboard is a proxy."""
    with (
        Proxy(dashboard.device_port) as proxy,
        closing(new_device("virt", {PROXY_PORT: proxy.port})) as device,
    ):
        mistaken = settings.replace("hostname", "hostnmae")
        device.root.add_file(f"/boot/{FILE}", File(mistaken.encode("utf-16")))
        device.root.add_file("/etc/serial", File(b"00000000aaaa0001\0"))
        drop_in = "/etc/systemd/system/utiles-storage.service.d/hardware.conf"
        device.root.add_file(drop_in, File(HARDWARE))
        card = device.make_disk()
        data = card.partitions()[-1]
        for place in (*range(data.end, card.size, 8 * MIB), card.size - len(OLD_KEY)):
            os.pwrite(card.file.fileno(), OLD_KEY, place)
        with pytest.raises(UnitsFailedError, match=r"on the device: utiles-provision\.service\n"):
            device.start()
        yield device


def test_the_first_boot_erases_what_flashing_has_left(device: Device) -> None:
    card = device.make_disk()
    data = card.partitions()[-1]
    assert data.end == card.size
    assert OLD_KEY not in card.contents(data)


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


def test_a_reset_is_not_made_by_accident(device: Device) -> None:
    assert b"give --yes" in device.run(["utiles-reset"]).stderr
    assert b"usage:" in device.run(["utiles-reset", "--yes", "please"]).stderr
    assert "utiles-reset" not in device.sh("ls /boot")


@pytest.fixture(scope="module")
def before_reset(device: Device, settings: str) -> Identity:
    """Resets the device, and boots it with the right settings."""
    card, old = device.make_disk(), Identity.of(device)
    secret = old.tls_key.encode()
    device.shut_down(argv=["utiles-reset", "--yes"])
    assert secret in card.contents(card.partitions()[-1])
    # A file can lie anywhere in a partition that has grown.
    os.pwrite(card.file.fileno(), secret, card.size - MIB)
    card.put_boot_file(FILE, settings.encode("utf-16"))
    device.start()
    return old


def test_a_reset_erases_everything(
    device: Device, before_reset: Identity, owner: Owner, dashboard: Dashboard
) -> None:
    card, new = device.make_disk(), Identity.of(device)
    assert new.differs_wholly_from(before_reset)
    assert card.partitions()[-1].end == card.size
    assert before_reset.tls_key.encode() not in card.contents(card.partitions()[-1])
    # The request has gone, and so has the complaint.
    assert list(card.boot_files()) == [FILE]
    assert owner.log_in(device, new).stdout == f"{NAME}\n"
    devices.wait_until_online(dashboard, NAME)


@pytest.mark.usefixtures("before_reset")
def test_it_has_the_files_address_and_servers(device: Device) -> None:
    addresses = device.sh("ip -4 -o address show eth0")
    assert sorted(line.split()[3] for line in addresses.splitlines()) == [
        "10.0.2.15/24",
        "10.0.2.77/24",
    ]
    assert "dynamic" not in addresses
    assert f"default via {Network.HOST} " in device.sh("ip route")
    assert device.sh("grep ^nameserver /etc/resolv.conf") == "nameserver 10.0.2.77\n"
    assert "\nServerName=127.0.0.1\n" in device.sh("timedatectl show-timesync")
    assert PASSWORD not in device.make_disk().boot_files()[FILE].decode("utf-16")


@pytest.mark.slow
@pytest.mark.usefixtures("before_reset")
def test_a_copy_in_another_board_is_another_device(
    device: Device, owner: Owner, dashboard: Dashboard
) -> None:
    card, old = device.make_disk(), Identity.of(device)
    devices.wait_until_online(dashboard, NAME)
    device.sh("mount -o remount,rw /; printf '00000000aaaa0002\\0' >/etc/serial")
    device.shut_down()
    card.put_boot_file(FILE, owner.settings(dashboard, "valve-3", dashboard.new_token()).encode())

    device.start()
    new = Identity.of(device)
    assert new.differs_wholly_from(old)
    assert owner.log_in(device, new).stdout == "valve-3\n"
    assert devices.wait_until_online(dashboard, "valve-3")["serial"] == "00000000aaaa0002"
    assert [each["serial"] for each in dashboard.devices(NAME)] == ["00000000aaaa0001"]
    assert b"last used in board 00000000aaaa0001" in card.boot_files()["utiles-new-board.txt"]
    assert device.sh("cat /data/boards/00000000aaaa0001/lib/apache2-tls/key.pem") == old.tls_key


def test_a_card_that_the_kernel_has_set_up_is_left_alone(device: Device) -> None:
    def setup_is(state: str) -> bool:
        return device.sh("networkctl list --no-legend eth0").split()[-1] == state

    assert setup_is("configured")
    drop_in = "/run/systemd/system/systemd-networkd.service.d/ip.conf"
    device.write(drop_in, b"[Service]\nEnvironment=SYSTEMD_PROC_CMDLINE=ip=dhcp\n")
    device.sh("systemctl daemon-reload; systemctl restart systemd-networkd")
    eventually(lambda: setup_is("unmanaged"), "networkd to leave eth0 alone", PATIENCE, 1)


def test_the_watchdog_restarts_a_hung_device(device: Device) -> None:
    assert device.sh("systemctl show --value -p RuntimeWatchdogUSec") == "2min 7s\n"
    assert b"busy" in device.run(["tee", "/dev/watchdog0"]).stderr
    manager = "org.freedesktop.systemd1 /org/freedesktop/systemd1 org.freedesktop.systemd1.Manager"
    hang = f"busctl set-property {manager} RuntimeWatchdogUSec t 5000000 && kill -ABRT 1"
    device.shut_down(argv=["sh", "-c", hang])
    # The reset is too sudden for the watchdog's own message to reach the console.
    assert "watchdog0: watchdog did not stop" in device.console()
    assert "reboot: Restarting system" not in device.console()


def test_damaged_data_is_reported_and_not_erased(device: Device, tmp_path: Path) -> None:
    card = device.make_disk()
    data = card.partitions()[-1]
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
    assert b"/dev/vda4, is damaged" in card.boot_files()["utiles-errors.txt"]
    assert key.encode() in card.contents(data)
