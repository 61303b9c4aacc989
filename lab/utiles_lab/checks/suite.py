# SPDX-License-Identifier: MIT
"""What `make test` runs."""

import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import product, zip_longest
from pathlib import Path
from xml.etree import ElementTree

from utiles_lab import component, host, layout
from utiles_lab.architecture import ARCH, ARM64
from utiles_lab.builds.kernel import Kernel
from utiles_lab.component import Part, Ptest
from utiles_lab.emulator.device_root import DeviceRoot
from utiles_lab.errors import LabError
from utiles_lab.steps import Command, Times, say

from . import abi, bench, lint, other_lab, parallel, ptest, pytools, selftests
from .tally import Tally

# A boot from an emulated SD card takes minutes, so `make test` runs these on virt.
_ON_A_PI = ("tests/image/test_first_boot.py", "tests/lab/test_device.py", "tests/lab/test_image.py")

_HOST_ONLY = ("dashboard", "policy-fuzz", "policy-fuzz-long", "portable")
# What depends most on the architecture, longest first. The demo is the check of httpd.
_QUICK_ON_ARM64 = (
    *("kernels", "ptest", "demo", "ptest-libutile-harden", "ptest-libutile-sandbox"),
    *("ptest-leveldb", "lint", "pytest", "openssl", "abi"),
)
_QUICK_PYTESTS = "each_architecture or arm64_only"
_IN_THE_GUEST = (
    *("tests/lab", "tests/hardened", "tests/programs", "tests/image/test_first_boot.py"),
    *("tests/image/test_update.py", "tests/image/test_update_power.py"),
    "tests/collector/test_device.py",
)
# `make test-full` repeats these on each of arm64's boards, with KPTI and without.
_MATRIX = (
    *("ptest-everywhere", "ptest-libutile-harden", "ptest-libutile-sandbox"),
    *("ptest-httpd", "ptest-leveldb", "ptest-openssl"),
)


def _all_ptests() -> list[Ptest]:
    return [test for each in component.load().values() for test in each.ptests]


def _builds(tally: Tally) -> None:
    for each in component.load().values():
        for title, build in each.builds.items():
            with tally.check(f"build {title}"):
                build.install()
    with tally.check("build the device and the other ptests"):
        DeviceRoot(component.extras([test.runner for test in _all_ptests() if not test.slow]))


def _kernels(tally: Tally) -> None:
    for name in ("production", "debug"):
        with tally.check(f"build the {name} kernel"):
            Kernel.load(name).build()


def _abi(tally: Tally) -> None:
    for name, each in component.load().items():
        for library in each.public_libraries:
            with tally.check(f"{name} keeps its ABI"):
                abi.check(library.install(), abi.RECORDS)


def count_junit(tally: Tally, report: Path) -> None:
    """Nothing in ci/tests has a reason to skip, so a skip is a failure."""
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}"
        tally.case_seconds[name] = float(case.get("time", 0))
        if any(child.tag in ("failure", "error", "skipped") for child in case):
            tally.fail(name)
        else:
            tally.passed += 1


def run_pytest(tally: Tally, command: Command, cwd: Path) -> None:
    """Runs a command that starts pytest, and counts its cases."""
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        report = Path(scratch, "report.xml")
        failures = len(tally.failed)
        command = [*command, f"--junit-xml={report}"]
        status = subprocess.run(command, cwd=cwd, check=False).returncode
        if report.exists():
            count_junit(tally, report)
        if status and len(tally.failed) == failures:
            raise LabError(f"pytest ended with status {status}")


def _pytest(arguments: Sequence[str], tally: Tally) -> None:
    command = [*pytools.command("pytest"), *arguments]
    say(f"running pytest {shlex.join(arguments)}")
    run_pytest(tally, command, layout.CI)


def _ptests(tests: Sequence[Ptest], tally: Tally) -> None:
    for test in tests:
        ptest.run(tally, test)


def _services(tally: Tally) -> None:
    ptest.run_on_device(tally, [test for test in _all_ptests() if test.units])


def _demo(tally: Tally) -> None:
    for name, each in component.load().items():
        if each.demo:
            with tally.check(f"the demo of {name}"):
                each.demo()


def _bench(tally: Tally) -> None:
    # Only that every figure can be measured: speed is for `make bench` to judge.
    with tally.check("the benchmarks run"):
        bench.run()


def _other_benchmarks(tally: Tally) -> None:
    for name, each in component.load().items():
        if each.bench and each.bench is not bench.run:
            with tally.check(f"the benchmarks of {name} run"):
                each.bench()


_BUILDS: dict[str, Part] = {"kernels": _kernels, "build": _builds}


