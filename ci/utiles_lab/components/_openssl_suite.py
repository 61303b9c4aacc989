# SPDX-License-Identifier: MIT
"""Runs OpenSSL's own tests, by their own Perl recipes, with every program under a policy."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .. import archive, host, program, qemu
from ..errors import LabError
from ..kernel import Kernel
from ..steps import say
from ..tally import Tally
from ..upstream import Workspace
from . import _openssl_build as build

_LIST = build.RECIPE / "upstream-tests.txt"
_PERL = archive.Packages("perl")
_TOP = "/opt/openssl"
_POLICY = "keys = per-key\nsessions = per-session"
# Static test programs are large, and the guest keeps its files in RAM.
_RECIPES_PER_BOOT = 24
_TIMEOUT = 3 * 3600

# The kernel's count of unlocks shows that the policy was in force.
_SCRIPT = f"""
export TOP={_TOP} EXE_SHELL=env UTILES_POLICY={_TOP}/policy.conf
export OPENSSL_CONF=$TOP/apps/openssl.cnf OPENSSL_CONF_INCLUDE=$TOP/providers
export OPENSSL_MODULES=$TOP/providers OPENSSL_ENGINES=$TOP/engines
export PERL5LIB=$TOP/util/perl:$TOP/external/perl/Text-Template-1.56/lib:$TOP
export RESULT_D=/tmp/results HARNESS_VERBOSE=1
unlocks() {{ sed 's/.* hits=\\([0-9]*\\).*/\\1/' /sys/kernel/security/utile/stats; }}
ln -s /usr/bin/openssl $TOP/apps/openssl
cat /sys/kernel/security/utile/events >/tmp/events &
for recipe; do
    mkdir -p $RESULT_D
    before=$(unlocks)
    if ! perl $TOP/test/recipes/$recipe.t >/tmp/log 2>&1; then
        grep -B8 '^ *not ok' /tmp/log | head -n 30
        tail -n 3 /tmp/log
        echo "result $recipe failed"
        grep origin=user /tmp/events | tail -n 1
    elif grep -q '^1\\.\\.0' /tmp/log || [ "$before" = "$(unlocks)" ]; then
        echo "result $recipe skipped, or used no tile"
    else
        echo "result $recipe passed"
    fi
    rm -rf $RESULT_D
done
"""


def _recipes(source: Path) -> list[Path]:
    listed = re.sub(r"#.*", "", _LIST.read_text())
    patterns = os.environ.get("UTILES_OPENSSL_TESTS", listed).split()
    every = sorted((source / "test/recipes").glob("*.t"))
    chosen = []
    for pattern in patterns:
        found = [path for path in every if fnmatchcase(path.stem.partition("-")[2], pattern)]
        if not found:
            raise LabError(f"OpenSSL has no test {pattern}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _targets(work: Workspace, variable: str) -> list[str]:
    makefile = (work.build / "Makefile").read_text().replace("\\\n", " ")
    return str(re.findall(rf"^{variable}=(.*)", makefile, re.M)[0]).split()


def _stage(recipes: Sequence[Path], top: Path) -> None:
    """Lays out what the recipes need as one tree, which is both their source and their build."""
    words = {word for path in recipes for word in re.findall(r"[\w-]+", path.read_text())}
    with build.PROTECTED.configured() as work:
        programs = [
            name
            for name in _targets(work, "PROGRAMS")
            if name.startswith("test/") and Path(name).name in words
        ]
        modules = _targets(work, "MODULES")
        scripts = ["apps/CA.pl", "util/wrap.pl"]
        work.make("build_generated")
        work.make("depend")
        work.make(*programs, *modules, *scripts)

        sources = shutil.ignore_patterns("*.[ch]", "*_data", "*.t")
        for name in ("apps", "test", "util/perl", "external/perl"):
            shutil.copytree(work.source / name, top / name, ignore=sources)
        for path in recipes:
            # A recipe may also read the data of another.
            names = {f"{path.stem}_data", *re.findall(r"\d\d-test_\w+_data", path.read_text())}
            for name in names:
                if (data := path.with_name(name)).is_dir():
                    shutil.copytree(data, top / "test/recipes" / name, dirs_exist_ok=True)
            shutil.copy(path, top / "test/recipes")
        shutil.copy(work.source / "Configure", top)
        for name in ("configdata.pm", *scripts):
            shutil.copy(work.build / name, top / name)
        (top / "providers").mkdir()
        for name in programs + modules:
            (top / name).parent.mkdir(exist_ok=True)
            work.run([f"{host.CROSS}strip", "-o", top / name, name])

    paths = ["/usr/bin/openssl", *(f"{_TOP}/{name}" for name in programs)]
    (top / "policy.conf").write_text("".join(f"[{path}]\n{_POLICY}\n" for path in paths))


def _boot(recipes: Sequence[Path]) -> str:
    command = ["sh", "-c", _SCRIPT, "sh", *(path.stem for path in recipes)]
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        _stage(recipes, Path(scratch))
        root = program.prepare(command, [f"{scratch}:{_TOP}"], extras=[_PERL, build.PROTECTED])
        say(f"running {len(recipes)} of OpenSSL's test recipes")
        guest = qemu.Guest(Kernel.load("production").build(), root, "virt")
        printed = bytearray()

        def show(data: bytes) -> None:
            printed.extend(data)
            print(data.decode(errors="replace"), end="", flush=True)

        guest.run(show, show, _TIMEOUT)
    return printed.decode(errors="replace")


def run(tally: Tally) -> None:
    recipes = _recipes(build.SOURCE.tree())
    for first in range(0, len(recipes), _RECIPES_PER_BOOT):
        batch = recipes[first : first + _RECIPES_PER_BOOT]
        output = _boot(batch)
        for path in batch:
            with tally.check(f"openssl-suite.{path.stem}"):
                if f"result {path.stem} passed\n" not in output:
                    raise LabError("it did not pass with protection on; see above")
