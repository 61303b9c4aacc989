# SPDX-License-Identifier: MIT
"""A backup is a tar archive with the same form for both databases, so it also moves a fleet.

It holds an SQLite database, the uploaded files and any certificate that the server made.
"""

import gzip
import os
import re
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from . import schema, serving
from .bundles import BundleStore
from .database import SQLITE_FILE, Database
from .errors import DashboardError
from .settings import Settings
from .shelf import Shelf
from .symbols import SymbolStore

_MEMBER = re.compile(
    rf"{SQLITE_FILE}|symbols/[0-9a-f]+\.debug|bundles/[0-9a-f]+\.raucb|tls/(cert|key)\.pem"
)
# The uploaded files are members of the archive, and servers make their shared values anew.
_LEFT_OUT = (*schema.CHUNKS, "shared")


def _shelves(db: Database, settings: Settings) -> list[Shelf]:
    return [SymbolStore(db, settings.symbols).shelf, BundleStore(db, settings.bundles).shelf]


def _saved(tables: sa.MetaData) -> list[sa.Table]:
    return [table for table in tables.sorted_tables if table.name not in _LEFT_OUT]


def copy_rows(source: sa.Connection, target: sa.Connection, tables: sa.MetaData) -> None:
    for table in _saved(tables):
        result = source.execute(sa.select(table), execution_options={"yield_per": 5000})
        for rows in result.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
    # An id must not be used twice, even if its row has gone: events and links may still name it.
    for table in _saved(tables):
        if table.autoincrement_column is not None:
            _set_last_id(target, table.name, _last_id(source, table.name))


def _last_id(connection: sa.Connection, table: str) -> int:
    if connection.dialect.name == "sqlite":
        query = f"""SELECT max(coalesce((SELECT max(id) FROM {table}), 0),
            coalesce((SELECT seq FROM sqlite_sequence WHERE name = '{table}'), 0))"""
    else:
        query = f"SELECT last_value FROM {table}_id_seq"
    return int(connection.execute(sa.text(query)).scalar_one())


def _set_last_id(connection: sa.Connection, table: str, last: int) -> None:
    if connection.dialect.name == "sqlite":
        connection.execute(sa.text(f"DELETE FROM sqlite_sequence WHERE name = '{table}'"))
        connection.execute(sa.text(f"INSERT INTO sqlite_sequence VALUES ('{table}', {last})"))
    elif last:
        connection.execute(sa.text(f"SELECT setval('{table}_id_seq', {last})"))


def _snapshot(db: Database, path: Path) -> None:
    with db.read() as source:
        if db.is_sqlite:
            source.exec_driver_sql("VACUUM INTO ?", (str(path),))
            with closing(sqlite3.connect(path)) as file, file:
                file.execute("PRAGMA secure_delete = ON")
                file.execute("DELETE FROM shared")
            return
        source.execution_options(isolation_level="REPEATABLE READ")
        with closing(Database.sqlite(path)) as copy:
            copy.migrate()
            with copy.write() as target:
                copy_rows(source, target, schema.metadata)


def create(db: Database, settings: Settings, path: Path) -> None:
    """Safe while the server runs. The file appears whole or not at all."""
    if path.exists():
        raise DashboardError(f"{path} already exists")
    if not path.parent.is_dir():
        raise DashboardError(f"{path.parent} is not a directory")
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup") as scratch:
        database, partial = Path(scratch, SQLITE_FILE), Path(scratch, "archive")
        _snapshot(db, database)
        others = list(settings.tls.glob("*.pem"))
        for shelf in _shelves(db, settings):
            shelf.fetch_all()
            others += shelf.files()
        partial.touch(0o600)
        with partial.open("wb") as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
                archive.add(database, SQLITE_FILE)
                for other in others:
                    archive.add(other, other.relative_to(settings.data))
            file.flush()
            os.fsync(file.fileno())
        partial.rename(path)


def _unpack(path: Path, into: Path) -> list[str]:
    names = []
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                is_ours = member.isfile() and _MEMBER.fullmatch(member.name)
                if not is_ours or not (stream := archive.extractfile(member)):
                    raise DashboardError(f"{path} is not a backup: it holds {member.name!r}")
                target = into / member.name
                target.parent.mkdir(exist_ok=True)
                target.touch(0o600)
                with target.open("wb") as file:
                    shutil.copyfileobj(stream, file)
                names.append(member.name)
            # The checksum is at the very end.
            while archive.fileobj.read(1 << 16):
                pass
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DashboardError(f"{path} is damaged or not a backup: {error}") from None
    if SQLITE_FILE not in names:
        raise DashboardError(f"{path} is not a backup: it holds no database")
    return [name for name in names if name != SQLITE_FILE]


def restore(db: Database, settings: Settings, path: Path) -> None:
    """Fills an empty database. It never overwrites one."""
    with (
        serving.stopped(settings),
        tempfile.TemporaryDirectory(dir=settings.data, prefix=".restore") as scratch,
    ):
        files = _unpack(path, Path(scratch))
        with closing(Database.sqlite(Path(scratch, SQLITE_FILE))) as saved:
            saved.migrate()
            with saved.read() as source, db.write_alone() as target:
                for table in _saved(schema.metadata):
                    if target.execute(sa.select(table).limit(1)).first():
                        raise DashboardError(
                            f"the database already has {table.name}; restore into a new one"
                        )
                copy_rows(source, target, schema.metadata)
                for name in files:
                    (settings.data / name).parent.mkdir(0o700, exist_ok=True)
                    Path(scratch, name).replace(settings.data / name)
    for shelf in _shelves(db, settings):
        shelf.publish_all()
