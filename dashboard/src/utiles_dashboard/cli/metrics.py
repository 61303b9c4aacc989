# SPDX-License-Identifier: MIT
"""Commands that print files for Prometheus."""

import importlib.resources
import json
import string
import urllib.parse

import click


@click.group()
def prometheus() -> None:
    """Files for Prometheus."""


def _packaged(name: str) -> str:
    return (importlib.resources.files("utiles_dashboard") / "prometheus" / name).read_text()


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
