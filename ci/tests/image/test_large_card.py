# SPDX-License-Identifier: MIT
"""A factory reset of a data partition that is too large to overwrite while the boot waits."""

import os
from contextlib import closing

import pytest

from utiles_lab.emulator.device import Device
from utiles_lab.emulator.disk import MIB
from utiles_lab.trees import File

# What the partition starts again as, and grows by
STEP = 256 * MIB
SECRET = b"a private key from before the reset"
# A card that ignores requests to discard, and that grows only when the test says so
DROP_INS = {
    "utiles-storage": "[Service]\n"
    "ExecStartPre=sh -c 'echo 0 >/sys/block/vda/queue/discard_max_bytes'\n",
    "utiles-grow": "[Unit]\nConditionPathExists=/run/grow\n",
}
GROW = "touch /run/grow; systemctl start utiles-grow"


@pytest.mark.slow
def test_a_reset_shrinks_the_partition_and_growing_erases_the_rest():
    with closing(Device(units=[], smp=False)) as device:
        for unit, text in DROP_INS.items():
            path = f"/etc/systemd/system/{unit}.service.d/card.conf"
            device.root.add_file(path, File(text.encode()))
        card = device.make_disk()
        start = card.partitions()[-1].start
        card.file.truncate(start + 2 * STEP + 64 * MIB)
        places = [start + STEP - MIB, start + STEP + MIB, card.size - MIB]

        def kept():
            return [os.pread(card.file.fileno(), len(SECRET), at) == SECRET for at in places]

        def file_system_size():
            blocks, block_size = map(int, device.sh("stat -f -c '%b %S' /data").split())
            return blocks * block_size

        device.start()
        device.sh(f"{GROW}; touch /data/old")
        assert card.partitions()[-1].end == card.size
        device.shut_down(argv=["utiles-reset", "--yes"])
        for place in places:
            os.pwrite(card.file.fileno(), SECRET, place)

        device.start()
        assert "old" not in device.sh("ls /data").split()
        assert (card.partitions()[-1].start, card.partitions()[-1].size) == (start, STEP)
        assert file_system_size() <= STEP
        assert kept() == [False, True, True]

        device.sh(GROW)
        assert card.partitions()[-1].end == card.size
        assert file_system_size() > 2 * STEP
        assert not any(kept())
