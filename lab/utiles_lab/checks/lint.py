# SPDX-License-Identifier: MIT
"""The linters. Each raises a LabError with its findings."""

import re
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from utiles_lab import cache, component, host, layout, trees
from utiles_lab.architecture import ARCH, ARM64
from utiles_lab.builds import kernel
from utiles_lab.builds.kernel import Kernel
from utiles_lab.component import Build, Compiled
from utiles_lab.emulator import plugin, root
from utiles_lab.errors import LabError
from utiles_lab.steps import BUILD_ENV, Command, jobs, say

from . import other_lab, pytools
from .tally import Tally

PACKAGES = ("clang-tidy", "mandoc", "shellcheck", "sparse")

# The others give the same verdict on every architecture.
_COMPILING = ("clang-tidy", "sparse")

_T = TypeVar("_T")

_CHECKPATCH_IGNORES = (
    # The new thread flag is written like those around it.
    "BIT_MACRO",
    # The task_prctl hook must return it for "not mine".
    "ENOSYS",
    # It asks for an entry in MAINTAINERS, which a layer has no business in.
    "FILE_PATH_CHANGES",
    # Every for_each macro has to name its cursor more than once.
    "MACRO_ARG_REUSE",
)


class _NothingToCheckError(LabError):
    pass


@dataclass(frozen=True)
class Scope:
    """The files and directories to check."""

    paths: Sequence[Path] = (layout.ROOT,)

    @classmethod
    def parse(cls, words: Sequence[str]) -> "Scope":
        paths: list[Path] = []
        for word in words:
            if each := component.load().get(word):
                code = layout.LAB / "utiles_lab/components" / word.replace("-", "_")
                paths += [*each.paths, code if code.is_dir() else code.with_suffix(".py")]
            elif Path(word).exists():
                paths.append(Path(word).resolve())
            else:
                raise LabError(f"{word} is no file, and none of {', '.join(component.load())}")
        return cls(paths) if paths else cls()

    def __contains__(self, path: Path) -> bool:
        return any(path.is_relative_to(top) for top in self.paths)

    def touches(self, paths: Iterable[Path]) -> bool:
        return any(p in self or any(top.is_relative_to(p) for top in self.paths) for p in paths)

    def find(self, tops: Iterable[Path], *patterns: str) -> list[Path]:
        found = {
            path
            for top in tops
            for path in (top, *top.rglob("*"))
            if path in self and path.is_file() and any(map(path.match, patterns))
        }
        if not found:
            raise _NothingToCheckError(f"nothing to check: no {' or '.join(patterns)}")
        return sorted(found)


EVERYTHING = Scope()


@dataclass(frozen=True)
class CFiles:
    """C and C++ that no meson project of ours compiles."""

    paths: Sequence[Path]
    # Called only when they are checked, so it may configure or build something.
    flags: Callable[[], Sequence[str]] = list
    needs: Sequence[Build] = ()
    native: bool = False

    @contextmanager
    def tidy_arguments(self) -> Iterator[dict[Path, list[str]]]:
        flags = [*([] if self.native else [f"--target={ARCH.triplet}"]), *self.flags()]
        flags += [f"-isystem{need}/usr/include" for need in component.install(self.needs)]
        sources = EVERYTHING.find(self.paths, "*.c", "*.cc", "*.cpp")
        yield {path: [str(path), "--", *flags] for path in sources}


def _tops() -> list[Path]:
    owned = [path for each in component.load().values() for path in each.paths]
    return [layout.CI, layout.LAB, layout.ROOT / ".ci", layout.LAYER, *owned]


def _findings(command: Command, cwd: Path = layout.ROOT) -> str:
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


def _side_by_side(findings: Callable[[_T], str], items: Iterable[_T]) -> None:
    pool = ThreadPoolExecutor(jobs())
    try:
        if text := "".join(pool.map(findings, items)):
            raise LabError(text)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(*commands: Command) -> None:
    """Fails with the output of those that fail."""
    _side_by_side(_findings, commands)


def run_on_changed(commands: Mapping[Path, Command], context: str, cwd: Path = layout.ROOT) -> None:
    """Runs each file's command, unless that has passed before on the same content.

    `context` is the key of all else that the verdicts depend on.
    """
    passed = cache.root() / "linted"
    passed.mkdir(parents=True, exist_ok=True)

    def findings(path: Path) -> str:
        stamp = passed / cache.key(context, list(map(str, commands[path])), path.read_bytes())
        text = "" if stamp.exists() else _findings(commands[path], cwd)
        if not text:
            stamp.touch()
        return text

    _side_by_side(findings, commands)


