# SPDX-License-Identifier: MIT
"""The changelog's move of a 0.1.0 card's data to a card with slots."""

import shutil
from contextlib import closing

import pytest
from tests.image.owner import HOST_KEY
from tests.image.updates import UNITS, WITHOUT

from utiles_lab.components.collector import PROJECT
from utiles_lab.emulator.updatable import UpdatableDevice
from utiles_lab.steps import output

MACHINE_ID = "0123456789abcdef0123456789abcdef\n"


@pytest.mark.slow
def test_the_released_data_opens_whole(tmp_path):
    old = tmp_path / "old-data"
    for name in ("log", "lib/utiles-collector", "lib/utiles-sshd"):
        (old / name).mkdir(parents=True)
    (old / "machine-id").write_text(MACHINE_ID)
    shutil.copy(PROJECT / "collector/tests/spool-1.db", old / "lib/utiles-collector/spool.db")
    store = PROJECT / "provision/tests/format-1"
    shutil.copytree(store, old / "lib/utiles-provision/current")
    host_key = old / HOST_KEY.removeprefix("/var/")
    output(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", host_key])

    device = UpdatableDevice(tmp_path / "key", units=UNITS, smp=False, without=WITHOUT)
    with closing(device):
        card = device.make_disk()
        data = card.partitions()[-1]
        place = ["-E", f"offset={data.start}", card.path, f"{data.size // 1024}k"]
        output(["fakeroot", "mke2fs", "-qFt", "ext4", "-b", "4096", "-d", old, *place])
        device.start()

        assert device.status()["state"] == "idle"
        assert device.sh("cat /etc/machine-id; uname -n") == f"{MACHINE_ID}pump-7\n"
        assert device.read(HOST_KEY) == host_key.read_bytes()
        keys = device.read("/var/lib/utiles-provision/current/authorized_keys")
        assert keys == (store / "authorized_keys").read_bytes()
        assert "fixture" in device.sh("utiles-collector spool")
        # Another image may give the collector another user ID.
        assert device.sh("stat -c %U /var/lib/utiles-collector/spool.db") == "utiles-collector\n"
