# SPDX-License-Identifier: MIT
"""A site and a fault say which kind of tile they are about, and how code tried to leave it."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("faults", "sites"):
        for name in ("tile_kind", "breach"):
            op.add_column(table, sa.Column(name, sa.Text(), server_default="", nullable=False))
        op.add_column(table, sa.Column("syscall", sa.BigInteger(), nullable=True))
