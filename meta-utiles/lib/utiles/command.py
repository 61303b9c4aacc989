# SPDX-License-Identifier: MIT
"""Runs a tool of the build."""

import subprocess
from pathlib import Path


def output(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ValueError(f"{' '.join(map(str, command))} failed: {result.stderr.strip()}")
    return result.stdout
