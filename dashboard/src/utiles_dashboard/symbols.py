# SPDX-License-Identifier: MIT
"""The uploaded debug files, kept in the data directory under their build ids.

PostgreSQL holds them too, so that each server of a database can fetch those that it lacks.
"""

import io
import json
import logging
import os
import shutil
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from . import clock, elf
from .bulk import upsert
from .database import Database, Row
from .errors import DashboardError, NotFoundError
from .protocol import Address, clean
from .schema import symbol_chunks, symbols

_CHUNK = 4 << 20
_READERS_KEPT = 8
_log = logging.getLogger(__name__)


def improves(summary: elf.Summary, level: str, has_code: bool) -> bool:
    """Whether a file adds anything to what is stored for its build id."""
    richer = elf.LEVELS.index(summary.level) > elf.LEVELS.index(level)
    return richer or (summary.has_code and not has_code)


class SymbolStore:
    def __init__(self, db: Database, directory: Path) -> None:
        self._db = db
        self._directory = directory
        self._lock = threading.Lock()
        self._readers: dict[tuple[str, int], elf.Reader] = {}

    def _path(self, build_id: str) -> Path:
        return self._directory / f"{build_id}.debug"

    def add(self, stream: IO[bytes], name: str) -> tuple[str, bool]:
        """Returns the file's build id, and whether the file added anything."""
        self._directory.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._directory, prefix=".upload") as scratch:
            copy = Path(scratch, "file")
            with copy.open("w+b") as file:
                shutil.copyfileobj(stream, file)
                file.flush()
                os.fsync(file.fileno())
                summary = elf.summarise(file)
            return summary.build_id, self._keep(copy, summary, clean(name))

    def _keep(self, file: Path, summary: elf.Summary, name: str) -> bool:
        path = self._path(summary.build_id)
        with self._db.write_alone() as connection:
            query = sa.select(symbols).where(symbols.c.build_id == summary.build_id)
            old = connection.execute(query).first()
            if old and not self._fetch(connection, old):
                old = None
            if old and not improves(summary, old.level, old.has_code):
                return False
            row: dict[str, Any] = dict(old._mapping) if old else {"build_id": summary.build_id}
            # A stripped program knows its offsets and its debug file the names. Keep both.
            if not old or not old.has_code:
                row |= {"segments": json.dumps(summary.segments), "has_code": summary.has_code}
            if not old or elf.LEVELS.index(summary.level) > elf.LEVELS.index(old.level):
                row |= {"name": name, "level": summary.level, "size": file.stat().st_size}
                file.replace(path)
            row["uploaded"] = max(clock.now(), old.uploaded + 1 if old else 0)
            upsert(connection, symbols, [row], replace=tuple(row)[1:])
            if not file.exists():
                self._publish(connection, summary.build_id)
        return True

    def _publish(self, connection: sa.Connection, build_id: str) -> None:
        if self._db.is_sqlite:
            return
        connection.execute(symbol_chunks.delete().where(symbol_chunks.c.build_id == build_id))
        with self._path(build_id).open("rb") as file:
            for number, body in enumerate(iter(lambda: file.read(_CHUNK), b"")):
                chunk = {"build_id": build_id, "number": number, "body": body}
                connection.execute(symbol_chunks.insert(), chunk)

    def _has(self, file: Row) -> bool:
        path = self._path(file.build_id)
        return path.exists() and (self._db.is_sqlite or path.stat().st_size == file.size)

    def _fetch(self, connection: sa.Connection, file: Row) -> bool:
        """Returns whether this server now has the file."""
        if self._db.is_sqlite or self._has(file):
            return self._has(file)
        c = symbol_chunks.c
        self._directory.mkdir(0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._directory, prefix=".fetch") as scratch:
            copy = Path(scratch, "file")
            with copy.open("wb") as stream:
                for number in range(-(-file.size // _CHUNK)):
                    chunk = sa.select(c.body).where(c.build_id == file.build_id, c.number == number)
                    stream.write(connection.scalar(chunk) or b"")
                stream.flush()
                os.fsync(stream.fileno())
            if copy.stat().st_size == file.size:
                copy.replace(self._path(file.build_id))
        return self._has(file)

    def fetch_all(self) -> None:
        with self._db.read() as connection:
            for file in connection.execute(sa.select(symbols)).all():
                self._fetch(connection, file)

    def publish_all(self) -> None:
        """For the files that came from a backup, or from an earlier release."""
        if self._db.is_sqlite:
            return
        is_shared = sa.exists().where(symbol_chunks.c.build_id == symbols.c.build_id)
        with self._db.read() as connection:
            files = connection.execute(sa.select(symbols).where(~is_shared)).all()
        for file in filter(self._has, files):
            with self._db.write_alone() as connection:
                self._publish(connection, file.build_id)

    def remove(self, build_id: str) -> None:
        """Faults keep the names that they have."""
        with self._db.write() as connection:
            removal = symbols.delete().where(symbols.c.build_id == clean(build_id))
            if not connection.execute(removal).rowcount:
                raise NotFoundError("debug file")
        self._path(build_id).unlink(missing_ok=True)

    def find(self, *build_ids: str) -> dict[str, Row]:
        with self._db.read() as connection:
            query = sa.select(symbols).where(symbols.c.build_id.in_(build_ids))
            rows = connection.execute(query).all()
            return {r.build_id: r for r in rows if self._db.is_sqlite or self._fetch(connection, r)}

    def places(self, file: Row, address: Address, is_return: bool) -> list[elf.Place]:
        if address.offset is None:
            return []
        with self._lock:
            try:
                reader = self._reader(file)
                offset = address.offset & ~1 if reader.is_arm else address.offset
                # A return address may belong to the line, or the function, after the call.
                offset -= is_return
                for start, size, virtual in json.loads(file.segments):
                    if start <= offset < start + size:
                        return reader.places(offset - start + virtual)
            except Exception as error:  # A bad debug file must not cost a device its events.
                _log.warning("cannot read the debug file %s: %r", file.build_id, error)
        return []

    def _reader(self, file: Row) -> elf.Reader:
        key = (file.build_id, file.uploaded)
        reader = self._readers.pop(key, None)
        reader = reader or elf.Reader(io.BytesIO(self._path(file.build_id).read_bytes()))
        self._readers[key] = reader
        if len(self._readers) > _READERS_KEPT:
            del self._readers[next(iter(self._readers))]
        return reader


def listing(connection: sa.Connection) -> list[dict[str, Any]]:
    return [
        {key: getattr(row, key) for key in ("build_id", "name", "level", "has_code", "size")}
        | {"uploaded": clock.iso(row.uploaded)}
        for row in connection.execute(sa.select(symbols).order_by(symbols.c.name, "uploaded"))
    ]


def elf_files(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """The name and contents of each ELF file in a file, a directory or a tar archive."""
    is_tree = path.is_dir()
    files = sorted(p for p in path.rglob("*") if not p.is_symlink()) if is_tree else [path]
    for file in filter(Path.is_file, files):
        with file.open("rb") as stream:
            if stream.read(len(elf.MAGIC)) == elf.MAGIC:
                stream.seek(0)
                yield file.name, stream
            elif not is_tree:
                yield from _archived(path)


def _archived(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                stream = archive.extractfile(member) if member.isfile() else None
                if stream and stream.read(len(elf.MAGIC)) == elf.MAGIC:
                    # Seeking back in a compressed archive would read it again from the start.
                    yield Path(member.name).name, io.BytesIO(elf.MAGIC + stream.read())
    except (tarfile.TarError, EOFError):
        raise DashboardError(
            f"{path} is not an ELF file, a directory or a whole tar archive (plain, gz, bz2 or xz)"
        ) from None
