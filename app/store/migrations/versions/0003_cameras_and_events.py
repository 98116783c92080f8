"""Cameras, the outbox of events, webhooks and retained MQTT topics."""

import sqlalchemy as sa
from alembic import op

revision = "0003_cameras_and_events"
down_revision = "0002_jobs"


def upgrade() -> None:
    op.create_table(
        "event_marks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_event_marks"),
    )
    op.create_table(
        "leases",
        sa.Column("duty", sa.Text(), nullable=False),
        sa.Column("holder", sa.String(32), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("duty", name="pk_leases"),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("decisions", sa.JSON()),
        sa.Column("sources", sa.JSON()),
        sa.Column("galleries", sa.JSON()),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("resting_until", sa.DateTime(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
    )
    op.create_table(
        "cameras",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("zone", sa.JSON()),
        sa.Column("min_face_px", sa.Integer()),
        sa.Column("cooldown_s", sa.Double(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("status", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name="fk_cameras_gallery_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_cameras"),
        sa.UniqueConstraint("name", name="uq_cameras_name"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("position", sa.BigInteger()),
        sa.Column("face_id", sa.String(32), nullable=False),
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("subject_id", sa.String(32)),
        sa.Column("camera_id", sa.String(32)),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name="fk_events_gallery_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name="fk_events_subject_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
    )
    op.create_index("ix_events_position", "events", ["position"])
    op.create_index("ix_events_subject_id", "events", ["subject_id"])
    op.create_table(
        "retained_topics",
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("subject_id", sa.String(32)),
        sa.Column("camera_id", sa.String(32)),
        sa.ForeignKeyConstraint(
            ["camera_id"], ["cameras.id"], name="fk_retained_topics_camera_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"],
            ["subjects.id"],
            name="fk_retained_topics_subject_id",
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("topic", name="pk_retained_topics"),
    )
    op.create_index(
        "ix_retained_topics_subject_id_camera_id", "retained_topics", ["subject_id", "camera_id"]
    )
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("webhook_id", sa.String(32), nullable=False),
        sa.Column("event_id", sa.String(32), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("refusals", sa.Integer(), nullable=False),
        sa.Column("attempted_at", sa.DateTime()),
        sa.Column("status", sa.Integer()),
        sa.Column("error", sa.Text()),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name="fk_webhook_deliveries_event_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["webhook_id"],
            ["webhooks.id"],
            name="fk_webhook_deliveries_webhook_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_webhook_deliveries"),
    )
    op.create_index("ix_webhook_deliveries_event_id", "webhook_deliveries", ["event_id"])
    op.create_index(
        "ix_webhook_deliveries_webhook_id_due_at_id",
        "webhook_deliveries",
        ["webhook_id", "due_at", "id"],
    )
    op.create_index(
        "ix_webhook_deliveries_webhook_id_id", "webhook_deliveries", ["webhook_id", "id"]
    )
