# SPDX-License-Identifier: MIT
"""Commands for debug files and backups."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from .. import audit, backup, regrouping, symbols, upload
from ..database import Database
from ..settings import Settings
from .options import FILE, print_table, setting, storage, with_any_database, with_database


@click.group("symbols")
def symbols_group() -> None:
    """Debug files, which turn addresses into functions and lines."""


@symbols_group.command("upload")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@storage(required=False)
@setting("--url", help="A running dashboard. Put an admin's API key in UTILES_DASHBOARD_KEY.")
@setting("--ca-file", type=FILE, help="The certificate to trust for --url.")
def symbols_upload(
    paths: Sequence[Path],
    data: Path | None,
    database: str | None,
    url: str | None,
    ca_file: Path | None,
) -> None:
    """Upload every ELF file in these files, directories and tar archives."""
    if url:
        if not (api_key := os.environ.get("UTILES_DASHBOARD_KEY")):
            raise click.UsageError("--url needs an admin's API key in UTILES_DASHBOARD_KEY")
        click.echo(upload.all_files(paths, upload.Remote(url, api_key, ca_file)))
    elif data:
        settings = Settings(data, database)
        with closing(Database.open(settings, create=False)) as db:
            store = symbols.SymbolStore(db, settings.symbols)
            click.echo(outcome := upload.all_files(paths, store))
            audit.record(db, audit.COMMAND_LINE, f"uploaded debug files: {outcome}")
            regrouping.regroup(db, store)
    else:
        raise click.UsageError("give --url, or --data on the dashboard's own machine")


@symbols_group.command("list")
@with_database
def symbols_list(db: Database) -> None:
    """List the debug files."""
    keys = ("build_id", "level", "size", "uploaded", "name")
    with db.read() as connection:
        rows = symbols.listing(connection)
    print_table([name.upper() for name in keys], ([row[name] for name in keys] for row in rows))


@symbols_group.command("remove")
@click.argument("build_ids", nargs=-1, required=True)
@with_database
def symbols_remove(db: Database, build_ids: Sequence[str]) -> str:
    """Remove debug files. Faults keep their names."""
    store = symbols.SymbolStore(db, click.get_current_context().obj.symbols)
    for build_id in build_ids:
        store.remove(build_id)
    return f"removed the debug files {', '.join(build_ids)}"


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path))
@with_database
def backup_command(db: Database, file: Path) -> None:
    """Write everything to one file, while the server runs."""
    backup.create(db, click.get_current_context().obj, file)


@click.command()
@click.argument("file", type=FILE)
@with_any_database
def restore(db: Database, file: Path) -> str:
    """Fill a new data directory and database from a backup."""
    backup.restore(db, click.get_current_context().obj, file)
    return f"restored the backup {file.name}"
