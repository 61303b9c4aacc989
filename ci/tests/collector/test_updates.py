# SPDX-License-Identifier: MIT
"""From the dashboard's offer to the installer's socket, and from its status back."""

import socket
import ssl
import subprocess
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from stand_in import StandIn

from utiles_lab import host
from utiles_lab.components import dashboard as project
from utiles_lab.components.fleet.server import Dashboard
from utiles_lab.components.fleet.waiting import eventually

BOARD = "utiles-image-raspberrypi3"


class Installer:
    def __init__(self, device: StandIn, listener: socket.socket) -> None:
        self.device, self.listener = device, listener

    def listen(self) -> None:
        self.listener.bind(str(self.device.root / "run/utiles-update.socket"))
        self.listener.listen()
        self.listener.settimeout(120)

    def request(self) -> list[str]:
        with self.listener.accept()[0] as connection, connection.makefile() as stream:
            return stream.read().split("\n", 2)

    def say(self, **status: object) -> None:
        lines = (f"{key}={value}\n" for key, value in {"compatible": BOARD, **status}.items())
        self.device.write("run/utiles-update/new", "".join(lines))
        folder = self.device.root / "run/utiles-update"
        (folder / "new").replace(folder / "status")


@pytest.fixture
def installer(device: StandIn) -> Iterator[Installer]:
    with socket.socket(socket.AF_UNIX) as listener:
        yield Installer(device, listener)


def test_an_update_from_offer_to_rollback(
    device: StandIn, installer: Installer, tmp_path: Path
) -> None:
    host.require(project.BUNDLE_PACKAGES)
    bundle = tmp_path / "bundle"
    make = "import sys; from harness import bundles; bundles.make(sys.argv[1], '1.1')"
    subprocess.run([*project.tools_python(), "-c", make, bundle], cwd=project.PROJECT, check=True)
    with Dashboard(tmp_path, report_interval=1) as dashboard:
        dashboard.administer("bundle", "upload", "--no-debug-files", bundle)
        trusting = "--ca-file", dashboard.certificate
        uid = device.enrol(dashboard.device_url, dashboard.new_token(), *trusting)

        def wait_for(**wanted: object) -> None:
            eventually(
                lambda: wanted.items() <= dashboard.api(f"devices/{uid}")["update"].items(),
                str(wanted),
            )

        def resume() -> Any:
            eventually(lambda: dashboard.api("rollouts/1")["state"] == "halted")
            return dashboard.api("rollouts/1", {"action": "resume"}, "PATCH")

        installer.say(state="idle", target="", progress="")
        device.start()
        eventually(lambda: dashboard.api(f"devices/{uid}")["compatible"] == BOARD)
        dashboard.api("rollouts", {"version": "1.1"})
        wait_for(state="failed", message="Cannot reach the installer: No such file or directory.")

        installer.listen()
        resume()
        url, version, ca = installer.request()
        assert (version, ca) == ("1.1", dashboard.certificate.read_text())
        assert url.rpartition("/")[2][:32] not in (device.state / "credential.json").read_text()
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cadata=ca)),
        )
        with opener.open(url) as answer:
            assert answer.read() == bundle.read_bytes()
        installer.say(state="installing", target="1.1", progress=37)
        wait_for(state="installing", percent=37)
        refusal = {"state": "failed", "target": "1.1", "cause": "damaged", "detail": "a=b # c"}
        installer.say(**refusal)
        wait_for(state="failed", cause="damaged", message="a=b # c")

        # The same failure again is news only once the installer has said it again.
        resume()
        assert installer.request()[0] != url
        wait_for(state="offered")
        installer.say(**refusal)
        wait_for(state="failed")

        resume()
        installer.request()
        installer.say(state="restarting", target="1.1")
        wait_for(state="restarting")
        device.shut_down()
        device.boot()
        installer.say(state="rolled-back", target="1.1", cause="crash")
        device.start()
        wait_for(state="rolled-back", cause="crash")
    assert device.log().count("asked the installer") == 3
