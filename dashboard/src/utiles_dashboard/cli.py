# SPDX-License-Identifier: MIT
"""The utiles-dashboard command."""

import codecs
import functools
import importlib.resources
import json
import logging
import os
import re
import shlex
import string
import sys
import urllib.parse
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import sqlalchemy as sa

from . import backup, clock, credentials, enrolment, fleet, grouping, symbols, upload
from .database import Database
from .errors import DashboardError
from .settings import Settings

Command = Callable[..., None]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_PORT = click.IntRange(0, 65535)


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


_DURATION = _Quantity("duration", {"s": 1000, "m": clock.MINUTE, "h": clock.HOUR, "d": clock.DAY})
_SIZE = _Quantity("size", {"M": 1 << 20, "G": 1 << 30, "T": 1 << 40})


class _Main(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (DashboardError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except sa.exc.DBAPIError as error:
            raise click.ClickException(f"the database says: {error.orig}") from None


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="utiles-dashboard")
def main() -> None:
    """Serves and administers the fleet dashboard of µTiles."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("utiles_dashboard").setLevel(logging.INFO)


def _setting(flag: str, **options: Any) -> Callable[[Command], Command]:
    """An option that can also come from the environment."""
    variable = "UTILES_DASHBOARD_" + flag.removeprefix("--").upper().replace("-", "_")
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **options)


def _storage(*, required: bool = True) -> Callable[[Command], Command]:
    directory = click.Path(file_okay=False, path_type=Path)
    data = _setting("--data", type=directory, required=required, help="The data directory.")
    database = _setting("--database", metavar="URL", help="Use PostgreSQL instead of SQLite.")
    return lambda command: data(database(command))


def _with_database(command: Command) -> Command:
    @_storage()
    @functools.wraps(command)
    def wrapper(data: Path, database: str | None, **arguments: Any) -> None:
        settings = Settings(data, database)
        click.get_current_context().obj = settings
        with closing(Database.open(settings)) as db:
            command(db, **arguments)

    return wrapper


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [headings, *(["-" if cell in (None, "") else str(cell) for cell in r] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


_DEVICE_CA = _setting(
    "--device-ca",
    type=_FILE,
    help="Your own authority's certificate, for provisioning files, if the chain lacks it.",
)


@main.command()
@_storage()
@_setting("--host", default="127.0.0.1", help="Any address but loopback needs TLS.")
@_setting("--port", type=_PORT, default=8080)
@_setting("--tls-cert", type=_FILE, help="The certificate chain, as PEM.")
@_setting("--tls-key", type=_FILE, help="Its key.")
@_setting(
    "--tls-self-signed",
    multiple=True,
    metavar="NAME",
    help="Make DATA/tls/cert.pem for this host name or address. May be repeated.",
)
@_setting("--behind-proxy", is_flag=True, help="One reverse proxy in front provides HTTPS.")
@_setting(
    "--device-port", type=_PORT, help="A port for devices only. TLS then applies to it alone."
)
@_setting("--device-host", help="Its address, if not --host.")
@_setting("--device-url", help="Where devices find this server, for provisioning files.")
@_DEVICE_CA
@_setting(
    "--report-interval", type=click.IntRange(1, 3600), default=30, help="Seconds between states."
)
@_setting("--retention-days", type=click.IntRange(1, 36500), default=30)
@_setting("--max-size", type=_SIZE, default="10G", help="Above it, the oldest events go.")
@_setting("--workers", type=click.IntRange(1, 256), default=min(os.cpu_count() or 1, 4))
def serve(
    *,
    host: str,
    port: int,
    tls_cert: Path | None,
    tls_key: Path | None,
    tls_self_signed: tuple[str, ...],
    device_host: str | None,
    workers: int,
    **options: Any,
) -> None:
    """Serve the pages, the API and the devices."""
    from . import provisioning, server, tls, web

    if bool(tls_cert) != bool(tls_key) or (tls_cert and tls_self_signed):
        raise click.UsageError("give either --tls-cert with --tls-key, or --tls-self-signed")
    device_port = options["device_port"]
    if device_host and device_port is None:
        raise click.UsageError("--device-host needs --device-port")
    uses_tls = bool(tls_cert or tls_self_signed) and device_port is None
    settings = Settings(
        **options,
        https=uses_tls or options["behind_proxy"],
        self_signed=bool(tls_self_signed),
        tls_cert=tls_cert,
    )
    with closing(Database.open(settings)) as db, db.read() as connection:
        if not credentials.list_users(connection):
            click.echo(
                "Nobody can sign in yet. Run: utiles-dashboard user add NAME --role admin"
                f" --data {shlex.quote(str(settings.data))}",
                err=True,
            )
    web.secret_key(settings)
    certificate = (tls_cert, tls_key) if tls_cert and tls_key else None
    if tls_self_signed:
        certificate = tls.self_signed(settings.tls, tls_self_signed)
    if settings.device_ca:
        provisioning.authorities(settings)  # Fails now, and not when someone wants a file.
    listeners = [server.Listener(host, port, certificate if uses_tls else None)]
    if device_port is not None:
        listeners.append(server.Listener(device_host or host, device_port, certificate, True))
    server.run(settings, listeners, workers)


_ROLE = click.option(
    "--role", type=click.Choice(credentials.ROLES), default="viewer", show_default=True
)
_GENERATE = click.option(
    "--generate-password",
    is_flag=True,
    help="Make one up and print it. Otherwise it is asked for, or read from standard input.",
)


def _read_secret(prompt: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(prompt, hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _use_password(generate: bool, use: Callable[[str], None]) -> None:
    if generate:
        use(password := credentials.generate_password())
        click.echo(password)
    else:
        use(_read_secret("Password"))


@main.group()
def user() -> None:
    """People who can sign in."""


@user.command("add")
@click.argument("name")
@_ROLE
@_GENERATE
@_with_database
def user_add(db: Database, name: str, role: str, generate_password: bool) -> None:
    """Add a user."""
    _use_password(generate_password, functools.partial(credentials.add_user, db, name, role))


@user.command("password")
@click.argument("name")
@_GENERATE
@_with_database
def user_password(db: Database, name: str, generate_password: bool) -> None:
    """Set a user's password, and sign them out everywhere."""
    _use_password(generate_password, functools.partial(credentials.set_password, db, name))


@user.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice(credentials.ROLES))
@_with_database
def user_role(db: Database, name: str, role: str) -> None:
    """Change a user's role."""
    credentials.set_role(db, name, role)


