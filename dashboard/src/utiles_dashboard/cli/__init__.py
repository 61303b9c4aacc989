# SPDX-License-Identifier: MIT
"""The utiles-dashboard command."""

import logging
from typing import Any

import click
import sqlalchemy as sa

from ..errors import DashboardError
from . import accounts, devices, files, metrics, serving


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


_COMMANDS = (
    *(serving.serve, accounts.user, accounts.key),
    *(devices.token, devices.provision, devices.device),
    *(files.symbols_group, files.bundle_group, files.backup_command, files.restore),
    metrics.prometheus,
)


@click.group(
    cls=_Main, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="utiles-dashboard")
def main() -> None:
    """Serves and administers the fleet dashboard of µTiles."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("utiles_dashboard").setLevel(logging.INFO)