def checkpatch(scope: Scope) -> None:
    found = scope.find([layout.OVERLAY, layout.PATCHES, layout.MODULES], "*")
    tree = kernel.source()
    command = [f"{tree}/scripts/checkpatch.pl", f"--root={tree}", "--strict", "--terse"]
    command += ["--show-types", f"--ignore={','.join(_CHECKPATCH_IGNORES)}"]
    # Some rules depend on a file's place in the kernel, so name each as it is there.
    commands = {
        path: [*command, "--file", str(path.relative_to(layout.OVERLAY))]
        for path in found
        if layout.OVERLAY in path.parents
    }
    commands |= {p: [*command, "--file", str(p)] for p in found if layout.LAB in p.parents}
    commands |= {path: [*command, str(path)] for path in found if path.suffix == ".patch"}
    run_on_changed(commands, cache.key(cache.names([tree])), layout.OVERLAY)


def sparse(scope: Scope) -> None:
    paths = scope.find([layout.OVERLAY], "*.[ch]")
    debug = Kernel.load("debug")
    names = [name for name in debug.overlay if layout.OVERLAY / name in paths]
    if not names:
        raise _NothingToCheckError(f"nothing to check: no file of the kernel for {ARCH.title}")
    # Any file may include a header.
    everything = any(name.endswith(".h") for name in names)
    sources = [name for name in (debug.overlay if everything else names) if name.endswith(".c")]
    log = debug.sparse(sources)
    # kbuild checks a few files of its own on the way, and sparse exits with 0 whatever it finds.
    checked = re.findall(r"^  CHECK +\S*/linux/(\S+)$", log, re.M)
    if missed := [name for name in sources if name not in checked]:
        raise LabError(f"sparse did not check {', '.join(missed)}")
    findings = re.findall(r"^\S+:\d+:\d+: (?:warning|error):.*$", log, re.M)
    if findings := [line for line in findings if "/kernel/vdso/" not in line]:
        raise LabError("\n".join(findings))


def _lab_c_files(others: Sequence[Compiled]) -> list[Compiled]:
    """Whatever C in ci/ and lab/ no component has claimed."""
    claimed = Scope([plugin.SOURCE, layout.MODULES, *(p for each in others for p in each.paths)])
    sources = EVERYTHING.find([layout.CI, layout.LAB], "*.c")
    in_guest = [path for path in sources if path not in claimed]
    flags = [*root.GUEST_FLAGS, f"-I{layout.LIBUTILE / 'include'}", f"-I{layout.UAPI}"]
    on_host = ["-DINTERFACE_VERSION=1"]
    return [CFiles(in_guest, lambda: flags), CFiles([plugin.SOURCE], lambda: on_host, native=True)]


def _tidy_context() -> str:
    """Any file may include any header, and a build's settings or a patch can change its meaning."""
    patterns = ("*.h", "*.hpp", "*.patch", "meson.build", "meson_options.txt")
    files = [
        path
        for path in EVERYTHING.find(_tops(), *patterns)
        if layout.KERNEL_FILES not in path.parents
    ]
    inputs = trees.snapshot([layout.ROOT / ".clang-tidy", layout.UAPI, *files])
    return cache.key(host.versions(["clang-tidy"]), host.toolchain(), inputs)


def clang_tidy(scope: Scope) -> None:
    scope.find(_tops(), "*.c", "*.cc", "*.cpp")
    command = ["clang-tidy", "--quiet", f"--config-file={layout.ROOT / '.clang-tidy'}"]
    groups = [group for each in component.load().values() for group in each.tidy]
    context, findings = _tidy_context(), ""
    for group in (*groups, *_lab_c_files(groups)):
        if scope.touches(group.paths):
            with group.tidy_arguments() as sources:
                chosen = {
                    path: [*command, *rest] for path, rest in sources.items() if path in scope
                }
                try:
                    run_on_changed(chosen, context)
                except LabError as error:
                    findings += str(error)
    if findings:
        # Name the files in the checkout, and not their copies.
        text = re.sub(r"^\S*/checkout/", "", findings, flags=re.M)
        raise LabError(re.sub(r"^\d+ warnings? generated.\n", "", text, flags=re.M))


