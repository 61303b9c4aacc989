# SPDX-License-Identifier: MIT
"""An enrolled device with two slots, and a server of bundles for it."""

import hashlib
import os
import re
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.image.owner import HOST_KEY, PATIENCE, SSH, Owner

from utiles_lab.components.fleet import devices
from utiles_lab.components.fleet.server import Dashboard, make_certificate
from utiles_lab.emulator.network import Network
from utiles_lab.emulator.updatable import UpdatableDevice
from utiles_lab.trees import File

# They would only make the slots larger.
WITHOUT = ("example", "httpd", "node-exporter")
UNITS = ("utiles-collector.service", "utiles-provision.service", "utiles-sshd.socket")
SOCKET = "/run/utiles-update.socket"
HTTPS, HTTP = 4443, 8080

_KEPT = f"""
    cat /etc/machine-id {HOST_KEY} /var/lib/utiles-collector/credential.json
    cat /var/lib/utiles-provision/current/authorized_keys /var/lib/note; uname -n
"""
_ACTIVATE = """
    echo {version} >/run/utiles-update/admitted
    rauc status mark-bad other; rauc status mark-active other
    systemctl start --no-block reboot.target
"""
# The time of the trial is up at once, and the health check finds what it would have found.
_GIVE_UP = """
    mkdir -p /run/systemd/system/utiles-trial.service.d
    printf '[Service]\\nEnvironment=TRIAL_SECONDS=0\\n' \\
        >/run/systemd/system/utiles-trial.service.d/now.conf
    systemctl daemon-reload; systemctl restart --no-block utiles-trial
"""


def trial_of(seconds: int) -> dict[str, File]:
    text = f"[Service]\nEnvironment=TRIAL_SECONDS={seconds}\n"
    return {"/etc/systemd/system/utiles-trial.service.d/lab.conf": File(text.encode())}


class Ranges(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Server"

    def do_GET(self) -> None:
        path = self.server.directory / self.path[1:]
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        self.server.is_down |= first <= self.server.fails_at <= last
        if not path.exists() or self.server.is_down:
            self.send_error(503 if path.exists() else 404)
            return
        with path.open("rb") as file:
            file.seek(first)
            data = file.read(last + 1 - first)
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{last}/{path.stat().st_size}")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
        self.server.sent.append(range(first, first + len(data)))

    def log_message(self, *_details: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, directory: Path, context: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Ranges)
        if context:
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.directory = directory
        self.sent: list[range] = []
        # It goes down when it is asked for the byte at this place.
        self.fails_at, self.is_down = -1, False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_details: object) -> None:
        """The device's power gets cut."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Rig:
    def __init__(self, directory: Path, dashboard: Dashboard, owner: Owner) -> None:
        self.directory, self.key = directory, directory / "key"
        self.certificate = directory / "server.pem"
        make_certificate(self.certificate, directory / "server.key")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, directory / "server.key")
        self.secure, self.plain = Server(directory, context), Server(directory)

        ports = {HTTPS: self.secure.server_port, HTTP: self.plain.server_port}
        network = Network({devices.PORT: dashboard.device_port, **ports}, [SSH], False)
        self.device = UpdatableDevice(
            self.key, network=network, units=UNITS, smp=False, without=WITHOUT
        )
        settings = owner.settings(dashboard, directory.name, dashboard.new_token(uses=1))
        self.device.root.add_file("/boot/utiles.conf", File(settings.encode()))
        # On a busy host, ten minutes may not be enough for a boot.
        for name, file in trial_of(10 * PATIENCE).items():
            self.device.root.add_file(name, file)
        self.kept = ""
        # For every bundle
        self.common: dict[str, File] = {}
        self._minor = 0
        self._digests: dict[str, str] = {}

    def close(self) -> None:
        for each in (self.device, self.secure, self.plain):
            each.close()

    def bundle(self, files: Mapping[str, File] | None = None, compressed: bool = False) -> str:
        """Makes the next version, as the file `new`, and returns its name."""
        self._minor += 1
        version, path = f"1.{self._minor}", self.directory / "new"
        files = {**self.common, **(files or {})}
        self.device.make_bundle(path, version, files, self.key, compressed=compressed)
        self._digests[version] = re.findall(rb"sha256=(\w+)", path.read_bytes()[-4096:])[0].decode()
        return version

    def place(self, files: Mapping[str, File]) -> str:
        """Like bundle() and install(), but the host writes the slot, which is much quicker."""
        self._minor += 1
        version, path = f"1.{self._minor}", self.directory / "root"
        self.device.make_root(path, version, {**self.common, **files})
        card = self.device.make_disk()
        spare = card.partitions()[1 + "BA".index(self.device.status()["slot"])]
        os.pwrite(card.file.fileno(), path.read_bytes(), spare.start)
        self.device.sh(_ACTIVATE.format(version=version))
        return version

    def send(self, request: bytes) -> None:
        self.device.write("/tmp/request", request)
        self.device.run(
            ["systemd-run", "--wait", f"-pStandardOutput=file:{SOCKET}", "cat", "/tmp/request"]
        )

    def request(self, version: str, name: str = "new") -> None:
        """Asks as the collector does."""
        lines = f"https://host:{HTTPS}/{name}\n{version}\n{self.certificate.read_text()}"
        self.send(lines.encode())

    def wait_for(self, pattern: str, timeout: float = PATIENCE) -> dict[str, str]:
        """Waits for a line of the status."""
        look = f"grep -qsxE '{pattern}' /run/utiles-update/status"
        self.device.sh(f"until {look}; do sleep 2; done", timeout)
        return self.device.status()

    def install(self, version: str) -> None:
        """Returns as the device is about to restart."""
        self.request(version)
        script = f"""
            until grep -qx target={version} /run/utiles-update/status; do sleep 1; done
            while grep -qx state=installing /run/utiles-update/status; do sleep 1; done
            cat /run/utiles-update/status
        """
        status = self.device.sh(script, PATIENCE)
        assert "state=restarting" in status, status + self.device.sh("cat /run/utiles-update/*.log")

    def give_up(self) -> None:
        self.device.sh(_GIVE_UP)

    def settled(self) -> dict[str, str]:
        """Returns the status once there is no trial, and checks that nothing has been lost."""
        status = self.wait_for("state=(idle|rolled-back)")
        assert self.device.sh(_KEPT) == self.kept
        if digest := self._digests.get(status["version"]):
            card = self.device.make_disk()
            slot = card.partitions()[1 + "AB".index(status["slot"])]
            assert hashlib.sha256(card.contents(slot)).hexdigest() == digest
        return status


@contextmanager
def enrolled(directory: Path, dashboard: Dashboard, owner: Owner) -> Iterator[Rig]:
    with closing(Rig(directory, dashboard, owner)) as rig:
        rig.device.start()
        devices.wait_until_online(dashboard, directory.name)
        rig.device.sh("echo 'from the first image' >/var/lib/note; sync")
        rig.kept = rig.device.sh(_KEPT)
        try:
            yield rig
        finally:
            print(rig.device.console()[-3000:])
