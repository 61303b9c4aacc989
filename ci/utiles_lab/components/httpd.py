# SPDX-License-Identifier: MIT
"""Apache httpd: the device's HTTPS server."""

from functools import partial
from pathlib import Path

from .. import component, layout, libutile
from ..component import Build, Component, Ptest
from ..lint import CFiles
from . import _httpd_bench, _httpd_demo, libutile_policy, openssl
from ._httpd_builds import CENSUS, GUEST, HTTPD, PACKAGES, PTEST, SERVER, TESTS, httpd_cppflags
from ._httpd_demo import violate
from ._httpd_server import LIBRARIES, RECIPE

__all__ = ["COMPONENT", "TESTS", "violate"]

_RUN_PTEST = f"{PTEST}/run-ptest"
_SUITES = ("connections", "mpms", "overread", "restarts", "secrets")


def _tidy_flags(*more: Path) -> list[str]:
    headers = httpd_cppflags(component.install([LIBRARIES, SERVER]))
    return ["-D_GNU_SOURCE", *headers, *(f"-I{path}" for path in more)]


def _overlay_flags() -> list[str]:
    # First, since it may build the server, under the lock that configured() holds.
    flags = _tidy_flags()
    with SERVER.configured() as work:
        return [*flags, f"-isystem{work.source}/modules/ssl"]


_HEADERS: list[Build] = [libutile.LIBRARY, libutile_policy.LIBRARY, openssl.PROTECTED]

_UNITS = ["apache2.service"]

COMPONENT = Component(
    paths=[RECIPE, *sorted((layout.CI / "utiles_lab/components").glob("_httpd_*.py"))],
    device=[HTTPD],
    device_packages=PACKAGES,
    units=_UNITS,
    extras={PTEST: GUEST},
    ptests=[
        Ptest(_RUN_PTEST, _SUITES, programs=_SUITES),
        Ptest(_RUN_PTEST, ["service"], units=_UNITS),
        Ptest(_RUN_PTEST, ["-n", "100", "restarts"], slow=True),
    ],
    bench=_httpd_bench.run,
    demo=_httpd_demo.run,
    tidy=[
        CFiles([RECIPE / "files/overlay"], _overlay_flags, _HEADERS),
        CFiles([RECIPE / "files/tests"], partial(_tidy_flags, CENSUS), _HEADERS),
    ],
)
