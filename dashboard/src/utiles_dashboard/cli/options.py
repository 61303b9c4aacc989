# SPDX-License-Identifier: MIT
"""What the commands share: options, prompts and tables."""

import functools
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from .. import audit, clock
from ..database import Database
from ..settings import Settings

Command = Callable[..., str | None]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PORT = click.IntRange(0, 65535)


class _Quantity(click.ParamType[int]):
    def __init__(self, name: str, units: dict[str, int]) -> None:
        self.name = name
        self._units = units

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"0*([1-9][0-9]{0,8}) ?([A-Za-z])(?:i?B)?", str(value))
        if not match or match[2] not in self._units:
            units = ", ".join(self._units)
            self.fail(f"{value!r} is not a whole number followed by one of {units}", param, ctx)
        return int(match[1]) * self._units[match[2]]


DURATION = _Quantity("duration", {"s": 1000, "m": clock.MINUTE, "h": clock.HOUR, "d": clock.DAY})
SIZE = _Quantity("size", {"M": 1 << 20, "G": 1 << 30, "T": 1 << 40})


def setting(flag: str, **options: Any) -> Callable[[Command], Command]:
    """An option that can also come from the environment."""
    variable = "UTILES_DASHBOARD_" + flag.removeprefix("--").upper().replace("-", "_")
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **options)


def storage(*, required: bool = True) -> Callable[[Command], Command]:
    directory = click.Path(file_okay=False, path_type=Path)
    data = setting("--data", type=directory, required=required, help="The data directory.")
    database = setting("--database", metavar="URL", help="Use PostgreSQL instead of SQLite.")
    return lambda command: data(database(command))


def with_database(command: Command, *, create: bool = False) -> Command:
    """A command that returns a text has it put in the audit log."""

    @storage()
    @functools.wraps(command)
    def wrapper(data: Path, database: str | None, **arguments: Any) -> None:
        settings = Settings(data, database)
        click.get_current_context().obj = settings
        with closing(Database.open(settings, create=create)) as db:
            if action := command(db, **arguments):
                audit.record(db, audit.COMMAND_LINE, action)

    return wrapper


# Only for the commands with which a dashboard begins. For the others, it would hide a typing error.
with_any_database = functools.partial(with_database, create=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [headings, *(["-" if cell in (None, "") else str(cell) for cell in r] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


DEVICE_CA = setting(
    "--device-ca",
    type=FILE,
    help="Your own authority's certificate, for provisioning files, if the chain lacks it.",
)


def read_secret(prompt: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")
