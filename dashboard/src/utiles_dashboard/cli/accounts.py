# SPDX-License-Identifier: MIT
"""Commands for users and API keys."""

import functools
from collections.abc import Callable

import click

from .. import clock, credentials
from ..database import Database
from .options import print_table, read_secret, with_any_database, with_database

_ROLE = click.option(
    "--role", type=click.Choice(credentials.ROLES), default="viewer", show_default=True
)
_GENERATE = click.option(
    "--generate-password",
    is_flag=True,
    help="Make one up and print it. Otherwise it is asked for, or read from standard input.",
)


def _use_password(generate: bool, use: Callable[[str], None]) -> None:
    if generate:
        use(password := credentials.generate_password())
        click.echo(password)
    else:
        use(read_secret("Password"))


@click.group()
def user() -> None:
    """People who can sign in."""


@user.command("add")
@click.argument("name")
@_ROLE
@_GENERATE
@with_any_database
def user_add(db: Database, name: str, role: str, generate_password: bool) -> str:
    """Add a user."""
    _use_password(generate_password, functools.partial(credentials.add_user, db, name, role))
    return f"added the {role} {name}"


@user.command("password")
@click.argument("name")
@_GENERATE
@with_database
def user_password(db: Database, name: str, generate_password: bool) -> str:
    """Set a user's password, and sign them out everywhere."""
    _use_password(generate_password, functools.partial(credentials.set_password, db, name))
    return f"reset the password of {name}"


@user.command("role")
@click.argument("name")
@click.argument("role", type=click.Choice(credentials.ROLES))
@with_database
def user_role(db: Database, name: str, role: str) -> str:
    """Change a user's role."""
    credentials.set_role(db, name, role)
    return f"gave {name} the {role} role"


@user.command("remove")
@click.argument("name")
@with_database
def user_remove(db: Database, name: str) -> str:
    """Remove a user."""
    credentials.remove_user(db, name)
    return f"removed the user {name}"


@user.command("list")
@with_database
def user_list(db: Database) -> None:
    """List the users."""
    with db.read() as connection:
        rows = credentials.list_users(connection)
    print_table(("NAME", "ROLE", "CREATED"), ((r.name, r.role, clock.iso(r.created)) for r in rows))


@click.group()
def key() -> None:
    """API keys, for scripts and Prometheus."""


@key.command("create")
@click.argument("name")
@_ROLE
@with_any_database
def key_create(db: Database, name: str, role: str) -> str:
    """Print a new key. It cannot be shown again."""
    click.echo(credentials.create_key(db, name, role))
    return f"created the {role} key {name}"


@key.command("revoke")
@click.argument("name")
@with_database
def key_revoke(db: Database, name: str) -> str:
    """Revoke a key."""
    credentials.revoke_key(db, name)
    return f"revoked the key {name}"


@key.command("list")
@with_database
def key_list(db: Database) -> None:
    """List the keys."""
    with db.read() as connection:
        rows = credentials.list_keys(connection)
    print_table(("NAME", "ROLE", "CREATED"), ((r.name, r.role, clock.iso(r.created)) for r in rows))
