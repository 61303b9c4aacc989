# SPDX-License-Identifier: MIT
"""The demo and the benchmark that need both devices and a dashboard."""

from .. import layout
from ..component import Component
from ..fleet import bench, demo

COMPONENT = Component(
    paths=[layout.CI / "utiles_lab/fleet", layout.CI / "tests/collector"],
    bench=bench.run,
    last_demo=demo.run,
)
