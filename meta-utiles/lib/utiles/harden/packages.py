# SPDX-License-Identifier: MIT
"""Keeps a policy and a symbols file in the package of the program that needs them."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path


def owner(pkgdest: Path, packages: Sequence[str], path: str) -> str | None:
    """The package that holds a file. `pkgdest` has a directory for each package."""
    holders = (name for name in packages if os.path.lexists(f"{pkgdest}/{name}{path}"))
    return next(holders, None) if path else None


def follow_programs(
    pkgdest: Path, packages: Sequence[str], files: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Move each file to the package of its users, and return what each package must depend on.

    Only one package can hold a file. If several need it, the others depend on that one.
    """
    depends: dict[str, set[str]] = {}
    for path, users in files.items():
        holder = owner(pkgdest, packages, path)
        needers = [name for user in users if (name := owner(pkgdest, packages, user))]
        if not holder or not needers:
            continue
        if holder not in needers:
            _move(pkgdest / holder, pkgdest / needers[0], path.lstrip("/"))
            holder = needers[0]
        for name in set(needers) - {holder}:
            depends.setdefault(name, set()).add(holder)
    return {name: sorted(holders) for name, holders in depends.items()}


def _move(source: Path, destination: Path, path: str) -> None:
    directories = Path(path).parents[:-1]
    for directory in reversed(directories):
        if not (destination / directory).exists():
            (destination / directory).mkdir()
            (destination / directory).chmod((source / directory).stat().st_mode)
    (source / path).rename(destination / path)
    # A package with nothing but directories would still be written.
    for directory in directories:
        if any((source / directory).iterdir()):
            break
        (source / directory).rmdir()
