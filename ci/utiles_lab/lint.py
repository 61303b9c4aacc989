# SPDX-License-Identifier: MIT
"""The linters. Each raises a LabError with its findings."""

import re
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cache, host, initramfs, kernel, layout, libutile, plugin, pytools
from .errors import LabError
from .kernel import Kernel
from .steps import BUILD_ENV, Command, jobs, say
from .tally import Tally

PACKAGES = ("clang-tidy", "mandoc", "shellcheck", "sparse")

_CHECKPATCH_IGNORES = (
    # The task_prctl hook must return it for "not mine".
    "ENOSYS",
    # It asks for an entry in MAINTAINERS, which a layer has no business in.
    "FILE_PATH_CHANGES",
    # Every for_each macro has to name its cursor more than once.
    "MACRO_ARG_REUSE",
)


def _find(directory: Path, *patterns: str) -> list[Path]:
    found = sorted(path for pattern in patterns for path in directory.rglob(pattern))
    if not found:
        raise LabError(f"nothing to check: no {' or '.join(patterns)} in {directory}")
    return found


def _run(*commands: Command, cwd: Path = layout.ROOT) -> None:
    """Runs the commands side by side, and fails with the output of those that fail."""

    def findings(command: Command) -> str:
        result = subprocess.run(
            command,
            cwd=cwd,
            env=BUILD_ENV | {"HOME": str(cache.root())},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        if not result.returncode:
            return ""
        return result.stdout.decode(errors="replace") or f"exit status {result.returncode}\n"

    pool = ThreadPoolExecutor(jobs())
    try:
        if text := "".join(pool.map(findings, commands)):
            raise LabError(text)
    finally:
        pool.shutdown(cancel_futures=True)


def checkpatch() -> None:
    tree = kernel.source()
    command = [f"{tree}/scripts/checkpatch.pl", f"--root={tree}", "--strict", "--terse"]
    command += ["--show-types", f"--ignore={','.join(_CHECKPATCH_IGNORES)}"]
    # Some rules depend on a file's place in the kernel, so name each as it is there.
    files = [path.relative_to(layout.OVERLAY) for path in _find(layout.OVERLAY, "*")]
    _run(
        *([*command, "--file", str(path)] for path in files if (layout.OVERLAY / path).is_file()),
        *([*command, str(patch)] for patch in _find(layout.PATCHES, "*.patch")),
        cwd=layout.OVERLAY,
    )


def sparse() -> None:
    debug = Kernel.load("debug")
    log = debug.sparse()
    # kbuild checks a few files of its own on the way, and sparse exits with 0 whatever it finds.
    checked = re.findall(r"^  CHECK +\S*/linux/(\S+)$", log, re.M)
    if missed := [name for name in debug.overlay if name.endswith(".c") and name not in checked]:
        raise LabError(f"sparse did not check {', '.join(missed)}")
    if findings := re.findall(r"^\S+:\d+:\d+: (?:warning|error):.*$", log, re.M):
        raise LabError("\n".join(findings))


def clang_tidy() -> None:
    command = ["clang-tidy", "--quiet", f"--config-file={layout.ROOT / '.clang-tidy'}"]
    target = ["--", f"--target={host.CROSS.rstrip('-')}", *initramfs.INIT_FLAGS]
    target += [f"-I{layout.LIBUTILE / 'include'}", f"-I{layout.UAPI}"]
    in_guest = [path for path in _find(layout.CI, "*.c") if path != plugin.SOURCE]
    with libutile.FULL.configured() as (project, build):
        try:
            _run(
                *([*command, f"-p={build}", str(path)] for path in _find(project, "*.c", "*.cpp")),
                *([*command, str(path), *target] for path in in_guest),
                [*command, str(plugin.SOURCE), "--", "-DINTERFACE_VERSION=1"],
            )
        except LabError as error:
            # Name the files in the checkout, and not their copies.
            text = re.sub(r"^\S*/checkout/", "", str(error), flags=re.M)
            raise LabError(re.sub(r"^\d+ warnings? generated.\n", "", text, flags=re.M)) from None


def shellcheck() -> None:
    files = [path for top in (layout.CI, layout.LAYER) for path in _find(top, "*")]
    scripts = [
        path
        for path in files
        if path.is_file() and re.match(rb"#!.*\b(ba)?sh\b", path.read_bytes())
    ]
    _run(["shellcheck", layout.ROOT / ".ci/run", *scripts])


def mandoc() -> None:
    # The level below, style, depends on which pages the host has installed.
    _run(["mandoc", "-Tlint", "-Wwarning", *_find(layout.LIBUTILE / "man", "*.[1-8]")])


def oelint() -> None:
    metadata = _find(layout.LAYER, "*.bb", "*.bbappend", "*.bbclass", "*.inc", "*.conf")
    _run([*pytools.command("oelint_adv"), "--quiet", "--release", "wrynose", *metadata])


def kas() -> None:
    files = [layout.ROOT / "kas.yml", *_find(layout.CI / "kas", "*.yml")]
    script = "import sys, kas.includehandler as kas; kas.ConfigFile.load(sys.argv[1])"
    _run(*([*pytools.python(), "-c", script, path] for path in files))


def ruff() -> None:
    tool = pytools.command("ruff")
    paths: Command = ["--no-cache", layout.CI, layout.LAYER]
    _run([*tool, "check", *paths], [*tool, "format", "--diff", *paths])


def mypy() -> None:
    sources = [layout.CI / "lab", layout.CI / "utiles_lab", layout.LAYER / "lib/utiles"]
    with cache.lock("mypy"):
        _run([*pytools.command("mypy"), f"--cache-dir={cache.root() / 'mypy'}", *sources])


_ALL = (ruff, mypy, shellcheck, mandoc, kas, oelint, checkpatch, clang_tidy, sparse)
LINTERS: dict[str, Callable[[], None]] = {f.__name__.replace("_", "-"): f for f in _ALL}


def run(tally: Tally, names: Sequence[str] = ()) -> None:
    host.require(PACKAGES)
    for name in names or LINTERS:
        say(f"linting with {name}")
        with tally.check(f"lint {name}"):
            LINTERS[name]()
