# SPDX-License-Identifier: MIT
"""Writes policies, and has utilectl read them: no file of policies is parsed here."""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .tools import HardenError, Tools, run

# A policy's keys, each with its value as a file spells it.
Settings = Mapping[str, str]

LIST_KEYS = ("threads", "shared-stacks", "shared-heaps", "shared-allocations", "connect", "ioctl")
KEYS = (
    *("mode", "unsupported", "violation", "keys", "sessions", "export"),
    *("stacks", "heaps", "lockdown", *LIST_KEYS),
)

# Where a file differs from a canonical text: there, a key that is left out is at its first value.
_FILE_DEFAULTS = {"mode": "enforce", "keys": "process", "sessions": "shared"}


def variable(key: str) -> str:
    """The name of the bitbake variable that sets a key."""
    return "UTILES_" + key.upper().replace("-", "_")


def items(settings: Settings, key: str) -> list[str]:
    return settings[key].split(", ") if key in settings else []


def _lines(program: str, settings: Settings) -> str:
    return f"[{program}]\n" + "".join(f"{key} = {value}\n" for key, value in settings.items())


def section(program: str, settings: Settings) -> str:
    """The shortest section for canonical settings, since the program parses it at every start."""
    whole = {"keys": "off", "sessions": "off", **settings}
    return _lines(program, {k: v for k, v in whole.items() if v != _FILE_DEFAULTS.get(k)})


def _show(tools: Tools, *source: str | Path) -> dict[str, Settings]:
    output = run(tools.utilectl, "policy", "show", "--json", *source, ok=(0, 1))
    try:
        answer = json.loads(output)
    except ValueError:
        raise HardenError(f"utilectl could not read the policies in {source[-1]}") from None
    if answer["errors"]:
        raise HardenError("\n".join(error["message"] for error in answer["errors"]))
    # The canonical text has the mode, and each other key that is not at its first value.
    return {
        policy["program"]: dict(pair.split(" = ", 1) for pair in policy["text"].split("; "))
        for policy in answer["policies"]
    }


def read_file(file: Path, tools: Tools) -> dict[str, Settings]:
    """The policies in a file of any name, by program."""
    return _show(tools, "--file", file)


def read_installed(root: Path, tools: Tools) -> dict[str, Settings]:
    """The policies that a device with this root would apply, by program."""
    return _show(tools, "--root", root)


def from_variables(values: Settings, tools: Tools) -> Settings:
    """Validate what the variables hold, by key. An error names the variable."""
    settings = {}
    for key, value in values.items():
        # In a file these would end the value, and what follows would be lost or be another key.
        if found := re.search(r"[^\t -~]|[#;]", value):
            raise HardenError(f"{variable(key)} must not contain {found[0]!r}")
        words = value.replace(",", " ").split() if key in LIST_KEYS else [value.strip()]
        if any(words):
            settings[key] = ", ".join(words)

    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "variables")
        file.write_text(_lines("/program", settings))
        try:
            return read_file(file, tools)["/program"]
        except HardenError as error:
            # Line 1 is the section's header.
            names = {str(line): variable(key) for line, key in enumerate(settings, 2)}
            place = re.escape(str(file)) + r"(?::(\d+))?"
            message = re.sub(place, lambda at: names.get(at[1], "UTILES_*"), str(error))
            raise HardenError(message) from None
