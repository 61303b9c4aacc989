# SPDX-License-Identifier: MIT
"""Runs OpenSSL's own tests, by their own Perl recipes, with every program under a policy."""

import os
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from utiles_lab.architecture import ARCH
from utiles_lab.builds import archive
from utiles_lab.builds.kernel import Kernel
from utiles_lab.checks.tally import Tally
from utiles_lab.emulator import program, qemu
from utiles_lab.errors import LabError
from utiles_lab.steps import say
from utiles_lab.trees import File

from . import build
from . import suite_tree as tree

_FILES = build.RECIPE / "upstream-tests"
_RUNNER = _FILES / "run-recipes.pl"
_POLICY = "keys = per-key\nsessions = per-session"
_PERL = archive.Packages("perl")
# Static test programs are large, and the guest keeps its files in RAM.
_RECIPES_PER_BOOT = 32
# Of the guest's time, in which a second is 125 million instructions
_RECIPE_SECONDS = 8 * 3600
_TIMEOUT = 12 * 3600
# OpenSSL's bits for the AES, SHA-1, SHA-256 and PMULL instructions
_EXTENSIONS = {"arm": 0, "arm64": 0x3C}[ARCH.linux]

# Each of run-recipes.pl's verdicts and ours, as the summary puts it
_VERDICTS = {
    "protected": "passed with protection on",
    "no-tile": "passed but used no tile",
    "excluded": "are excluded",
    "failed": "failed",
}

_SCRIPT = f"""
set -e
export TOP={tree.TOP} RESULT_D=/tmp/results UTILES_POLICY=/etc/suite.conf
export PERL5LIB=$TOP/util/perl:$TOP/external/perl/Text-Template-1.56/lib:$TOP
# What upstream's run_tests.pl and wrap.pl set
export OPENSSL_CONF=$TOP/apps/openssl.cnf OPENSSL_CONF_INCLUDE=$TOP/test
export OPENSSL_MODULES=$TOP/providers OPENSSL_ENGINES=$TOP/engines
export CTLOG_FILE=$TOP/test/ct/log_list.cnf MALLOC_PERTURB_=128 OPENSSL_RUNNING_UNIT_TESTS=yes
export EXE_SHELL= HARNESS_ACTIVE=1 HARNESS_VERBOSE=1
# QEMU is slow at NEON, and at translating a library again for each new address.
export OPENSSL_armcap={_EXTENSIONS}
echo 0 >/proc/sys/kernel/randomize_va_space
# The test certificates must be valid.
date -s "@$1" >/dev/null
shift
exec perl -w /lab/{_RUNNER.name} "$@"
"""


def _name(recipe: Path) -> str:
    return recipe.stem.partition("-")[2]


def _reasons(file_name: str) -> dict[str, str]:
    return dict(re.findall(r"^([^#\s]+)\s+(.+)", (_FILES / file_name).read_text(), re.M))


def _matching(pattern: str, recipes: Sequence[Path]) -> list[Path]:
    if found := [path for path in recipes if fnmatchcase(_name(path), pattern)]:
        return found
    raise LabError(f"OpenSSL has no test {pattern}")


def _choose(every: Sequence[Path]) -> tuple[list[Path], dict[Path, str]]:
    """Returns the recipes to run, and the reason for each that is excluded."""
    if patterns := os.environ.get("UTILES_OPENSSL_TESTS", "").split():
        return list({path: 0 for pattern in patterns for path in _matching(pattern, every)}), {}
    excluded = {
        path: reason
        for pattern, reason in _reasons("excluded.txt").items()
        for path in _matching(pattern, every)
    }
    return [path for path in every if path not in excluded], excluded


def _policy(programs: Sequence[Path]) -> File:
    names = {path.name for path in programs} - _reasons("unprotected.txt").keys()
    paths = ["/usr/bin/openssl", *(f"{tree.TOP}/test/{name}" for name in sorted(names))]
    return File("".join(f"[{path}]\n{_POLICY}\n" for path in paths).encode())


def _boot(recipes: Sequence[Path], top: Path, programs: Path) -> dict[str, tuple[str, str]]:
    """Returns the verdict and detail of each recipe that ended, by its stem."""
    words = tree.words(recipes)
    needed = [path for path in sorted(programs.iterdir()) if path.name in words]
    arguments = [str(int(time.time())), str(_RECIPE_SECONDS), *(path.stem for path in recipes)]
    files = [f"{top}:{tree.TOP}", f"{_RUNNER}:/lab/"]
    files += [f"{path}:{tree.TOP}/test/" for path in needed]
    root = program.prepare(["sh", "-c", _SCRIPT, "sh", *arguments], files, [_PERL, build.PROTECTED])
    root.add_file("/etc/suite.conf", _policy(needed))
    printed = bytearray()

    def show(data: bytes) -> None:
        printed.extend(data)
        print(data.decode(errors="replace"), end="", file=sys.stderr, flush=True)

    say(f"running {len(recipes)} of OpenSSL's test recipes")
    # When it counts instructions, the guest's time-outs hold on any host, and sleeping is free.
    kernel = Kernel.load("production").build()
    qemu.Guest(kernel, root, "virt", count=True, long_run=True).run(show, show, _TIMEOUT)
    results = re.findall(r"^result (\S+) (\S+) (.*)", printed.decode(errors="replace"), re.M)
    return {stem: (verdict, detail) for stem, verdict, detail in results}


def run(tally: Tally) -> None:
    recipes, excluded = _choose(sorted((build.SOURCE.tree() / "test/recipes").glob("*.t")))
    counts = Counter(excluded=len(excluded))
    tally.skipped += [f"openssl-suite.{_name(path)}: {why}" for path, why in excluded.items()]

    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        top, programs = Path(scratch, "top"), Path(scratch, "programs")
        tree.lay_out(recipes, top, programs)
        for first in range(0, len(recipes), _RECIPES_PER_BOOT):
            batch = recipes[first : first + _RECIPES_PER_BOOT]
            results = {}
            with tally.guard(f"openssl-suite, from {_name(batch[0])}"):
                results = _boot(batch, top, programs)
            for path in batch:
                verdict, detail = results.get(path.stem, ("failed", "it has no result"))
                counts[verdict] += 1
                with tally.check(f"openssl-suite.{_name(path)}"):
                    if verdict == "failed":
                        raise LabError(detail)
    summary = ", ".join(f"{counts[verdict]} {text}" for verdict, text in _VERDICTS.items())
    say(f"of {counts.total()} recipes of OpenSSL's, {summary}")
