# SPDX-License-Identifier: MIT
"""The command that runs the server."""

import os
import shlex
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from .. import credentials, serving
from ..database import Database
from ..settings import Settings
from .options import DEVICE_CA, FILE, PORT, SIZE, setting, storage


@click.command()
@storage()
@setting("--host", default="127.0.0.1", help="Any address but loopback needs TLS.")
@setting("--port", type=PORT, default=8080)
@setting("--tls-cert", type=FILE, help="The certificate chain, as PEM.")
@setting("--tls-key", type=FILE, help="Its key.")
@setting(
    "--tls-self-signed",
    multiple=True,
    metavar="NAME",
    help="Make DATA/tls/cert.pem for this host name or address. May be repeated.",
)
@setting("--behind-proxy", is_flag=True, help="One reverse proxy in front provides HTTPS.")
@setting("--device-port", type=PORT, help="A port for devices only. TLS then applies to it alone.")
@setting("--device-host", help="Its address, if not --host.")
@setting("--device-url", help="Where devices find this server, for provisioning files.")
@DEVICE_CA
@setting(
    "--report-interval", type=click.IntRange(1, 3600), default=30, help="Seconds between states."
)
@setting("--retention-days", type=click.IntRange(1, 36500), default=30)
@setting("--max-size", type=SIZE, default="10G", help="Above it, the oldest events go.")
@setting("--workers", type=click.IntRange(1, 256), default=min(os.cpu_count() or 1, 4))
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
    from .. import provisioning, server, tls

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
    click.get_current_context().with_resource(serving.running(settings))
    certificate = (tls_cert, tls_key) if tls_cert and tls_key else None
    if tls_self_signed:
        certificate = tls.self_signed(settings.tls, tls_self_signed)
    if settings.device_ca:
        provisioning.authorities(settings)  # Fails now, and not when someone wants a file.
    listeners = [server.Listener(host, port, certificate if uses_tls else None)]
    if device_port is not None:
        listeners.append(server.Listener(device_host or host, device_port, certificate, True))
    server.run(settings, listeners, workers)
