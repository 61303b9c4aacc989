# SPDX-License-Identifier: MIT
"""libutile-policy, the parser of policies."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from utiles_lab import cache, host, layout, trees
from utiles_lab.builds import libutile
from utiles_lab.checks import lint
from utiles_lab.checks.tally import Tally
from utiles_lab.component import Component, Ptest, without_tiles

RUN_PTEST = "/usr/lib/libutile-policy/ptest/run-ptest"

_FUZZ_TARGET = layout.LIBUTILE / "tests/policy/fuzz.c"
_FUZZ_PACKAGES = ("clang", "libclang-rt-dev")
_INCLUDES = (layout.LIBUTILE / "include", layout.LIBUTILE / "src/arch/generic", layout.UAPI)
_FLAGS = ["-D_GNU_SOURCE", *(f"-I{path}" for path in _INCLUDES)]

LIBRARY = libutile.part("libutile-policy")
NATIVE = replace(LIBRARY, name="libutile-policy-native", native=True)
FULL = libutile.with_tests(LIBRARY)


def _fuzzer() -> Path:
    host.require(_FUZZ_PACKAGES)
    flags = ["-g", "-O1", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]

    def make(into: Path) -> None:
        sources = [_FUZZ_TARGET, *sorted((layout.LIBUTILE / "src/policy").glob("*.c"))]
        sources.append(layout.LIBUTILE / "src/rules/rule.c")
        step = cache.step("policy-fuzzer", "building the fuzzer of policies")
        step.run(["clang", *flags, *_FLAGS, *sources, "-o", into / "fuzz"])

    tree = trees.snapshot([*LIBRARY.paths, _FUZZ_TARGET, layout.UAPI])
    digest = cache.key(host.versions(_FUZZ_PACKAGES), flags, tree)
    return cache.result("policy-fuzzer", digest, make) / "fuzz"


def _fuzz(runs: int, max_bytes: int, tally: Tally) -> None:
    with tally.check(f"the policy parser survives {runs:,} inputs"):
        fuzzer = _fuzzer()
        options = ["-seed=1", f"-runs={runs}", f"-max_len={max_bytes}", "-verbosity=0"]
        # A failure's input is in the log.
        with tempfile.TemporaryDirectory() as corpus:
            step = cache.step("policy-fuzz", "fuzzing the policy parser")
            samples = layout.LIBUTILE / "tests/policy/samples"
            step.run([fuzzer, *options, f"-artifact_prefix={corpus}/", corpus, samples])


COMPONENT = Component(
    paths=FULL.paths,
    guest=[LIBRARY],
    extras={"/usr/lib/libutile-policy/": [FULL]},
    builds={FULL.title: FULL},
    public_libraries=[LIBRARY],
    ptests=[
        Ptest(RUN_PTEST, programs=["apply", "files", "record", "syntax"]),
        *without_tiles(RUN_PTEST),
    ],
    parts={"policy-fuzz": partial(_fuzz, 50_000, 1024)},
    slow_parts={"policy-fuzz-long": partial(_fuzz, 2_000_000, 40_000)},
    tidy=[FULL, lint.CFiles([_FUZZ_TARGET], flags=lambda: _FLAGS)],
)
