# SPDX-License-Identifier: MIT
"""A card with a provisioning file."""

import base64
import json
import os
import re
import select
import socket
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pytest
from tests.image.owner import (
    HOST_KEY,
    HTTP,
    PATIENCE,
    Identity,
    Owner,
    cut_power_when,
    front_page,
    new_device,
)

from utiles_lab import host
from utiles_lab.components.fleet import devices
from utiles_lab.components.fleet.server import Dashboard
from utiles_lab.components.fleet.waiting import eventually
from utiles_lab.emulator.device import Device
from utiles_lab.steps import output
from utiles_lab.trees import File

# Stands before a tool, and waits for the power cut if /boot/lab/hold names that tool.
HOLD = b"""\
#!/bin/sh
if grep -qx "${0##*/}" /boot/lab/hold; then exec sleep infinity; fi
PATH=/usr/sbin:/usr/bin exec "${0##*/}" "$@"
"""


class Pump(NamedTuple):
    device: Device
    name: str
    token: str
    identity: Identity


def interrupt_first_boot(device: Device, token: str) -> None:
    """Cuts the power twice, at the worst moments. However slow the host is, growing waits."""
    for tool in ("resize2fs", "partx"):
        device.root.add_file(f"/usr/local/sbin/{tool}", File(HOLD, executable=True))
    device.root.add_file("/boot/lab/hold", File(b"resize2fs\n"))
    card = device.make_disk()
    boot, *_, data = card.partitions()
    # The middle, which a dashboard's tokens do not have in common
    secret = token.encode()[8:-8]
    place = boot.start + card.contents(boot).index(secret)

    def token_has_gone() -> bool:
        return os.pread(card.file.fileno(), len(secret), place) != secret

    cut_power_when(device, token_has_gone, "the token to leave the boot partition")
    assert card.partitions()[-1] == data
    # The partition is then larger than its file system.
    card.put_boot_file("lab/hold", b"partx\n")
    cut_power_when(device, lambda: card.partitions()[-1] != data, "the partition to grow")
    card.put_boot_file("lab/hold", b"")


@pytest.fixture(scope="module", params=["plain", pytest.param("cut", marks=pytest.mark.slow)])
def pump(request, machine: str, dashboard: Dashboard, owner: Owner) -> Iterator[Pump]:
    name, token, cut = f"pump-{request.param}", dashboard.new_token(uses=1), request.param == "cut"
    with closing(new_device(machine, {devices.PORT: dashboard.device_port}, smp=cut)) as device:
        settings = owner.settings(dashboard, name, token).encode("utf-8-sig")
        device.root.add_file("/boot/utiles.conf", File(settings))
        if cut:
            interrupt_first_boot(device, token)
        device.start()
        yield Pump(device, name, token, Identity.of(device))


@pytest.fixture
def device(pump: Pump) -> Device:
    return pump.device


@pytest.fixture
def _restore_firewall(device: Device) -> Iterator[None]:
    yield
    device.sh("systemctl reload utiles-firewall")


def test_it_appears_on_the_dashboard(pump: Pump, dashboard: Dashboard) -> None:
    assert devices.wait_until_online(dashboard, pump.name)["name"] == pump.name


def test_the_token_has_left_the_card(pump: Pump) -> None:
    def has_token(path: str) -> bool:
        return pump.device.run(["grep", "-rqF", pump.token, path]).status == 0

    pump.device.sh(f"echo {pump.token} >/tmp/control")
    assert has_token("/tmp/control")
    eventually(lambda: not has_token("/var/lib/utiles-provision"), "enrolment", PATIENCE, 2)
    card = pump.device.make_disk()
    assert pump.token.encode() not in card.contents(card.partitions()[0])
    assert list(card.boot_files()) == ["utiles.conf"]


def test_the_data_partition_fills_the_card(device: Device) -> None:
    card = device.make_disk()
    data = card.partitions()[-1]
    assert data.end == card.size
    for line in device.sh("stat -f -c '%b %S' /var/lib /var/log").splitlines():
        blocks, block_size = map(int, line.split())
        assert 0.9 * data.size < blocks * block_size <= data.size


def test_only_state_is_writable(device: Device) -> None:
    result = device.run(["touch", *(f"{top}/new" for top in ("/etc", "/usr", "/var/lib", "/tmp"))])
    assert re.findall(r"'(.*)': (.*)", result.stderr.decode()) == [
        ("/etc/new", "Read-only file system"),
        ("/usr/new", "Read-only file system"),
    ]


