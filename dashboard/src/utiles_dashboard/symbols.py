# SPDX-License-Identifier: MIT
"""The uploaded debug files, kept in the data directory under their build ids."""

import io
import json
import logging
import tarfile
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
from .shelf import Shelf

_READERS_KEPT = 8
_log = logging.getLogger(__name__)


def improves(summary: elf.Summary, level: str, has_code: bool) -> bool:
    """Whether a file adds anything to what is stored for its build id."""
    richer = elf.LEVELS.index(summary.level) > elf.LEVELS.index(level)
    return richer or (summary.has_code and not has_code)


class SymbolStore:
    def __init__(self, db: Database, directory: Path) -> None:
        self._db = db
        self.shelf = Shelf(db, directory, ".debug", symbol_chunks)
        self._lock = threading.Lock()
        self._readers: dict[tuple[str, int], elf.Reader] = {}

    def add(self, stream: IO[bytes], name: str) -> tuple[str, bool]:
        """Returns the file's build id, and whether the file added anything."""
        with self.shelf.receive(stream) as copy:
            with copy.open("rb") as file:
                summary = elf.summarise(file)
            return summary.build_id, self._keep(copy, summary, clean(name))

    def _keep(self, file: Path, summary: elf.Summary, name: str) -> bool:
        path = self.shelf.path(summary.build_id)
        with self._db.write_alone() as connection:
            query = sa.select(symbols).where(symbols.c.build_id == summary.build_id)
            old = connection.execute(query).first()
            if old and not self.shelf.fetch(connection, old.build_id, old.size):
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
                self.shelf.publish(connection, summary.build_id)
        return True

    def remove(self, build_id: str) -> None:
        """Faults keep the names that they have."""
        with self._db.write() as connection:
            removal = symbols.delete().where(symbols.c.build_id == clean(build_id))
            if not connection.execute(removal).rowcount:
                raise NotFoundError("debug file")
        self.shelf.path(build_id).unlink(missing_ok=True)

    def find(self, *build_ids: str) -> dict[str, Row]:
        with self._db.read() as connection:
            query = sa.select(symbols).where(symbols.c.build_id.in_(build_ids))
            rows = connection.execute(query).all()
            return {
                row.build_id: row
                for row in rows
                if self._db.is_sqlite or self.shelf.fetch(connection, row.build_id, row.size)
            }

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
        reader = reader or elf.Reader(io.BytesIO(self.shelf.path(file.build_id).read_bytes()))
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
