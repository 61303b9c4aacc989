# SPDX-License-Identifier: MIT
"""utilectl, for the guest and, to check policies at build time, for the host."""

from pathlib import Path

from .. import archive, layout
from ..component import Component
from ..meson import Meson
from . import libutile_policy

PROJECT = layout.CORE / "utilectl/utilectl"

_HEADER = layout.UAPI / "linux/utile.h"
_LIBRARIES = ("libelf1", "libjson-c5")
_HEADERS = ("libelf-dev", "libjson-c-dev")

PROGRAM = Meson(
    "utilectl",
    PROJECT,
    needs=[libutile_policy.LIBRARY, archive.Packages(*_HEADERS)],
    also=[_HEADER],
)
NATIVE = Meson(
    "utilectl-native",
    PROJECT,
    options=["-Dstatic_policy=true"],
    needs=[libutile_policy.NATIVE],
    also=[_HEADER],
    native=True,
    host_packages=_HEADERS,
)


def native() -> Path:
    """Returns the program for the host."""
    return NATIVE.install() / "usr/bin/utilectl"


COMPONENT = Component(
    paths=[PROJECT.parent],
    device=[PROGRAM],
    device_packages=_LIBRARIES,
    extras={"utilectl": [PROGRAM, archive.Packages(*_LIBRARIES)]},
    tidy=[PROGRAM],
)
