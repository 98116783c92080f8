"""Alembic's entry point. `app.store.migrate` passes in the connection."""

from alembic import context

from app.store.schema import whole_schema

context.configure(
    connection=context.config.attributes["connection"], target_metadata=whole_schema()
)
context.run_migrations()
