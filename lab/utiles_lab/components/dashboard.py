# SPDX-License-Identifier: MIT
"""The dashboard, installed as a user would install it."""

import os
import subprocess
import tempfile
from pathlib import Path

from utiles_lab import cache, host, layout
from utiles_lab.architecture import ARM, ARM64
from utiles_lab.checks.suite import run_pytest
from utiles_lab.checks.tally import Tally
from utiles_lab.component import Component
from utiles_lab.errors import LabError
from utiles_lab.steps import output, say

PROJECT = layout.ROOT / "dashboard"

_PYTHON = "/usr/bin/python3"
BUNDLE_PACKAGES = ("rauc", "squashfs-tools")
_TEST_PACKAGES = (
    *(*ARM.toolchain, *ARM64.toolchain, *BUNDLE_PACKAGES),
    *("chromium", "git", "postgresql", "prometheus"),
)


def _environment(name: str, requirements: str) -> Path:
    host.require(["python3-venv"])

    def make(into: Path) -> None:
        step = cache.step(name, f"installing dashboard/{requirements}")
        step.run([_PYTHON, "-m", "venv", into])
        pip = [into / "bin/pip", "install", "--requirement", PROJECT / requirements]
        step.run([*map(str, pip)], env=os.environ)

    pins = [path.read_text() for path in sorted(PROJECT.glob("requirements*.txt"))]
    digest = cache.key(output([_PYTHON, "--version"]), pins)
    return cache.result(name, digest, make, shared=True) / "bin/python"


def _python(*, for_tests: bool) -> list[str | Path]:
    """Returns the start of a command that runs Python with the dashboard installed."""
    if for_tests:
        python = _environment("dashboard-tools", "requirements-test.txt")
    else:
        python = _environment("dashboard-python", "requirements.txt")

    def make(into: Path) -> None:
        pip = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target"]
        step = cache.step("dashboard", "installing the dashboard")
        step.run([python, *pip, into, PROJECT], env=os.environ)

    files = [PROJECT / "pyproject.toml", PROJECT / "VERSION", *sorted((PROJECT / "src").rglob("*"))]
    sources = [
        (str(path.relative_to(PROJECT)), path.read_bytes())
        for path in files
        if path.is_file() and path.suffix != ".pyc"
    ]
    installed = cache.result("dashboard", cache.key(sources), make, shared=True)
    return ["env", f"PYTHONPATH={installed}", python, "-B"]


def command() -> list[str | Path]:
    """Returns the start of a command that does what `utiles-dashboard` does."""
    return [*_python(for_tests=False), "-m", "utiles_dashboard"]


def tools_python() -> list[str | Path]:
    """Returns the start of a command that runs Python with pytest and Playwright as well."""
    return _python(for_tests=True)


def _test(tally: Tally) -> None:

    host.require(_TEST_PACKAGES)
    say("testing the dashboard")
    run_pytest(tally, [*tools_python(), "-m", "pytest"], PROJECT)


def _mypy() -> None:
    python = _environment("dashboard-tools", "requirements-test.txt")
    with cache.lock("dashboard-mypy", shared=True):
        result = subprocess.run(
            [python, "-m", "mypy", f"--cache-dir={cache.root() / 'dashboard-mypy'}"],
            cwd=PROJECT,
            capture_output=True,
            text=True,
            check=False,
        )
    if result.returncode:
        raise LabError(result.stdout + result.stderr)


def _bench() -> str:
    host.require(["postgresql", *BUNDLE_PACKAGES])
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        run = [*tools_python(), "-m", "bench", scratch]
        result = subprocess.run(run, cwd=PROJECT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise LabError(f"the dashboard's benchmark failed\n{result.stdout}")
    return result.stdout.rstrip()


COMPONENT = Component(
    paths=[PROJECT],
    parts={"dashboard": _test},
    bench=_bench,
    linters={"mypy-dashboard": _mypy},
)
