# SPDX-License-Identifier: MIT
"""OpenSSL with its secrets in tiles."""

from functools import partial

from .. import layout, libutile
from ..component import Component, Ptest
from ..meson import Meson
from . import _openssl_bench, _openssl_suite
from . import _openssl_build as build

PROTECTED = build.PROTECTED
STOCK = build.STOCK

RUN_PTEST = "/usr/lib/openssl-tiles/ptest/run-ptest"

TESTS = Meson(
    "openssl-tiles",
    build.RECIPE / "openssl-tiles",
    options=["-Dtests=true"],
    needs=[PROTECTED, *build.NEEDS],
    also=[*libutile.HARNESS, layout.APPS / "census"],
    description="OpenSSL's ptests and benchmark",
)

COMPONENT = Component(
    paths=[build.RECIPE],
    device=[PROTECTED],
    extras={"/usr/bin/openssl": [PROTECTED], "/openssl-tiles/": [PROTECTED, TESTS]},
    builds={"OpenSSL": PROTECTED, TESTS.title: TESTS},
    ptests=[Ptest(RUN_PTEST)],
    slow_parts={"openssl-suite": _openssl_suite.run},
    bench=partial(_openssl_bench.run, TESTS),
)
