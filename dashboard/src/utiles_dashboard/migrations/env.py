# SPDX-License-Identifier: MIT
"""Alembic runs this file, inside the transaction that Database.migrate has begun."""

from alembic import context

from utiles_dashboard.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    transactional_ddl=True,
    render_as_batch=True,
)
context.run_migrations()
