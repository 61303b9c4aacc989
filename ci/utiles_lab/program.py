# SPDX-License-Identifier: MIT
"""Turns the PROGRAM and --file arguments into a root file system."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import component, host, libutile
from .component import Build
from .errors import LabError
from .initramfs import Initramfs
from .steps import BUILD_ENV
from .trees import File

_COMPILERS = {".c": "gcc", ".cc": "g++", ".cpp": "g++"}
# The host has a /bin/sh too, but that is not the one meant.
_GUEST_DIRECTORIES = ("/bin/", "/sbin/", "/lib/", "/usr/bin/", "/usr/sbin/", "/usr/lib")
_ELF_MAGIC = b"\x7fELF"
_ELF_MACHINE = slice(18, 20)
_EM_ARM = b"\x28\x00"


def prepare(
    argv: Sequence[str], files: Sequence[str] = (), extras: Sequence[Build] = ()
) -> Initramfs:
    """Returns a root file system that runs `argv` and has each HOST[:GUEST] of `files`."""
    name, *arguments = argv
    path = Path(name)
    is_source = path.suffix in _COMPILERS
    if is_source and not path.is_file():
        raise LabError(f"{name}: no such source file")

    builds = [build for each in component.load().values() for build in each.guest]
    # A program of the user's own need not wait for libutile's tests to compile, and nor need
    # those of another component.
    wanted = [*component.extras(argv), *extras]
    root = Initramfs(component.install(builds + (wanted or ([] if is_source else [libutile.FULL]))))
    for argument in files:
        _add_file(root, argument)

    if is_source:
        name = f"/lab/bin/{path.stem}"
        root.add_file(name, _compile(path, libutile.LIBRARY.install()))
    elif not name.startswith(_GUEST_DIRECTORIES) and path.is_file():
        name = f"/lab/bin/{path.name}"
        root.add_file(name, _host_program(path))
    root.set_command([name, *arguments])
    return root


def _add_file(root: Initramfs, argument: str) -> None:
    source, target = argument, ""
    if ":" in argument and not os.path.exists(argument):
        source, _, target = argument.rpartition(":")
    if not source:
        raise LabError(f"--file {argument!r} names no file on the host")
    if not target or target.endswith("/"):
        target += os.path.basename(os.path.abspath(source))
    root.add_host_path(target, Path(source))


def _compile(source: Path, installation: Path) -> File:
    compiler = host.CROSS + _COMPILERS[source.suffix]
    paths = [f"-I{installation}/usr/include", f"-L{installation}/usr/lib"]
    # The compiler would take a name that begins with - or @ for an option.
    name = f"./{source}" if str(source).startswith(("-", "@")) else str(source)
    with tempfile.TemporaryDirectory(prefix="utiles-") as scratch:
        binary = Path(scratch, "program")
        command = [compiler, "-O2", "-pthread", *paths, "-o", str(binary), name, "-lutile"]
        if subprocess.run(command, env=BUILD_ENV, stdout=2, check=False).returncode:
            raise LabError(f"{source} does not compile")
        return File.read(binary)


def _host_program(path: Path) -> File:
    data = path.read_bytes()
    if data.startswith(_ELF_MAGIC) and data[_ELF_MACHINE] != _EM_ARM:
        raise LabError(f"{path} is not built for 32-bit ARM; use {host.CROSS}gcc")
    return File(data, executable=True)
