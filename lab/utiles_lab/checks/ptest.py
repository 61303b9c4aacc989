# SPDX-License-Identifier: MIT
"""Runs an installed run-ptest in the guest, as a device would, and counts its results."""

import os
import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from utiles_lab import component
from utiles_lab.builds import libutile
from utiles_lab.builds.kernel import Kernel
from utiles_lab.component import Ptest
from utiles_lab.emulator import program, qemu
from utiles_lab.emulator.device import Device
from utiles_lab.emulator.frames import Sink
from utiles_lab.errors import LabError
from utiles_lab.steps import LOG_INTERVAL, duration, say

from .tally import Tally

_NO_MODULE = "lsm=capability"
_NOT_IN_THE_DEBUG_KERNEL = "kernel-ipv6."


class Results:
    """Reads run-ptest's output as it arrives."""

    def __init__(self, tally: Tally, label: str, may_skip: bool) -> None:
        self._tally = tally
        self._label = label
        self._may_skip = may_skip
        self._partial = b""
        self._details: list[str] = []
        self._names: list[str] = []
        self._failed = False
        self._start = self._shown = time.monotonic()

    def feed(self, data: bytes) -> None:
        *lines, self._partial = (self._partial + data).split(b"\n")
        for line in lines:
            self._read(line.decode(errors="replace"))
        if time.monotonic() - self._shown > LOG_INTERVAL:
            self._shown = time.monotonic()
            say(f"  {self.progress()}")

    def progress(self) -> str:
        last = f", the last {self._names[-1]}" if self._names else ""
        return f"{duration(time.monotonic() - self._start)} {len(self._names)} results{last}"

    def finish(self, status: int, programs: Iterable[str]) -> None:
        """Fails unless the run was whole."""
        # run-ptest itself adds a kernel_log result, even for a program that printed none.
        cases = [name for name in self._names if not name.endswith(".kernel_log")]
        if not cases:
            problem = "there were no results"
        elif silent := set(programs) - {name.partition(".")[0] for name in cases}:
            problem = f"there were no results from {', '.join(sorted(silent))}"
        elif status != int(self._failed):
            problem = f"run-ptest ended with status {status}"
        else:
            return
        raise LabError("\n".join([problem, *self._details]))

    def _read(self, line: str) -> None:
        if timing := re.fullmatch(r"TIME: (.+) (\d+(?:\.\d+)?)", line):
            self._tally.case_seconds[f"{self._label} {timing[1]}"] = float(timing[2])
            return
        result = re.fullmatch(r"(PASS|FAIL|SKIP): (.+)", line)
        if not result:
            self._details.append(line)
            return
        verdict, name = result.groups()
        details, self._details = self._details, []
        self._names.append(name)
        self._failed |= verdict == "FAIL"
        title = f"{self._label} {name}"
        if verdict == "PASS":
            self._tally.passed += 1
        elif verdict == "FAIL":
            self._tally.fail(title, "\n".join(details))
        elif self._may_skip or name.startswith(_NOT_IN_THE_DEBUG_KERNEL):
            self._tally.skipped.append(" ".join([title, *details[-1:]]))
        else:
            self._tally.fail(title, "\n".join([*details, "# no test may skip on this kernel"]))


def libutile_programs() -> list[str]:
    runner = Path(libutile.RUN_PTEST).relative_to("/")
    return [
        path.name
        for installation in component.install(libutile.PTESTS)
        for path in (installation / runner.parent).iterdir()
        if path.is_file()
        and os.access(path, os.X_OK)
        and path.name not in (runner.name, component.STOCK_PROGRAM)
    ]


def _check(tally: Tally, test: Ptest, execute: Callable[[Sink, Sink, float], int]) -> None:
    say(f"running {test.runner} on {test.label}")
    results = Results(tally, test.label, test.may_skip)
    try:
        status = execute(results.feed, results.feed, test.timeout)
    except LabError as error:
        raise LabError(f"after {results.progress()}: {error}") from None
    say(f"  {results.progress()}")
    results.finish(status, test.programs)


def run(tally: Tally, test: Ptest) -> None:
    """Runs it in a minimal guest of its own."""
    with tally.guard(f"{test.label} {test.runner}"):
        root = program.prepare(test.argv)
        kernel, arguments = Kernel.load(test.kernel).build(), [_NO_MODULE] if test.disabled else []
        _check(tally, test, qemu.Guest(kernel, root, test.machine, arguments=arguments).run)


def run_on_device(tally: Tally, tests: Sequence[Ptest]) -> None:
    """Runs them in one boot, as ptest-runner does on an image."""
    extras = component.extras([test.runner for test in tests])
    units = [unit for test in tests for unit in test.units]
    with Device(extras=extras, units=units, smp=False) as device:
        for test in tests:
            with tally.guard(f"{test.label} {test.runner}"):
                _check(tally, test, partial(device.stream, test.argv))


def run_libutile(
    tally: Tally, kernel: str, machine: str, options: Sequence[str] = (), only: Sequence[str] = ()
) -> None:
    with tally.guard(f"{kernel}/{machine} {libutile.RUN_PTEST}"):
        # Without names, run-ptest finds the programs itself, as it does on a device.
        test = Ptest(
            libutile.RUN_PTEST,
            [*options, *only],
            kernel,
            machine,
            may_skip=kernel == "production",
            programs=only or libutile_programs(),
        )
        run(tally, test)
