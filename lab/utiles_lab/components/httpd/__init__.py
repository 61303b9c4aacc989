# SPDX-License-Identifier: MIT
"""Apache httpd: the device's HTTPS server."""

from utiles_lab import component, layout
from utiles_lab.builds import libutile
from utiles_lab.checks.lint import CFiles
from utiles_lab.component import Build, Component, Ptest
from utiles_lab.components import libutile_policy, openssl

from . import bench, demo
from .builds import GUEST, HTTPD, PACKAGES, PTEST, SERVER, TESTS, httpd_cppflags
from .demo import violate
from .server import LIBRARIES, RECIPE

__all__ = ["COMPONENT", "PTEST", "TESTS", "violate"]

_RUN_PTEST = f"{PTEST}/run-ptest"
_SUITES = ("connections", "mpms", "overread", "restarts", "rules", "secrets")


def _tidy_flags() -> list[str]:
    headers = httpd_cppflags(component.install([LIBRARIES, SERVER]))
    return ["-D_GNU_SOURCE", *headers, f"-I{layout.TESTLIB / 'include'}"]


def _overlay_flags() -> list[str]:
    # First, since it may build the server, under the lock that configured() holds.
    flags = _tidy_flags()
    with SERVER.configured() as work:
        return [*flags, f"-isystem{work.source}/modules/ssl"]


_HEADERS: list[Build] = [libutile.LIBRARY, libutile_policy.LIBRARY, openssl.PROTECTED]

_UNITS = ["apache2.service"]

COMPONENT = Component(
    paths=[RECIPE],
    device=[HTTPD],
    device_packages=PACKAGES,
    units=_UNITS,
    extras={PTEST: GUEST},
    ptests=[
        Ptest(_RUN_PTEST, _SUITES, programs=_SUITES),
        Ptest(_RUN_PTEST, ["service"], units=_UNITS),
        Ptest(_RUN_PTEST, ["-n", "100", "restarts"], slow=True),
    ],
    bench=bench.run,
    demo=demo.run,
    tidy=[
        CFiles([RECIPE / "files/overlay"], _overlay_flags, _HEADERS),
        CFiles([RECIPE / "files/tests"], _tidy_flags, _HEADERS),
    ],
)
