# SPDX-License-Identifier: MIT
"""Uploaded files, in a folder of the data directory.

PostgreSQL holds them too, so that each server of a database can fetch those that it lacks.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import sqlalchemy as sa

from .database import Database

_CHUNK = 4 << 20


class Shelf:
    def __init__(self, db: Database, directory: Path, suffix: str, chunks: sa.Table) -> None:
        """The first column of `chunks` refers to the table of the files, which has their `size`."""
        self._db, self._directory, self._suffix, self._chunks = db, directory, suffix, chunks
        self._owner = chunks.c[0]
        (reference,) = self._owner.foreign_keys
        self._key = reference.column
        self._sizes = sa.select(self._key, self._key.table.c.size)

    def path(self, key: str) -> Path:
        return self._directory / f"{key}{self._suffix}"

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        self._directory.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._directory, prefix=".partial") as scratch:
            yield Path(scratch, "file")

    @contextmanager
    def receive(self, stream: IO[bytes]) -> Iterator[Path]:
        """Gives a copy that is on disk, for the caller to rename to its `path`."""
        with self._scratch() as copy:
            with copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
                file.flush()
                os.fsync(file.fileno())
            yield copy

    def publish(self, connection: sa.Connection, key: str) -> None:
        if self._db.is_sqlite:
            return
        connection.execute(self._chunks.delete().where(self._owner == key))
        with self.path(key).open("rb") as file:
            for number, body in enumerate(iter(lambda: file.read(_CHUNK), b"")):
                chunk = {self._owner.name: key, "number": number, "body": body}
                connection.execute(self._chunks.insert(), chunk)

    def has(self, key: str, size: int) -> bool:
        path = self.path(key)
        return path.exists() and (self._db.is_sqlite or path.stat().st_size == size)

    def fetch(self, connection: sa.Connection, key: str, size: int) -> bool:
        """Returns whether this server now has the file."""
        if (is_here := self.has(key, size)) or self._db.is_sqlite:
            return is_here
        c = self._chunks.c
        with self._scratch() as copy:
            with copy.open("wb") as stream:
                for number in range(-(-size // _CHUNK)):
                    chunk = sa.select(c.body).where(self._owner == key, c.number == number)
                    stream.write(connection.scalar(chunk) or b"")
                stream.flush()
                os.fsync(stream.fileno())
            if copy.stat().st_size == size:
                copy.replace(self.path(key))
        return self.has(key, size)

    def fetch_all(self) -> None:
        with self._db.read() as connection:
            for key, size in connection.execute(self._sizes).all():
                self.fetch(connection, key, size)

    def publish_all(self) -> None:
        """For the files that came from a backup, or from an earlier release."""
        if self._db.is_sqlite:
            return
        unshared = self._sizes.where(~sa.exists().where(self._owner == self._key))
        with self._db.read() as connection:
            files = connection.execute(unshared).all()
        for key, size in files:
            if self.has(key, size):
                with self._db.write_alone() as connection:
                    self.publish(connection, key)

    def files(self) -> list[Path]:
        return list(self._directory.glob(f"*{self._suffix}"))
