# SPDX-License-Identifier: MIT
"""Devices that can be updated, and the bundles for them."""

import functools
import tempfile
from pathlib import Path
from typing import Any

from werkzeug.test import TestResponse

from harness import bundles
from harness.bundles import BOARD
from harness.reports import Json, process, state
from utiles_dashboard import clock, stages

from .support import Dashboard


@functools.cache
def bundle(version: str, board: str = BOARD, **options: Any) -> bytes:
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        return bundles.make(Path(scratch, "bundle"), version, board, **options).read_bytes()


def upload(dashboard: Dashboard, content: bytes) -> TestResponse:
    return dashboard.client.post("/api/v1/bundles", data=content, headers=dashboard.admin)


class Updatable:
    """It follows the collector and the installer, one step at a time."""

    def __init__(
        self, dashboard: Dashboard, name: str = "pump", image: str = "1.0", board: str = BOARD
    ) -> None:
        self.device = dashboard.device(name, image)
        self.uid, self.name = self.device.uid, name
        self.status: Json = {"compatible": board, "state": "idle"}
        self.state = state(process())
        self.offer: Json | None = None
        self.report()

    def report(self, **changes: Any) -> Json | None:
        """Returns the offer."""
        self.status |= changes
        # A state counts only if it is later than the last.
        self.device.started -= 1
        response = self.device.post(self.device.report(state=self.state) | {"update": self.status})
        assert response.status_code == 200, response.text
        offer: Json | None = response.get_json().get("update")
        self.offer = offer
        return offer

    def begin(self) -> None:
        offer = self.report()
        assert offer
        self.report(state="installing", target=offer["version"], ticket=offer["ticket"], percent=40)

    def restart(self, image: str, **status: Any) -> None:
        self.device.reboot(image)
        self.report(ticket=None, percent=None, **status)

    def try_it(self) -> None:
        self.begin()
        self.report(state="restarting")
        self.restart(self.status["target"], state="trial")

    def update(self) -> None:
        self.try_it()
        self.report(state="idle", target=None)

    def download(self, span: str = "", ticket: str = "") -> TestResponse:
        ticket = ticket or self.status.get("ticket") or (self.offer or {})["ticket"]
        headers = {"Range": f"bytes={span}"} if span else {}
        path = f"/api/v1/device/bundles/{ticket}.raucb"
        return self.device.dashboard.client.get(path, headers=headers, buffered=True)


class Rollout:
    def __init__(self, dashboard: Dashboard, version: str = "1.1", **plan: Any) -> None:
        self.dashboard = dashboard
        assert upload(dashboard, bundle(version)).status_code in (200, 201)
        plan = {"version": version, "stages": [100], "watch_s": 0} | plan
        self.path = f"rollouts/{dashboard.change('POST', 'rollouts', **plan)['id']}"

    def look(self) -> Json:
        """After the dashboard, which has been up for a day, has looked at it."""
        stages.supervise(self.dashboard.db, clock.now() - clock.DAY)
        return dict(self.dashboard.api(self.path))

    def steer(self, action: str) -> None:
        self.dashboard.change("PATCH", self.path, action=action)

    def devices(self, *keys: str) -> dict[str, Any]:
        found = self.dashboard.api(f"{self.path}/devices")["devices"]
        return {d["name"]: tuple(d[key] for key in keys) if keys else d["state"] for d in found}
