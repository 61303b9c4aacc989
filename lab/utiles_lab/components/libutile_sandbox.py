# SPDX-License-Identifier: MIT
"""Library sandboxes."""

from pathlib import Path

from utiles_lab import cache, trees
from utiles_lab.architecture import ARCH
from utiles_lab.builds import archive, libutile
from utiles_lab.checks import bench
from utiles_lab.component import Component, Library, Ptest, without_tiles
from utiles_lab.trees import File

PTEST = "/usr/lib/libutile-sandbox/ptest"
PRIVATE = "/usr/libexec/libutile-sandbox"

_REAL_LIBRARIES = archive.Packages("libpng-dev", "zlib1g-dev")
_LIBPNG_SOURCE = archive.Source("libpng1.6", "1.6.39-2+deb12u5", "bookworm")

LIBRARY = libutile.part("libutile-sandbox", [libutile.LIBRARY])
FULL = libutile.with_tests(LIBRARY, [_REAL_LIBRARIES])


class _PngSuite:
    """The test images in libpng's source. The tests try every PNG in their data directory."""

    def install(self) -> Path:
        def copy(into: Path) -> None:
            for image in (_LIBPNG_SOURCE.tree() / "contrib/pngsuite").rglob("*.png"):
                trees.write(into / PRIVATE.lstrip("/") / "data" / image.name, File.read(image))

        return cache.result("pngsuite", cache.key(_LIBPNG_SOURCE.pinned), copy)


_TARGET = bench.at_most(1)
_CALL = bench.times(6)
_WORKLOADS = {
    "deflate": "zlib, compress",
    "inflate": "zlib, decompress",
    "png_encode": "libpng, encode",
    "png_decode": "libpng, decode",
    "png_decode_rows": "libpng, decode with a call for each row",
}
_OPERATIONS = {
    "call": "A call and its return",
    "untimed_call": "The same with no time limit",
    "callback": "A callback and its return",
    "open": "Open and close a sandbox for zlib",
    "syscall": "For comparison: a null system call",
    "helper": "For comparison: a round trip to a helper process",
}


def _bench() -> str:
    figures = bench.measure(f"{PRIVATE}/bench/sandbox")
    workloads = [
        bench.Row(title, figures[f"{name}.sandboxed"], figures[f"{name}.native"], _TARGET).cells()
        for name, title in _WORKLOADS.items()
    ]
    call = figures["untimed_call"], figures["syscall"]
    workloads.append(bench.Row("An untimed call, against a null system call", *call, _CALL).cells())
    operations = [[title, f"{figures[name]:,.0f}"] for name, title in _OPERATIONS.items()]
    header = ["Work", "Sandboxed", "Native", "Result", "Target", "Verdict"]
    return "\n\n".join(
        [
            bench.table("Libraries in sandboxes", header, workloads),
            bench.table("Operations on sandboxes", ["Operation", "Instructions"], operations),
        ]
    )


COMPONENT = Component(
    paths=FULL.paths,
    libraries=[Library("utile-sandbox.h", "utile-sandbox", [_REAL_LIBRARIES, LIBRARY])],
    extras={
        PTEST: [_REAL_LIBRARIES, archive.Packages("libexpat1"), FULL, _PngSuite()],
        PRIVATE: [_REAL_LIBRARIES, FULL],
    },
    builds={LIBRARY.title: LIBRARY, FULL.title: FULL},
    public_libraries=[LIBRARY],
    ptests=[
        Ptest(f"{PTEST}/run-ptest", ["--once"], machine=ARCH.usual_machine),
        *without_tiles(f"{PTEST}/run-ptest"),
        Ptest(f"{PTEST}/run-ptest", kernel="debug", slow=True),
    ],
    bench=_bench,
    tidy=[FULL],
)
