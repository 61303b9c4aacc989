# SPDX-License-Identifier: MIT
"""The runtime of hardened programs."""

from utiles_lab.architecture import ARCH
from utiles_lab.builds import libutile
from utiles_lab.checks import bench
from utiles_lab.component import Component, Ptest

from . import libutile_policy

RUN_PTEST = "/usr/lib/libutile-harden/ptest/run-ptest"
BENCHMARK = "/usr/libexec/libutile-harden/bench/harden"

LIBRARY = libutile.part("libutile-harden", [libutile.LIBRARY, libutile_policy.LIBRARY])
FULL = libutile.with_tests(LIBRARY)

_START_TARGET = bench.Target("under +2%", 1.02, inclusive=False)
_CLOSE = bench.times(1.1)
# The title and the target of each row that runs under private stacks and heaps
_ROWS = {
    "start": ("Start, with the thread runtime", _START_TARGET),
    "thread": ("Start and join a thread", bench.times(2.5)),
    "turns_12": ("A turn among 12 threads", bench.times(1.3)),
    "turns_64": ("A turn among 64 threads", bench.times(1.3)),
    "malloc_small": ("malloc and free, 64 bytes", _CLOSE),
    "malloc_mixed": ("malloc and free, 4,096 live blocks of up to 4 KB", _CLOSE),
    "calloc_small": ("calloc and free, 200 bytes", _CLOSE),
    "calloc_large": ("calloc and free, 16 MB", bench.times(1.5)),
    "realloc_by_bytes": ("realloc by 24 bytes, up to 47 KB", _CLOSE),
    "realloc_by_pages": ("realloc by 4 KB, up to 16 MB", _CLOSE),
    "realloc_by_doubling": ("realloc, all doublings up to 16 MB", _CLOSE),
    "writev": ("writev and readv, 16 pieces", _CLOSE),
    "sendmsg": ("sendmsg and recvmsg, 16 pieces", _CLOSE),
    "epoll_wait": ("epoll_wait, 64 events", _CLOSE),
    "poll": ("poll, 64 files", _CLOSE),
    "getdents": ("getdents of /usr/lib", _CLOSE),
    "stat": ("stat of a path", _CLOSE),
    "signal": ("A signal", bench.times(1.25)),
}


def _bench() -> str:
    figures = bench.measure(BENCHMARK)
    start = figures["start.hardened"], figures["start.plain"]
    rows = [bench.Row("Start, default policy", *start, _START_TARGET)]
    rows += [
        bench.Row(title, figures[f"{name}.threads"], figures[f"{name}.plain"], target)
        for name, (title, target) in _ROWS.items()
    ]
    header = ["Operation", "Hardened", "Plain", "Result", "Target", "Verdict"]
    return bench.table("Hardened programs", header, [row.cells() for row in rows])


COMPONENT = Component(
    paths=FULL.paths,
    guest=[LIBRARY],
    extras={
        path: [FULL] for path in ("/usr/lib/libutile-harden/", "/usr/libexec/libutile-harden/")
    },
    builds={FULL.title: FULL},
    public_libraries=[LIBRARY],
    ptests=[
        Ptest(RUN_PTEST, ["--once"], machine=ARCH.usual_machine),
        Ptest(RUN_PTEST, kernel="debug", slow=True),
        Ptest(RUN_PTEST, ["--once", "--repeat", "30", "choice", "heaps", "stacks"], slow=True),
    ],
    bench=_bench,
    tidy=[FULL],
)