def shellcheck(scope: Scope) -> None:
    files = scope.find(_tops(), "*")
    scripts = [path for path in files if re.match(rb"#!.*\b(ba)?sh\b", path.read_bytes())]
    if not scripts:
        raise _NothingToCheckError("nothing to check: no shell script")
    _run(["shellcheck", *scripts])


def mandoc(scope: Scope) -> None:
    # The level below, style, depends on which pages the host has installed.
    _run(["mandoc", "-Tlint", "-Wwarning", *scope.find(_tops(), "*.[1-8]")])


def oelint(scope: Scope) -> None:
    metadata = scope.find([layout.LAYER], "*.bb", "*.bbappend", "*.bbclass", "*.inc", "*.conf")
    # Elsewhere, a .conf is a policy or some program's configuration.
    settings = layout.LAYER / "conf"
    metadata = [path for path in metadata if path.suffix != ".conf" or settings in path.parents]
    if not metadata:
        raise _NothingToCheckError("nothing to check: no bitbake metadata")
    # It wants an override on each line that a bbappend brings in, the lines of classes included.
    # Ours are guarded as a whole by the distro feature, as test_bbappends.py checks.
    options = ["--quiet", "--release", "wrynose", "--suppress", "oelint.vars.noncoreoverride"]
    # This one would go to the network.
    options += ["--suppress", "oelint.vars.homepageping"]
    _run([*pytools.command("oelint_adv"), *options, *metadata])


def kas(scope: Scope) -> None:
    files = scope.find([layout.ROOT / "kas.yml", layout.CI / "kas"], "*.yml")
    script = "import sys, kas.includehandler as kas; kas.ConfigFile.load(sys.argv[1])"
    _run(*([*pytools.python(), "-c", script, path] for path in files))


def ruff(scope: Scope) -> None:
    paths: Command = ["--no-cache", *scope.find(_tops(), "*.py", "ci/lab")]
    tool = pytools.command("ruff")
    _run([*tool, "check", *paths], [*tool, "format", "--diff", *paths])


def mypy(scope: Scope) -> None:
    tops = [layout.CI / "lab", layout.LAB / "utiles_lab", layout.LAYER / "lib/utiles"]
    sources = scope.find(tops, "*.py", "ci/lab")
    options = [f"--cache-dir={cache.root() / 'mypy'}", "--scripts-are-modules"]
    with cache.lock("mypy", shared=True):
        _run([*pytools.command("mypy"), *options, *sources])


def _own(paths: Sequence[Path], linter: Callable[[], None], scope: Scope) -> None:
    scope.find(paths, "*")
    linter()


_ALL = (ruff, mypy, shellcheck, mandoc, kas, oelint, checkpatch, clang_tidy, sparse)


def linters() -> dict[str, Callable[[Scope], None]]:
    found: dict[str, Callable[[Scope], None]] = {f.__name__.replace("_", "-"): f for f in _ALL}
    for each in component.load().values():
        found |= {name: partial(_own, each.paths, f) for name, f in each.linters.items()}
    return found


def run(tally: Tally, names: Sequence[str] = (), scope: Scope = EVERYTHING) -> None:
    host.require(PACKAGES)
    for name in names or linters():
        say(f"linting with {name}")
        try:
            linters()[name](scope)
        except LabError as error:
            if scope == EVERYTHING or not isinstance(error, _NothingToCheckError):
                tally.fail(f"lint {name}", str(error))
        else:
            tally.succeed(f"lint {name}")


def _arm64_files(scope: Scope) -> list[Path]:
    """Returns the C files that only arm64 compiles. Their folder's name tells."""
    folders = {ARM64.linux, ARM64.meson_family, ARM64.backend}
    sources = EVERYTHING.find([layout.LAYER], "*.c")
    return [p for p in sources if p in scope and folders & set(p.relative_to(layout.LAYER).parts)]


def run_on_arm64_files(tally: Tally) -> None:
    """Checks what a run for ARMv7 cannot."""
    run(tally, _COMPILING, Scope(_arm64_files(EVERYTHING)))


def run_for_both(tally: Tally, names: Sequence[str], scope: Scope) -> None:
    run(tally, names, scope)
    only = [f"--only={name}" for name in _COMPILING if name in (names or _COMPILING)]
    if only and (files := _arm64_files(scope)):
        arguments = ["lint", f"--arch={ARM64.linux}", *only, *map(str, files)]
        other_lab.run(ARM64.linux, arguments, tally)
