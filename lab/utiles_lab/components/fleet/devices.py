# SPDX-License-Identifier: MIT
"""Emulated devices that enrol with a dashboard, as a card prepared for a real one would."""

import tarfile
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from utiles_lab.architecture import ARCH
from utiles_lab.component import Build
from utiles_lab.emulator.device import Device, Network
from utiles_lab.emulator.updatable import UpdatableDevice
from utiles_lab.steps import output
from utiles_lab.trees import File

from .server import HOST_NAME, Dashboard
from .waiting import eventually

PORT = 8443
_URL = f"https://{HOST_NAME}:{PORT}"


def provisioning_file(dashboard: Dashboard, name: str, token: str) -> str:
    return (
        f"hostname = {name}\ndashboard = {_URL}\ndashboard-token = {token}\n"
        f"dashboard-ca = {dashboard.certificate.read_text()}"
    )


def prepare(
    dashboard: Dashboard,
    name: str,
    machine: str = "virt",
    extras: Sequence[Build] = (),
    provision: bool = True,
) -> Device:
    """Returns a device that has not booted yet.

    Its card has a provisioning file or else, without `provision`, the collector's own settings.
    """
    device = Device(machine, extras=extras, network=Network({PORT: dashboard.device_port}))
    _enrol_at_boot(dashboard, device, name, provision)
    return device


def prepare_updatable(
    dashboard: Dashboard, name: str, key: Path, extras: Sequence[Build] = ()
) -> UpdatableDevice:
    """The same for a small one, since the time of an update grows with the root."""
    network, without = Network({PORT: dashboard.device_port}), ("example", "node-exporter")
    device = UpdatableDevice(key, extras=extras, network=network, smp=False, without=without)
    _enrol_at_boot(dashboard, device, name, provision=True)
    return device


def _enrol_at_boot(dashboard: Dashboard, device: Device, name: str, provision: bool) -> None:
    token = dashboard.new_token(uses=1)
    if provision:
        text = provisioning_file(dashboard, name, token)
        device.root.add_file("/boot/utiles.conf", File(text.encode()))
    else:
        text = f"server = {_URL}\ntoken = {token}\nca-file = dashboard.pem\nname = {name}\n"
        device.root.add_file("/boot/utiles-collector.conf", File(text.encode()))
        device.root.add_file("/boot/dashboard.pem", File.read(dashboard.certificate))


def wait_until_online(dashboard: Dashboard, name: str) -> dict[str, Any]:
    def look() -> list[dict[str, Any]]:
        return [each for each in dashboard.devices(name) if each["image"]]

    return eventually(look, f"{name} to report", timeout=600, pause=0.5)[0]


def pack_debug_files(archive: Path, programs: Iterable[Path]) -> Path:
    """Splits and packs them as an image build does."""
    debug = archive.with_name("debug")
    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        for program in programs:
            output([f"{ARCH.cross}objcopy", "--only-keep-debug", program, debug])
            tar.add(debug, f"./usr/bin/.debug/{program.name}")
    return archive


def upload_debug_files(dashboard: Dashboard, programs: Iterable[Path]) -> None:
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        archive = pack_debug_files(Path(scratch, "rootfs-dbg.tar.gz"), programs)
        dashboard.administer("symbols", "upload", archive)
