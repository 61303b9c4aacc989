# SPDX-License-Identifier: MIT
"""The power fails at any moment from the request for an update to its confirmation."""

import random
import time

import pytest
from tests.image import updates

CUTS = 50


def cut_power_at(rig, moments):
    running, offered = rig.device.status()["version"], rig.bundle()
    for moment in moments:
        rig.request(offered)
        time.sleep(moment)
        rig.device.cut_power()
        rig.device.start()
        status = rig.settled()
        print(f"cut after {moment:.1f} s: {status}")
        assert status["state"] == "idle"
        assert status["version"] in (running, offered)
        if status["version"] == offered:
            running, offered = offered, rig.bundle()


@pytest.mark.slow
def test_no_power_cut_loses_anything(tmp_path_factory, dashboard, owner):
    with updates.enrolled(tmp_path_factory.mktemp("cut"), dashboard, owner) as rig:
        running = rig.bundle()
        start = time.monotonic()
        rig.install(running)
        rig.device.wait_for_restart()
        assert rig.settled()["version"] == running
        duration = time.monotonic() - start

        # One in each part of the update
        cut_power_at(rig, [duration * (cut + random.random()) / CUTS for cut in range(CUTS)])
