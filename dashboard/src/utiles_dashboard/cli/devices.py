# SPDX-License-Identifier: MIT
"""Commands that enrol and administer devices."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from .. import clock, credentials, enrolment, fleet
from ..database import Database
from .options import (
    DEVICE_CA,
    DURATION,
    FILE,
    print_table,
    read_secret,
    setting,
    with_database,
)


@click.group()
def token() -> None:
    """Enrolment tokens, with which devices join."""


@token.command("create")
@click.option("--expires", type=DURATION, default="24h", show_default=True)
@click.option("--uses", type=int, help="How many devices may use it.  [default: any number]")
@click.option("--note", default="", help="What it is for.")
@with_database
def token_create(db: Database, expires: int, uses: int | None, note: str) -> None:
    """Print a new token. It cannot be shown again."""
    click.echo(credentials.create_token(db, expires, uses, note))


@token.command("revoke")
@click.argument("token_id", metavar="ID", type=click.IntRange(1, 10**15))
@with_database
def token_revoke(db: Database, token_id: int) -> None:
    """Revoke a token. Devices that have used it stay enrolled."""
    credentials.revoke_token(db, token_id)


@token.command("list")
@with_database
def token_list(db: Database) -> None:
    """List the tokens."""
    with db.read() as connection:
        rows = credentials.list_tokens(connection)
    print_table(
        ("ID", "STATUS", "USED", "USES", "EXPIRES", "NOTE"),
        (
            (r.id, credentials.token_status(r), r.used, r.uses, clock.iso(r.expires), r.note)
            for r in rows
        ),
    )


def _read_text(path: Path) -> str:
    """PowerShell's ">" writes UTF-16."""
    data = path.read_bytes()
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@setting("--device-url", required=True, help="Where devices find the dashboard.")
@DEVICE_CA
@setting("--tls-cert", type=FILE, help="As for serve.  [default: DATA/tls/cert.pem, if any]")
@click.option("--hostname", default="")
@click.option("--ssh-key", type=FILE, multiple=True, help="Public keys for root. May be repeated.")
@click.option("--wifi-name", default="", help="Its passphrase is asked for, or read from stdin.")
@click.option("--wifi-open", is_flag=True, help="The network has no passphrase.")
@click.option("--wifi-country", default="", metavar="CODE", help="Such as US or DE.")
@click.option("--expires", type=DURATION, default="7d", show_default=True)
@click.option("--uses", type=int, default=1, show_default=True, help="How many devices may use it.")
@with_database
def provision(
    db: Database,
    *,
    file: Path,
    device_url: str,
    device_ca: Path | None,
    tls_cert: Path | None,
    ssh_key: Sequence[Path],
    expires: int,
    uses: int,
    **choices: Any,
) -> None:
    """Write a device's utiles.conf, with a new token, to FILE or to -."""
    from .. import provisioning

    settings = click.get_current_context().obj
    self_signed = not tls_cert and (settings.tls / "cert.pem").exists()
    settings = replace(settings, device_ca=device_ca, tls_cert=tls_cert, self_signed=self_signed)
    if choices["wifi_name"] and not choices["wifi_open"]:
        choices["wifi_passphrase"] = read_secret("Wi-Fi passphrase")
    keys = "\n".join(map(_read_text, ssh_key))
    text = provisioning.create(
        db, settings, provisioning.Choices(device_url, ssh_keys=keys, **choices), expires, uses
    )
    if str(file) == "-":
        click.echo(text, nl=False)
    else:
        file.touch(0o600)
        file.write_bytes(text)
    if not provisioning.authorities(settings):
        click.echo("The device will trust the public authorities; see --device-ca.", err=True)


@click.group()
def device() -> None:
    """Enrolled devices."""


@device.command("list")
@with_database
def device_list(db: Database) -> None:
    """List the devices."""
    keys = ("id", "name", "status", "protection", "image", "last_seen")
    with db.read() as connection:
        rows = map(fleet.export, connection.execute(fleet.matching(connection, {"status": "all"})))
        print_table([name.upper() for name in keys], ([row[name] for name in keys] for row in rows))


@device.command("rename")
@click.argument("uid", metavar="ID")
@click.argument("name")
@with_database
def device_rename(db: Database, uid: str, name: str) -> None:
    """Rename a device."""
    enrolment.rename(db, uid, name)


@device.command("revoke")
@click.argument("uid", metavar="ID")
@with_database
def device_revoke(db: Database, uid: str) -> None:
    """Refuse a device's secret from now on."""
    enrolment.revoke(db, uid, "the command line")


@device.command("remove")
@click.argument("uid", metavar="ID")
@with_database
def device_remove(db: Database, uid: str) -> None:
    """Forget a revoked device and its timeline."""
    enrolment.remove(db, uid)
