# SPDX-License-Identifier: MIT
"""Users, their sessions, API keys and enrolment tokens. Only hashes of secrets are stored."""

import functools
import hashlib
import re
import secrets
import threading
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import argon2
import sqlalchemy as sa

from . import clock, labels, names
from .database import Database, Row, Writer
from .errors import DashboardError, NotFoundError, RateLimitError
from .protocol import clean
from .schema import api_keys, login_attempts, sessions, tokens, users

ROLES = ("viewer", "admin")
MIN_PASSWORD = 12
SESSION_LIFETIME = 7 * clock.DAY
LOGIN_WINDOW = 5 * clock.MINUTE

# For one name from one address. The others are higher, so that one person locks nobody else out.
_FAILURES = 10
_FAILURES_PER_NAME = 50
_FAILURES_PER_ADDRESS = 100
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_NAME = re.compile(r"\w[\w.@+-]{0,63}")

_hasher = argon2.PasswordHasher()
# Each hash takes 64 MiB.
_hashing = threading.Semaphore(2)


@dataclass(frozen=True)
class Principal:
    name: str
    role: str


def digest(secret: str) -> str:
    """For random secrets, which need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _check(name: str, role: str) -> None:
    if not _NAME.fullmatch(name):
        raise DashboardError(
            "a name has up to 64 letters, digits and . _ @ + -, and starts with a letter or digit"
        )
    if role not in ROLES:
        raise DashboardError("the role must be viewer or admin")


def _hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD:
        raise DashboardError(f"a password needs at least {MIN_PASSWORD} characters")
    with _hashing:
        return _hasher.hash(password.encode(errors="replace"))


@functools.cache
def _decoy_hash() -> str:
    return _hash_password(generate_password())


def generate_password(entropy: bytes | None = None) -> str:
    number, letters = int.from_bytes(entropy or secrets.token_bytes(32)), ""
    for _ in range(20):
        number, index = divmod(number, len(_LETTERS))
        letters += _LETTERS[index]
    return "-".join(letters[start : start + 5] for start in range(0, 20, 5))


def generate_key(entropy: bytes | None = None) -> str:
    return "utk_" + (entropy or secrets.token_bytes(32))[:24].hex()


def generate_token(entropy: bytes | None = None) -> str:
    return "ute_" + (entropy or secrets.token_bytes(32))[:16].hex()


def _find_user(connection: sa.Connection, name: str) -> Row | None:
    """Case does not matter, except between users that an earlier release let differ only in it."""
    rows = connection.execute(sa.select(users).order_by(users.c.id))
    alike = [row for row in rows if names.fold(row.name) == names.fold(name)]
    return min(alike, key=lambda row: row.name != name, default=None)


def _user(connection: sa.Connection, name: str) -> Row:
    if user := _find_user(connection, name):
        return user
    raise NotFoundError("user")


def add_user(db: Writer, name: str, role: str, password: str) -> None:
    _check(name, role)
    row = {"name": name, "role": role, "password_hash": _hash_password(password)}
    with db.write_alone() as connection:
        if other := _find_user(connection, name):
            raise DashboardError(f"there is already a user {other.name}", "exists", 409)
        connection.execute(users.insert(), row | {"created": clock.now()})


def set_password(db: Writer, name: str, password: str) -> None:
    """Also signs the user out everywhere."""
    hashed = _hash_password(password)
    with db.write_alone() as connection:
        user = _user(connection, name).id
        connection.execute(users.update().where(users.c.id == user), {"password_hash": hashed})
        connection.execute(sessions.delete().where(sessions.c.user_id == user))
        connection.execute(login_attempts.delete().where(login_attempts.c.name == names.fold(name)))


def _keep_an_admin(connection: sa.Connection, user: Row) -> None:
    roles = set(connection.scalars(sa.select(users.c.role)))
    if user.role == "admin" and roles and "admin" not in roles:
        raise DashboardError(
            f"{user.name} is the last admin; make another first", "last-admin", 409
        )


def set_role(db: Database, name: str, role: str) -> None:
    _check(name, role)
    with db.write_alone() as connection:
        user = _user(connection, name)
        connection.execute(users.update().where(users.c.id == user.id), {"role": role})
        _keep_an_admin(connection, user)


def remove_user(db: Database, name: str) -> None:
    with db.write_alone() as connection:
        user = _user(connection, name)
        connection.execute(users.delete().where(users.c.id == user.id))
        _keep_an_admin(connection, user)


def _by_name(connection: sa.Connection, table: sa.Table) -> list[Row]:
    rows = connection.execute(sa.select(*table.c["name", "role", "created"]))
    return sorted(rows, key=lambda row: names.sort_key(row.name))


def list_users(connection: sa.Connection) -> list[Row]:
    return _by_name(connection, users)


def check_password(db: Database, name: str, password: str, address: str) -> bool:
    c, now = login_attempts.c, clock.now()
    who = {"name": names.fold(clean(name)), "address": clean(address)}
    same_name, same_address = c.name == who["name"], c.address == who["address"]
    limits = (_FAILURES, _FAILURES_PER_NAME, _FAILURES_PER_ADDRESS)
    tests = (same_name & same_address, same_name, same_address)
    recent = sa.select(*(sa.func.count().filter(test) for test in tests))
    # The attempt is recorded first, so that guesses made side by side all count.
    with db.write() as connection:
        failures = connection.execute(recent.where(c.time > now - LOGIN_WINDOW)).one()
        if any(number >= limit for number, limit in zip(failures, limits, strict=True)):
            raise RateLimitError("too many wrong passwords", LOGIN_WINDOW // clock.SECOND)
        attempt = connection.scalar(login_attempts.insert().returning(c.id), who | {"time": now})
        user = _find_user(connection, name)
    # An unknown name takes as long as a known one.
    decoy = _decoy_hash()
    try:
        with _hashing:
            _hasher.verify(user.password_hash if user else decoy, password.encode(errors="replace"))
    except argon2.exceptions.VerificationError:
        return False
    with db.write() as connection:
        connection.execute(login_attempts.delete().where(c.id == attempt))
    return user is not None


def start_session(db: Database, name: str) -> str:
    secret = secrets.token_urlsafe(32)
    with db.write() as connection:
        row = {"hash": digest(secret), "user_id": _user(connection, name).id}
        connection.execute(sessions.insert(), row | {"expires": clock.now() + SESSION_LIFETIME})
    return secret


def end_session(db: Database, secret: str) -> None:
    with db.write() as connection:
        connection.execute(sessions.delete().where(sessions.c.hash == digest(secret)))


# Every request runs this, and building a query costs more than running it.
_SESSION_USER = (
    sa.select(users.c.name, users.c.role)
    .join(sessions)
    .where(sessions.c.hash == sa.bindparam("hash"), sessions.c.expires > sa.bindparam("now"))
)


def session_user(connection: sa.Connection, secret: str) -> Principal | None:
    row = connection.execute(_SESSION_USER, {"hash": digest(secret), "now": clock.now()}).first()
    return Principal(row.name, row.role) if row else None


def create_key(db: Writer, name: str, role: str, key: str | None = None) -> str:
    _check(name, role)
    key = key or generate_key()
    row = {"name": name, "role": role, "hash": digest(key), "created": clock.now()}
    with db.write_alone() as connection:
        if any(names.fold(each.name) == names.fold(name) for each in list_keys(connection)):
            raise DashboardError(f"there is already a key {name}", "exists", 409)
        connection.execute(api_keys.insert(), row)
    return key


def revoke_key(db: Database, name: str) -> None:
    with db.write() as connection:
        if not connection.execute(api_keys.delete().where(api_keys.c.name == clean(name))).rowcount:
            raise NotFoundError("key")


def list_keys(connection: sa.Connection) -> list[Row]:
    return _by_name(connection, api_keys)


def key_holder(connection: sa.Connection, key: str) -> Principal | None:
    row = connection.execute(sa.select(api_keys).where(api_keys.c.hash == digest(key))).first()
    return Principal(f"key {row.name}", row.role) if row else None


def token_row(
    token: str, lifetime: int, uses: int | None, note: str, group: str, tags: Collection[str]
) -> dict[str, Any]:
    if not 0 < lifetime <= 366 * clock.DAY:
        raise DashboardError("a token must expire within a year")
    if uses is not None and not 0 < uses <= 10**9:
        raise DashboardError("a token must allow from 1 to 1,000,000,000 devices")
    now = clock.now()
    return {
        "hash": digest(token),
        "note": clean(note),
        "uses": uses,
        "group_name": labels.parse_group(group),
        "tags": labels.join(labels.parse_tags(*tags)),
        "created": now,
        "expires": now + lifetime,
    }


def store_token(db: Writer, row: dict[str, Any]) -> None:
    with db.write_alone() as connection:
        connection.execute(tokens.insert(), row)


def create_token(
    db: Database,
    lifetime: int,
    uses: int | None,
    note: str = "",
    group: str = "",
    tags: Collection[str] = (),
) -> str:
    store_token(db, token_row(token := generate_token(), lifetime, uses, note, group, tags))
    return token


def revoke_token(db: Database, token_id: int) -> None:
    with db.write() as connection:
        change = tokens.update().where(tokens.c.id == token_id).values(revoked=clock.now())
        if not connection.execute(change).rowcount:
            raise NotFoundError("token")


def list_tokens(connection: sa.Connection) -> list[Row]:
    """The valid ones first."""
    rows = connection.execute(sa.select(tokens).order_by(tokens.c.id.desc()))
    return sorted(rows, key=lambda token: token_status(token) != "valid")


def token_status(token: Row) -> str:
    if token.revoked:
        return "revoked"
    if token.uses is not None and token.used >= token.uses:
        return "used up"
    return "expired" if token.expires <= clock.now() else "valid"
