# SPDX-License-Identifier: MIT
"""Compares images by the share of their devices that each fault affects."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from . import bulk, faults, labels
from .database import Row
from .names import image_order
from .schema import device_images, devices, images

_WHOLE_FLEET = sa.select(images.c.image, images.c.devices)


def add(connection: sa.Connection, rows: bulk.Rows) -> None:
    """Notes that devices have run images."""
    new = Counter(
        row[0] for row in bulk.upsert(connection, device_images, rows, returning=("image",))
    )
    counts = [{"image": image, "devices": number} for image, number in sorted(new.items())]
    bulk.upsert(connection, images, counts, add=("devices",))


def populations(connection: sa.Connection, scope: labels.Scope = None) -> dict[str, int]:
    """How many devices have ever run each image, from the latest release back."""
    query = _WHOLE_FLEET
    if scope is not None:
        image = device_images.c.image
        query = (
            sa.select(image, sa.func.count())
            .join_from(device_images, devices)
            .where(scope)
            .group_by(image)
        )
    rows = sorted(connection.execute(query), key=lambda row: image_order(row[0]), reverse=True)
    return {row[0]: row[1] for row in rows}


def resolved_in(fault: Row, seen_on: Iterable[str], known: Mapping[str, int]) -> str | None:
    """The first image that devices have run after all those which showed a resolved fault."""
    last = max(map(image_order, seen_on), default=image_order(""))
    # An image with no version number has no place in the order.
    later = (i for i, devices in known.items() if devices and last < image_order(i) < (1,))
    return min(later, key=image_order, default=None) if fault.state == "resolved" else None


@dataclass(frozen=True)
class Comparison:
    populations: dict[str, int]
    # By fault and image.
    affected: dict[tuple[int, str], int]


def compare(connection: sa.Connection, ids: list[int], scope: labels.Scope) -> Comparison:
    rows = faults.by_image(connection, ids, scope)
    return Comparison(
        populations(connection, scope), {(r.fault_id, r.image): r.devices for r in rows}
    )