@user.command("remove")
@click.argument("name")
@_with_database
def user_remove(db: Database, name: str) -> None:
    """Remove a user."""
    credentials.remove_user(db, name)


@user.command("list")
@_with_database
def user_list(db: Database) -> None:
    """List the users."""
    with db.read() as connection:
        rows = credentials.list_users(connection)
    _table(("NAME", "ROLE", "CREATED"), ((r.name, r.role, clock.iso(r.created)) for r in rows))


@main.group()
def key() -> None:
    """API keys, for scripts and Prometheus."""


@key.command("create")
@click.argument("name")
@_ROLE
@_with_database
def key_create(db: Database, name: str, role: str) -> None:
    """Print a new key. It cannot be shown again."""
    click.echo(credentials.create_key(db, name, role))


@key.command("revoke")
@click.argument("name")
@_with_database
def key_revoke(db: Database, name: str) -> None:
    """Revoke a key."""
    credentials.revoke_key(db, name)


@key.command("list")
@_with_database
def key_list(db: Database) -> None:
    """List the keys."""
    with db.read() as connection:
        rows = credentials.list_keys(connection)
    _table(("NAME", "ROLE", "CREATED"), ((r.name, r.role, clock.iso(r.created)) for r in rows))


@main.group()
def token() -> None:
    """Enrolment tokens, with which devices join."""


@token.command("create")
@click.option("--expires", type=_DURATION, default="24h", show_default=True)
@click.option("--uses", type=int, help="How many devices may use it.  [default: any number]")
@click.option("--note", default="", help="What it is for.")
@_with_database
def token_create(db: Database, expires: int, uses: int | None, note: str) -> None:
    """Print a new token. It cannot be shown again."""
    click.echo(credentials.create_token(db, expires, uses, note))


@token.command("revoke")
@click.argument("token_id", metavar="ID", type=click.IntRange(1, 10**15))
@_with_database
def token_revoke(db: Database, token_id: int) -> None:
    """Revoke a token. Devices that have used it stay enrolled."""
    credentials.revoke_token(db, token_id)


