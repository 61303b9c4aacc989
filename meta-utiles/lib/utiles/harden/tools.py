# SPDX-License-Identifier: MIT
"""The programs that hardening runs, and the two ways in which it reports trouble."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path


class HardenError(Exception):
    """Hardening cannot go on: a policy is broken, or a tool failed."""


@dataclass(frozen=True, order=True)
class Finding:
    """A reason why the result is not protected as the recipe asks."""

    check: str  # its name in ERROR_QA and INSANE_SKIP
    path: str  # on the device, or "" if it concerns the whole recipe
    message: str

    def __str__(self) -> str:
        return f"{self.path} {self.message}" if self.path else self.message


@dataclass(frozen=True)
class Tools:
    """utilectl for the build host, and binutils for the target."""

    utilectl: str | Path
    readelf: str | Path
    objcopy: str | Path


def run(*command: str | Path, ok: tuple[int, ...] = (0,)) -> str:
    """Run a tool, with no shell, and return its output."""
    try:
        result = subprocess.run(
            command,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise HardenError(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode not in ok:
        words = " ".join(map(str, command))
        raise HardenError(f"{words} failed with status {result.returncode}: {result.stderr}")
    return result.stdout
