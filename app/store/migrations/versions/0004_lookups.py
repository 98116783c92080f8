"""Indexes for finding a search by the caller's reference, or by its input."""

from alembic import op

revision = "0004_lookups"
down_revision = "0003_cameras_and_events"


def upgrade() -> None:
    columns = ["gallery_id", "reference", "seen_at", "id"]
    op.create_index("ix_sightings_gallery_id_reference_seen_at_id", "sightings", columns)
    op.create_index("ix_audit_log_input_sha256_id", "audit_log", ["input_sha256", "id"])
