# SPDX-License-Identifier: MIT
"""The uploaded bundles. An image's version has one for each kind of board."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import sqlalchemy as sa

from . import bulk, clock, manifest, rollouts
from .database import Database, Row
from .errors import DashboardError, NotFoundError
from .names import image_order
from .schema import bundle_chunks, bundles
from .shelf import Shelf

MAX_SIZE = 2 << 30
# A file is in its place a while before its row is committed.
_STRAY_AFTER_S = 3600


class BundleStore:
    def __init__(self, db: Database, directory: Path) -> None:
        self._db = db
        self.shelf = Shelf(db, directory, ".raucb", bundle_chunks)

    def add(self, stream: IO[bytes]) -> tuple[dict[str, Any], bool]:
        """Returns the bundle as the API has it, and whether it is new."""
        with self.shelf.receive(stream) as copy:
            with copy.open("rb") as file:
                key = hashlib.file_digest(file, "sha256").hexdigest()
                found = manifest.read(file)
            row = found._asdict() | {"digest": key, "size": copy.stat().st_size}
            same = (bundles.c.compatible == found.compatible) & (bundles.c.version == found.version)
            # Not alone, since reports would wait while PostgreSQL takes the file.
            with self._db.write() as connection:
                row["uploaded"] = clock.now()
                is_new = bool(bulk.upsert(connection, bundles, [row], returning=("digest",)))
                stored = connection.execute(sa.select(bundles).where(same)).one()
                if stored.digest != key:
                    raise DashboardError(
                        f"another bundle has the version {found.version} for {found.compatible};"
                        " give the new image a higher version, or remove that bundle",
                        "exists",
                        409,
                    )
                copy.replace(self.shelf.path(key))
                if is_new:
                    self.shelf.publish(connection, key)
        return export(stored), is_new

    def remove(self, bundle_id: int) -> str:
        """Returns what it did, in words."""
        with self._db.write_alone() as connection:
            removal = bundles.delete().where(bundles.c.id == bundle_id).returning(bundles)
            if not (bundle := connection.execute(removal).first()):
                raise NotFoundError("bundle")
            rollouts.release_bundle(connection, bundle.digest)
        self.shelf.path(bundle.digest).unlink(missing_ok=True)
        return f"removed the bundle {title(export(bundle))}"

    def tidy(self) -> None:
        """Deletes this server's copies of the bundles that were removed through another."""
        with self._db.read() as connection:
            kept = set(connection.scalars(sa.select(bundles.c.digest)))
        for path in self.shelf.files():
            with suppress(FileNotFoundError):
                if path.stem not in kept and path.stat().st_mtime < time.time() - _STRAY_AFTER_S:
                    path.unlink()


def listing(connection: sa.Connection) -> list[Row]:
    """From the latest release back."""
    rows = connection.execute(sa.select(bundles).order_by(bundles.c.compatible))
    return sorted(rows, key=lambda row: image_order(row.version, row.uploaded), reverse=True)


def export(bundle: Row) -> dict[str, Any]:
    shown = ("id", "version", "compatible", "description", "size")
    more = {"sha256": bundle.digest, "uploaded": clock.iso(bundle.uploaded)}
    return {key: getattr(bundle, key) for key in shown} | more


def title(exported: dict[str, Any]) -> str:
    return f"{exported['version']} for {exported['compatible']}"
