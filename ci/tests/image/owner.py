# SPDX-License-Identifier: MIT
"""What a device's owner does from another computer."""

import http.client
import ssl
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from utiles_lab import host
from utiles_lab.components.fleet import devices
from utiles_lab.components.fleet.server import Dashboard
from utiles_lab.components.fleet.waiting import eventually
from utiles_lab.emulator.device import Device, Network
from utiles_lab.steps import BUILD_ENV, output

PATIENCE = 600
SSH, HTTP, HTTPS = 22, 80, 443
HOST_KEY = "/var/lib/utiles-sshd/ssh_host_ed25519_key"

_SSH_OPTIONS = (
    *("IdentitiesOnly=yes", "IdentityAgent=none", "GlobalKnownHostsFile=/dev/null"),
    *("HostKeyAlias=device", "StrictHostKeyChecking=yes", "NumberOfPasswordPrompts=1"),
)


class Identity(NamedTuple):
    machine_id: str
    ssh_key: str
    tls_key: str

    @classmethod
    def of(cls, device: Device) -> "Identity":
        files = ("/etc/machine-id", f"{HOST_KEY}.pub", "/var/lib/apache2-tls/key.pem")
        return cls(*(device.read(name).decode() for name in files))

    def differs_wholly_from(self, other: "Identity") -> bool:
        return all(mine and mine != theirs for mine, theirs in zip(self, other, strict=True))


def new_device(machine: str, to_host: dict[int, int], smp: bool = False) -> Device:
    network = Network(to_host, [SSH, HTTP, HTTPS], open_firewall=False)
    return Device(machine, network=network, smp=smp)


def cut_power_when(device: Device, look: Callable[[], bool], what: str) -> None:
    device.power_on()
    try:
        eventually(look, what, PATIENCE, 0.01)
    finally:
        device.cut_power()
        print(device.console())


def front_page(device: Device) -> bytes:
    """Trusts only the certificate that the device has made."""
    context = ssl.create_default_context(cadata=device.sh("cat /var/lib/apache2-tls/cert.pem"))
    context.check_hostname = False
    port = device.host_port(HTTPS)
    connection = http.client.HTTPSConnection("127.0.0.1", port, timeout=PATIENCE, context=context)
    try:
        connection.request("GET", "/")
        return connection.getresponse().read()
    finally:
        connection.close()


class Owner:
    def __init__(self, directory: Path) -> None:
        host.require(["openssh-client"])
        self._directory = directory
        self._key = directory / "key"
        output(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "owner", "-f", self._key])

    def settings(self, dashboard: Dashboard, name: str, token: str) -> str:
        """Returns a provisioning file, with Notepad's line ends."""
        key = self._key.with_suffix(".pub").read_text()
        text = f"ssh-key = {key}{devices.provisioning_file(dashboard, name, token)}"
        return text.replace("\n", "\r\n")

    def log_in(
        self,
        device: Device,
        known: Identity,
        password: str = "",
        user: str = "root",
        command: str = "uname -n",
        timeout: float = PATIENCE,
    ) -> subprocess.CompletedProcess[str]:
        """Runs the command, with the owner's key or else the password."""
        hosts, asker = self._directory / "known_hosts", self._directory / "askpass"
        hosts.write_text(f"device {known.ssh_key}")
        asker.write_text('#!/bin/sh\necho "$PASSWORD"\n')
        asker.chmod(0o755)
        method = "PubkeyAuthentication=no" if password else f"IdentityFile={self._key}"
        options = [f"-o{each}" for each in (*_SSH_OPTIONS, method, f"UserKnownHostsFile={hosts}")]
        port = str(device.host_port(SSH))
        return subprocess.run(
            ["ssh", "-n", "-F", "none", *options, "-p", port, f"{user}@127.0.0.1", command],
            env={
                **BUILD_ENV,
                "SSH_ASKPASS": str(asker),
                "SSH_ASKPASS_REQUIRE": "force",
                "PASSWORD": password,
            },
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