def _every_part() -> tuple[dict[str, Part], dict[str, Part]]:
    """Returns the quick parts and the slow ones, as ARMv7 runs them."""
    # The longest come first, so that both cores have work until the end.
    quick: dict[str, Part] = {
        **_BUILDS,
        "pytest": partial(_pytest, ["-m", "not slow and not arm64_only", "--ignore=tests/image"]),
        "pytest-image": partial(_pytest, ["-m", "not slow", "tests/image"]),
        "ptest-services": _services,
        "lint": lint.run,
    }
    slow: dict[str, Part] = {
        "pytest-slow": partial(_pytest, ["-m", "slow"]),
        "pytest-raspi2b": partial(_pytest, ["--machine=raspi2b", *_ON_A_PI]),
    }
    for name, each in component.load().items():
        minimal = [test for test in each.ptests if not test.units]
        if tests := [test for test in minimal if not test.slow]:
            quick[f"ptest-{name}"] = partial(_ptests, tests)
        if tests := [test for test in minimal if test.slow]:
            slow[f"ptest-{name}-slow"] = partial(_ptests, tests)
        quick |= each.parts
        slow |= each.slow_parts
    quick |= {"demo": _demo, "abi": _abi}
    slow |= {"bench": _bench, "bench-all": _other_benchmarks, "selftests": selftests.run}
    return quick, slow


def _on_board(board: str, kpti: str, tally: Tally) -> None:
    options = [f"--board={board}", f"--kpti={kpti}", *(f"--only={name}" for name in _MATRIX)]
    other_lab.run(f"{board}-kpti-{kpti}", ["test", "--jobs=1", *options], tally)


def _arm64_parts() -> tuple[dict[str, Part], dict[str, Part]]:
    """Leaves to ARMv7 whatever runs only on the host."""
    quick, slow = _every_part()
    every = {
        name: part
        for name, part in (quick | slow).items()
        if name not in _HOST_ONLY and not name.startswith("pytest")
    }
    every |= {
        "lint": lint.run_on_arm64_files,
        "pytest": partial(_pytest, ["-m", _QUICK_PYTESTS, "tests/lab"]),
        "pytest-slow": partial(_pytest, ["-m", f"not ({_QUICK_PYTESTS})", *_IN_THE_GUEST]),
    }
    for board, kpti in product(ARCH.boards, ("on", "off")):
        every[f"{board}-kpti-{kpti}"] = partial(_on_board, board, kpti)
    return {name: every.pop(name) for name in _QUICK_ON_ARM64}, every


def parts(full: bool = True) -> dict[str, Part]:
    """Returns the parts of `make test`, followed by those that only `make test-full` has."""
    quick, slow = _arm64_parts() if ARCH is ARM64 else _every_part()
    return quick | slow if full else quick


def _timed(name: str, tally: Tally) -> None:
    start = Times.now()
    with tally.guard(name):
        parts()[name](tally)
    tally.part_times[name] = start.elapsed()
    say(f"{name} took {tally.part_times[name]}")


def _on_arm64(name: str, tally: Tally) -> None:
    other_lab.run(ARM64.linux, ["test", f"--arch={ARM64.linux}", f"--only={name}"], tally)


def plan(names: Sequence[str], full: bool) -> dict[str, Part]:
    """Returns the named parts of this architecture or, with no names, those of a whole run."""
    if unknown := [name for name in names if name not in parts()]:
        raise LabError(f"{ARCH.linux} has no part {unknown[0]}; see ci/lab test --full --list")
    own = [(name, partial(_timed, name)) for name in names or parts(full)]
    if names or not other_lab.covers_both():
        return dict(own)
    listed = other_lab.parts([f"--arch={ARM64.linux}", *(["--full"] if full else [])])
    others = [(f"{ARM64.linux} {name}", partial(_on_arm64, name)) for name in listed]
    # In turns, so that the longest still come first
    return dict(each for pair in zip_longest(own, others) for each in pair if each)


def run(tally: Tally, names: Sequence[str] = (), full: bool = False, jobs: int = 1) -> None:
    chosen = plan(names, full)
    if jobs == 1 or len(chosen) == 1:
        for part in chosen.values():
            part(tally)
        return
    # In the foreground, where sudo can ask for a password
    host.toolchain()
    if other_lab.covers_both() and not names:
        host.require(ARM64.toolchain)
    # A test's time limit is not meant to cover a compiler.
    for building in (True, False):
        stage = {n: part for n, part in chosen.items() if (n.split()[-1] in _BUILDS) == building}
        parallel.run(tally, stage, jobs)