def test_the_boot_partition_is_closed_to_other_users(device: Device) -> None:
    def may_list(user: str) -> bool:
        become = f"setpriv --reuid={user} --regid={user} --clear-groups"
        return device.run([*become.split(), "ls", "/boot"]).status == 0

    assert may_list("utiles-collector")
    assert not may_list("apache2")


def test_it_serves_https(device: Device) -> None:
    assert b"It works" in front_page(device)


def test_ssh_takes_the_key_and_no_password(pump: Pump, owner: Owner) -> None:
    assert owner.log_in(pump.device, pump.identity).stdout == f"{pump.name}\n"
    assert "Permission denied" in owner.log_in(pump.device, pump.identity, user="nobody").stderr

    # The image has no password, so give root one that would work.
    host.require(["openssl"])
    hashed = output(["openssl", "passwd", "-6", "swordfish"]).strip()
    pump.device.sh(
        f"""
        sed 's|^root:x:|root:{hashed}:|' /etc/passwd >passwd
        mount --bind passwd /etc/passwd
        mount -t tmpfs -o mode=755 tmpfs /etc/utiles/sshd_config.d
        """
    )
    try:
        refusal = owner.log_in(pump.device, pump.identity, "swordfish")
        assert (refusal.returncode, refusal.stdout) == (255, "")
        assert "Permission denied (publickey)." in refusal.stderr

        lax = b"PermitRootLogin yes\nAuthenticationMethods password\nPasswordAuthentication yes\n"
        pump.device.write("/etc/utiles/sshd_config.d/lax.conf", lax)
        assert owner.log_in(pump.device, pump.identity, "swordfish").stdout == f"{pump.name}\n"
    finally:
        pump.device.sh("umount /etc/passwd /etc/utiles/sshd_config.d")


def test_the_ssh_host_key_is_in_a_tile(pump: Pump, owner: Owner) -> None:
    def found_during_a_login(*searches: str) -> list[bool]:
        script = "".join(f"utilectl verify --json {search};" for search in searches)
        answers = owner.log_in(pump.device, pump.identity, command=script).stdout
        return [json.loads(answer)["found"] for answer in answers.splitlines()]

    contents = base64.b64decode("".join(pump.device.read(HOST_KEY).decode().splitlines()[1:-1]))
    pump.device.write("/run/private", contents[161:193])
    pump.device.write("/run/public", contents[193:225])
    signer, sshd = "ssh-signer --secret /run/private", "sshd --secret /run/private"
    assert found_during_a_login(signer, sshd, "sshd --secret /run/public") == [False, False, True]
    report = owner.log_in(pump.device, pump.identity, command="utilectl process ssh-signer")
    assert report.returncode == 0
    assert "1 in tiles, 0 outside, 0 exported" in report.stdout
    assert "key" not in pump.device.sh("journalctl --priority=err --identifier=sshd")

    policy, stop = "/usr/lib/utiles/policy.d/ssh-signer.conf", "systemctl stop utiles-ssh-signer"
    pump.device.sh(f"sed '$a keys = off' {policy} >off; mount --bind off {policy}; {stop}")
    try:
        assert found_during_a_login(signer) == [True]
    finally:
        pump.device.sh(f"umount {policy}; {stop}; rm /run/private")


@pytest.mark.usefixtures("_restore_firewall")
def test_only_ssh_and_https_are_open(device: Device) -> None:
    rules = device.sh("nft list ruleset")
    assert re.findall(r"elements = (.*)", rules) == ["{ 22, 443 }"]
    assert re.findall(r"hook (\w+) .* policy (\w+)", rules) == [
        ("input", "drop"),
        ("forward", "drop"),
    ]

    def ask() -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", device.host_port(HTTP)), PATIENCE)
        connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
        return connection

    def was_dropped() -> bool:
        return "counter packets 0 " not in device.sh("nft list chain inet utiles input")

    # httpd listens there. Only what no rule has accepted gets as far as this counter.
    device.sh(f"nft add rule inet utiles input tcp dport {HTTP} counter")
    with ask() as connection:
        eventually(was_dropped, "the request to reach the firewall", PATIENCE, 1)
        assert not select.select([connection], [], [], 1)[0]
    device.sh(f"nft add element inet utiles tcp_ports {{ {HTTP} }}")
    with ask() as connection:
        assert connection.makefile("rb").readline().startswith(b"HTTP/1.1 200")


