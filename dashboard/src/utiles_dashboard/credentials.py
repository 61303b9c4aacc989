# SPDX-License-Identifier: MIT
"""Users, their sessions, API keys and enrolment tokens. Only hashes of secrets are stored."""

import functools
import hashlib
import re
import secrets
import threading
from dataclasses import dataclass

import argon2
import sqlalchemy as sa

from . import clock
from .database import Database, Row, count
from .errors import DashboardError, NotFoundError, RateLimitError
from .protocol import clean
from .schema import api_keys, login_attempts, sessions, tokens, users

ROLES = ("viewer", "admin")
MIN_PASSWORD = 12
SESSION_LIFETIME = 7 * clock.DAY
LOGIN_WINDOW = 5 * clock.MINUTE

_FAILURES_PER_ADDRESS = 10
# Higher, so that one stranger cannot lock a user out.
_FAILURES_PER_NAME = 50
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


def generate_password() -> str:
    return "-".join(
        "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(5))
        for _ in range(4)
    )


def add_user(db: Database, name: str, role: str, password: str) -> None:
    _check(name, role)
    row = {"name": name, "role": role, "password_hash": _hash_password(password)}
    try:
        with db.write() as connection:
            connection.execute(users.insert(), row | {"created": clock.now()})
    except sa.exc.IntegrityError:
        raise DashboardError(f"there is already a user {name}", "exists", 409) from None


def _user_id(connection: sa.Connection, name: str) -> int:
    found: int | None = connection.scalar(sa.select(users.c.id).where(users.c.name == clean(name)))
    if found is None:
        raise NotFoundError("user")
    return found


def set_password(db: Database, name: str, password: str) -> None:
    """Also signs the user out everywhere."""
    hashed = _hash_password(password)
    with db.write() as connection:
        user = _user_id(connection, name)
        connection.execute(users.update().where(users.c.id == user), {"password_hash": hashed})
        connection.execute(sessions.delete().where(sessions.c.user_id == user))
        connection.execute(login_attempts.delete().where(login_attempts.c.name == name))


def set_role(db: Database, name: str, role: str) -> None:
    _check(name, role)
    with db.write() as connection:
        user = _user_id(connection, name)
        connection.execute(users.update().where(users.c.id == user), {"role": role})


def remove_user(db: Database, name: str) -> None:
    with db.write() as connection:
        connection.execute(users.delete().where(users.c.id == _user_id(connection, name)))


def list_users(connection: sa.Connection) -> list[Row]:
    query = sa.select(users.c.name, users.c.role, users.c.created).order_by(users.c.name)
    return list(connection.execute(query))


def check_password(db: Database, name: str, password: str, address: str) -> bool:
    name, address, now = clean(name), clean(address), clock.now()
    recent = sa.select(login_attempts).where(login_attempts.c.time > now - LOGIN_WINDOW)
    # The attempt is recorded first, so that guesses made side by side all count.
    with db.write() as connection:
        from_address = count(connection, recent.where(login_attempts.c.address == address))
        for_name = count(connection, recent.where(login_attempts.c.name == name))
        if from_address >= _FAILURES_PER_ADDRESS or for_name >= _FAILURES_PER_NAME:
            raise RateLimitError("too many wrong passwords", LOGIN_WINDOW // clock.SECOND)
        attempt = connection.scalar(
            login_attempts.insert().returning(login_attempts.c.id),
            {"name": name, "address": address, "time": now},
        )
        hashed = connection.scalar(sa.select(users.c.password_hash).where(users.c.name == name))
    # An unknown name takes as long as a known one.
    decoy = _decoy_hash()
    try:
        with _hashing:
            _hasher.verify(hashed or decoy, password.encode(errors="replace"))
    except argon2.exceptions.VerificationError:
        return False
    with db.write() as connection:
        connection.execute(login_attempts.delete().where(login_attempts.c.id == attempt))
    return hashed is not None


def start_session(db: Database, name: str) -> str:
    secret = secrets.token_urlsafe(32)
    with db.write() as connection:
        row = {"hash": digest(secret), "user_id": _user_id(connection, name)}
        connection.execute(sessions.insert(), row | {"expires": clock.now() + SESSION_LIFETIME})
    return secret


def end_session(db: Database, secret: str) -> None:
    with db.write() as connection:
        connection.execute(sessions.delete().where(sessions.c.hash == digest(secret)))


def session_user(connection: sa.Connection, secret: str) -> Principal | None:
    row = connection.execute(
        sa.select(users.c.name, users.c.role)
        .join(sessions)
        .where(sessions.c.hash == digest(secret), sessions.c.expires > clock.now())
    ).first()
    return Principal(row.name, row.role) if row else None


def create_key(db: Database, name: str, role: str) -> str:
    _check(name, role)
    key = "utk_" + secrets.token_hex(24)
    row = {"name": name, "role": role, "hash": digest(key), "created": clock.now()}
    try:
        with db.write() as connection:
            connection.execute(api_keys.insert(), row)
    except sa.exc.IntegrityError:
        raise DashboardError(f"there is already a key {name}", "exists", 409) from None
    return key


def revoke_key(db: Database, name: str) -> None:
    with db.write() as connection:
        if not connection.execute(api_keys.delete().where(api_keys.c.name == clean(name))).rowcount:
            raise NotFoundError("key")


def list_keys(connection: sa.Connection) -> list[Row]:
    return list(connection.execute(sa.select(api_keys).order_by(api_keys.c.name)))


def key_holder(connection: sa.Connection, key: str) -> Principal | None:
    row = connection.execute(sa.select(api_keys).where(api_keys.c.hash == digest(key))).first()
    return Principal(f"key {row.name}", row.role) if row else None


def create_token(db: Database, lifetime: int, uses: int | None, note: str = "") -> str:
    if not 0 < lifetime <= 366 * clock.DAY:
        raise DashboardError("a token must expire within a year")
    if uses is not None and not 0 < uses <= 10**9:
        raise DashboardError("a token must allow from 1 to 1,000,000,000 devices")
    token, now = "ute_" + secrets.token_hex(16), clock.now()
    row = {"hash": digest(token), "note": clean(note), "uses": uses}
    with db.write() as connection:
        connection.execute(tokens.insert(), row | {"created": now, "expires": now + lifetime})
    return token


def revoke_token(db: Database, token_id: int) -> None:
    with db.write() as connection:
        change = tokens.update().where(tokens.c.id == token_id).values(revoked=clock.now())
        if not connection.execute(change).rowcount:
            raise NotFoundError("token")


def list_tokens(connection: sa.Connection) -> list[Row]:
    return list(connection.execute(sa.select(tokens).order_by(tokens.c.id.desc())))


def token_status(token: Row) -> str:
    if token.revoked:
        return "revoked"
    if token.uses is not None and token.used >= token.uses:
        return "used up"
    return "expired" if token.expires <= clock.now() else "valid"
