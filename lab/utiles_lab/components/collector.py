# SPDX-License-Identifier: MIT
"""The collector."""

from collections.abc import Sequence
from dataclasses import replace

from utiles_lab import layout
from utiles_lab.builds import archive, libutile, testlib
from utiles_lab.builds.meson import TIME64_OPTIONS, Meson, listed
from utiles_lab.component import Build, Component, Ptest

from . import libutile_policy, libutile_sandbox, utilectl

PROJECT = layout.CORE / "utiles-device"
SOURCES = PROJECT / "collector"
PTEST = "/usr/lib/utiles-collector/ptest"

_HEADERS = ("libcurl4-openssl-dev", "libjson-c-dev", "libsqlite3-dev", "libsystemd-dev")
_SANITIZE = ("-Db_sanitize=address,undefined", "-Dc_args=-fno-sanitize-recover=all")


def builds(
    program: str, headers: Sequence[str], needs: Sequence[Build] = (), on_host: Sequence[Build] = ()
) -> tuple[Meson, Meson]:
    """Returns a program of the project as the image has it, and as the host's tests run it."""
    name, option = f"utiles-{program}", f"-Dprograms={program}"
    sources = listed(PROJECT / "program.inc", PROJECT / f"{name}_git.bb")
    needs = [*needs, testlib.LIBRARY, archive.Packages(*headers)]
    service = Meson(name, PROJECT, [option, "-Dtests=true", *TIME64_OPTIONS], needs, sources)
    native = Meson(f"{name}-native", PROJECT, [option, *_SANITIZE], on_host, sources)
    return service, replace(native, native=True, host_packages=headers)


# For the library that the collector takes from utilectl
_MONITOR = replace(
    utilectl.NATIVE, name="utilectl-sanitized", options=[*utilectl.NATIVE.options, *_SANITIZE]
)
SERVICE, NATIVE = builds(
    "collector",
    _HEADERS,
    [libutile.LIBRARY, libutile_policy.LIBRARY, libutile_sandbox.LIBRARY, utilectl.PROGRAM],
    [libutile_policy.NATIVE, _MONITOR],
)

_UNITS = ["utiles-collector.service"]

COMPONENT = Component(
    paths=[PROJECT],
    device=[libutile_sandbox.LIBRARY, SERVICE],
    device_packages=["libcurl4", "libjson-c5", "libsqlite3-0"],
    units=_UNITS,
    builds={SERVICE.title: SERVICE},
    ptests=[Ptest(f"{PTEST}/run-ptest", units=_UNITS, programs=["collector"])],
    tidy=[SERVICE],
)