@pytest.mark.usefixtures("_restore_firewall")
def test_the_same_holds_for_ipv6(device: Device) -> None:
    def fetch(url: str, seconds: int) -> int:
        return device.run(["curl", "-fk", "--connect-timeout", str(seconds), url]).status

    assert fetch("http://[::1]/", PATIENCE) == 0
    # QEMU forwards only IPv4, so make the loopback count as a stranger.
    chain = device.sh("nft --handle list chain inet utiles input")
    (handle,) = re.findall(r'iif "lo" accept # handle (\d+)', chain)
    device.sh(f"nft delete rule inet utiles input handle {handle}")
    timed_out = 28
    assert fetch("http://[::1]/", 3) == timed_out
    assert fetch("https://[::1]/", PATIENCE) == 0


def test_nothing_is_sent_beyond_the_labs_network(device: Device) -> None:
    assert [line.split()[0] for line in device.sh("ip route").splitlines()] == ["10.0.2.0/24"]
    # With no other route, this counts each attempt.
    names, values = (line.split() for line in device.sh("grep ^Ip: /proc/net/snmp").splitlines())
    assert values[names.index("OutNoRoutes")] == "0"
    assert "nameserver" not in device.sh("cat /etc/resolv.conf")
    time_servers = device.sh("timedatectl show-timesync")
    assert "PollIntervalMinUSec" in time_servers
    assert "Server" not in time_servers


def test_the_services_are_sandboxed(device: Device) -> None:
    units = ["apache2.service", "utiles-collector.service", "prometheus-node-exporter.service"]
    report = device.output(["systemd-analyze", "security", *units], PATIENCE)
    scores = dict(re.findall(r"exposure level for (\S+): ([\d.]+)", report))
    print(scores)
    assert list(scores) == units
    assert all(float(score) <= 2.0 for score in scores.values())


def within(unit: str, *argv: str) -> list[str]:
    """Returns a command that runs as root, with no limit but those of the unit's control group."""
    join = f'echo $$ >/sys/fs/cgroup/system.slice/{unit}.service/cgroup.procs && exec "$@"'
    return ["sh", "-c", join, "sh", *argv]


def test_node_exporter_can_talk_only_on_the_loopback(device: Device) -> None:
    def fetch(address: str, seconds: int) -> list[str]:
        return ["curl", "-fk", "--connect-timeout", str(seconds), f"https://{address}/"]

    unit, own, timed_out = "prometheus-node-exporter", "10.0.2.15", 28
    assert device.run(fetch(own, PATIENCE)).status == 0
    assert device.run(within(unit, *fetch("127.0.0.1", PATIENCE))).status == 0
    # Under a slow host the handshake can time out too, so see that there was no connection.
    refused = device.run(within(unit, *fetch(own, 3), "--verbose"))
    assert refused.status == timed_out
    assert b"Connected to" not in refused.stderr


@pytest.mark.parametrize("unit", ["apache2", "prometheus-node-exporter", "utiles-collector"])
def test_a_service_cannot_open_the_card(device: Device, unit: str) -> None:
    card = device.sh("findmnt --noheadings --output SOURCE /data").strip()
    assert device.run(["head", "-c1", card]).status == 0
    assert device.run(within(unit, "head", "-c1", "/dev/urandom")).status == 0
    assert b"Operation not permitted" in device.run(within(unit, "head", "-c1", card)).stderr


def test_the_wifi_unit_is_well_formed(device: Device) -> None:
    """Only the debug kernel has radios."""
    assert device.sh("systemctl show --value -p LoadState utiles-wifi@wlan0") == "loaded\n"
    assert "utiles-wifi" not in device.sh("journalctl --boot _PID=1")


def test_a_reboot_keeps_keys_settings_and_logs(
    pump: Pump, owner: Owner, dashboard: Dashboard
) -> None:
    pump.device.sh("systemd-cat echo before the reboot")
    pump.device.reboot()
    assert Identity.of(pump.device) == pump.identity
    assert owner.log_in(pump.device, pump.identity).stdout == f"{pump.name}\n"
    assert "before the reboot" in pump.device.sh("journalctl --boot=-1")
    directory = f"/var/log/journal/{pump.identity.machine_id.strip()}"
    limit = rf"System Journal \({directory}\) .* max 64(\.0)?M"
    assert re.search(limit, pump.device.sh("journalctl --boot --unit=systemd-journald"))
    assert len(dashboard.devices(pump.name)) == 1
