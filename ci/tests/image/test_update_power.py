# SPDX-License-Identifier: MIT
"""The power fails at any moment from the request for an update to its confirmation."""

import random
import time

import pytest
from tests.image import updates

CUTS = 50


@pytest.mark.slow
def test_no_power_cut_loses_anything(tmp_path_factory, dashboard, owner):
    with updates.enrolled(tmp_path_factory.mktemp("cut"), dashboard, owner) as rig:
        device, running = rig.device, rig.bundle()
        start = time.monotonic()
        rig.install(running)
        device.wait_for_restart()
        assert rig.settled()["version"] == running
        duration = time.monotonic() - start

        offered = rig.bundle()
        for cut in range(CUTS):
            # One in each part of the update
            moment = duration * (cut + random.random()) / CUTS
            rig.request(offered)
            time.sleep(moment)
            device.cut_power()
            device.start()
            status = rig.settled()
            print(f"cut after {moment:.1f} s of {duration:.1f}: {status}")
            assert status["state"] == "idle"
            assert status["version"] in (running, offered)
            if status["version"] == offered:
                running, offered = offered, rig.bundle()
