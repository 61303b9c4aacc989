# SPDX-License-Identifier: MIT
"""Commands for debug files, bundles and backups."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO, Any

import click

from .. import audit, backup, bundles, manifest, regrouping, symbols, upload
from ..database import Database
from ..settings import Settings
from .options import FILE, Command, print_table, setting, storage, with_any_database, with_database

_EXISTING = click.Path(exists=True, path_type=Path)


@click.group("symbols")
def symbols_group() -> None:
    """Debug files, which turn addresses into functions and lines."""


def _destination(command: Command) -> Command:
    url = setting(
        "--url", help="A running dashboard. Put an admin's API key in UTILES_DASHBOARD_KEY."
    )
    ca_file = setting("--ca-file", type=FILE, help="The certificate to trust for --url.")
    return storage(required=False)(url(ca_file(command)))


def _send_bundle(path: Path, add: Callable[[IO[bytes]], tuple[dict[str, Any], bool]]) -> str:
    with path.open("rb") as file:
        bundle, is_new = add(file)
    click.echo(f"bundle {bundles.title(bundle)}: {'stored' if is_new else 'already there'}")
    return bundles.title(bundle)


def _upload(
    paths: Sequence[Path],
    bundle: Path | None,
    *,
    data: Path | None,
    database: str | None,
    url: str | None,
    ca_file: Path | None,
) -> None:
    """Debug files go first, so that a new image's faults have their names from the start."""
    label = "debug files: " if bundle else ""
    if url:
        if not (api_key := os.environ.get("UTILES_DASHBOARD_KEY")):
            raise click.UsageError("--url needs an admin's API key in UTILES_DASHBOARD_KEY")
        remote = upload.Remote(url, api_key, ca_file)
        if paths:
            click.echo(label + upload.all_files(paths, remote))
        if bundle:
            _send_bundle(bundle, remote.add_bundle)
    elif data:
        settings = Settings(data, database)
        with closing(Database.open(settings, create=False)) as db:
            if paths:
                store = symbols.SymbolStore(db, settings.symbols)
                click.echo(label + (outcome := upload.all_files(paths, store)))
                audit.record(db, audit.COMMAND_LINE, f"uploaded debug files: {outcome}")
                regrouping.regroup(db, store)
            if bundle:
                title = _send_bundle(bundle, bundles.BundleStore(db, settings.bundles).add)
                audit.record(db, audit.COMMAND_LINE, f"uploaded the bundle {title}")
    else:
        raise click.UsageError("give --url, or --data on the dashboard's own machine")


@symbols_group.command("upload")
@click.argument("paths", nargs=-1, required=True, type=_EXISTING)
@_destination
def symbols_upload(paths: Sequence[Path], **destination: Any) -> None:
    """Upload every ELF file in these files, directories and tar archives."""
    _upload(paths, None, **destination)


@click.group("bundle")
def bundle_group() -> None:
    """Signed images, for the page Updates to roll out."""


@bundle_group.command("upload")
@click.argument("bundle", type=FILE)
@click.argument("debug_files", nargs=-1, type=_EXISTING)
@click.option("--no-debug-files", is_flag=True, help="Upload the bundle alone.")
@_destination
def bundle_upload(
    bundle: Path, debug_files: Sequence[Path], no_debug_files: bool, **destination: Any
) -> None:
    """Upload NAME.raucb, and its debug files, which by default are NAME-dbg.tar.gz."""
    with bundle.open("rb") as file:
        manifest.read(file)
    if bundle.stat().st_size > bundles.MAX_SIZE:
        raise click.ClickException(f"a bundle has at most {bundles.MAX_SIZE >> 30} GiB")
    if not (debug_files or no_debug_files):
        debug_files = [bundle.with_name(f"{bundle.stem}-dbg.tar.gz")]
        if not debug_files[0].exists():
            raise click.ClickException(
                f"there is no {debug_files[0]}. Name the debug files after the bundle, or give"
                " --no-debug-files, with which every fault of this image will count as new"
            )
    _upload(debug_files, bundle, **destination)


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