@token.command("list")
@_with_database
def token_list(db: Database) -> None:
    """List the tokens."""
    with db.read() as connection:
        rows = credentials.list_tokens(connection)
    _table(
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


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@_setting("--device-url", required=True, help="Where devices find the dashboard.")
@_DEVICE_CA
@_setting("--tls-cert", type=_FILE, help="As for serve.  [default: DATA/tls/cert.pem, if any]")
@click.option("--hostname", default="")
@click.option("--ssh-key", type=_FILE, multiple=True, help="Public keys for root. May be repeated.")
@click.option("--wifi-name", default="", help="Its passphrase is asked for, or read from stdin.")
@click.option("--wifi-open", is_flag=True, help="The network has no passphrase.")
@click.option("--wifi-country", default="", metavar="CODE", help="Such as US or DE.")
@click.option("--expires", type=_DURATION, default="7d", show_default=True)
@click.option("--uses", type=int, default=1, show_default=True, help="How many devices may use it.")
@_with_database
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
    from . import provisioning

    settings = click.get_current_context().obj
    self_signed = not tls_cert and (settings.tls / "cert.pem").exists()
    settings = replace(settings, device_ca=device_ca, tls_cert=tls_cert, self_signed=self_signed)
    if choices["wifi_name"] and not choices["wifi_open"]:
        choices["wifi_passphrase"] = _read_secret("Wi-Fi passphrase")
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


@main.group()
def device() -> None:
    """Enrolled devices."""


@device.command("list")
@_with_database
def device_list(db: Database) -> None:
    """List the devices."""
    keys = ("id", "name", "status", "protection", "image", "last_seen")
    with db.read() as connection:
        rows = map(fleet.export, connection.execute(fleet.matching(connection, {"status": "all"})))
        _table([name.upper() for name in keys], ([row[name] for name in keys] for row in rows))


@device.command("rename")
@click.argument("uid", metavar="ID")
@click.argument("name")
@_with_database
def device_rename(db: Database, uid: str, name: str) -> None:
    """Rename a device."""
    enrolment.rename(db, uid, name)


@device.command("revoke")
@click.argument("uid", metavar="ID")
@_with_database
def device_revoke(db: Database, uid: str) -> None:
    """Refuse a device's secret from now on."""
    enrolment.revoke(db, uid, "the command line")


@device.command("remove")
@click.argument("uid", metavar="ID")
@_with_database
def device_remove(db: Database, uid: str) -> None:
    """Forget a revoked device and its timeline."""
    enrolment.remove(db, uid)


@main.group("symbols")
def symbols_group() -> None:
    """Debug files, which turn addresses into functions and lines."""


@symbols_group.command("upload")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@_storage(required=False)
@_setting("--url", help="A running dashboard. Put an admin's API key in UTILES_DASHBOARD_KEY.")
@_setting("--ca-file", type=_FILE, help="The certificate to trust for --url.")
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
        with closing(Database.open(settings)) as db:
            store = symbols.SymbolStore(db, settings.symbols)
            click.echo(upload.all_files(paths, store))
            grouping.regroup(db, store)
    else:
        raise click.UsageError("give --url, or --data on the dashboard's own machine")


@symbols_group.command("list")
@_with_database
def symbols_list(db: Database) -> None:
    """List the debug files."""
    keys = ("build_id", "level", "size", "uploaded", "name")
    with db.read() as connection:
        rows = symbols.listing(connection)
    _table([name.upper() for name in keys], ([row[name] for name in keys] for row in rows))


@symbols_group.command("remove")
@click.argument("build_ids", nargs=-1, required=True)
@_with_database
def symbols_remove(db: Database, build_ids: Sequence[str]) -> None:
    """Remove debug files. Faults keep their names."""
    store = symbols.SymbolStore(db, click.get_current_context().obj.symbols)
    for build_id in build_ids:
        store.remove(build_id)


@main.command("backup")
@click.argument("file", type=click.Path(path_type=Path))
@_with_database
def backup_command(db: Database, file: Path) -> None:
    """Write everything to one file, while the server runs."""
    backup.create(db, click.get_current_context().obj, file)


@main.command()
@click.argument("file", type=_FILE)
@_with_database
def restore(db: Database, file: Path) -> None:
    """Fill a new data directory and database from a backup."""
    backup.restore(db, click.get_current_context().obj, file)


@main.group()
def prometheus() -> None:
    """Files for Prometheus."""


def _packaged(name: str) -> str:
    return (importlib.resources.files(__package__) / "prometheus" / name).read_text()


@prometheus.command()
def rules() -> None:
    """Print the alert rules."""
    click.echo(_packaged("alerts.yml"), nl=False)


@prometheus.command()
@click.option("--url", required=True, help="Where Prometheus finds the dashboard.")
@click.option("--key-file", required=True, help="The file that holds a viewer's API key.")
@click.option("--ca-file", default="", help="The certificate to trust, if it is self-signed.")
def config(url: str, key_file: str, ca_file: str) -> None:
    """Print the scrape configuration."""
    parts = urllib.parse.urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise click.UsageError("--url must look like https://HOST[:PORT]")
    values = {
        "scheme": parts.scheme,
        "target": parts.netloc,
        "metrics_path": parts.path.rstrip("/") + "/metrics",
        "discovery": url.rstrip("/") + "/prometheus/targets",
        "key_file": key_file,
        "ca_file": ca_file,
    }
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    click.echo(string.Template(_packaged("scrape.yml.in")).substitute(quoted), nl=False)
