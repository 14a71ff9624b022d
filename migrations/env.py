"""Runs inside the transaction that the store has begun, so a migration that fails changes nothing."""

from alembic import context

from passerby.core.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
