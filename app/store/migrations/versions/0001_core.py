"""Galleries, subjects, samples, templates, keys, sightings and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("galleries", sa.JSON()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("revoked_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
        sa.UniqueConstraint("sha256", name="uq_api_keys_sha256"),
    )
    op.create_table(
        "audit_log",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("key_id", sa.String(32), nullable=False),
        sa.Column("request_id", sa.Text()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("gallery", sa.Text()),
        sa.Column("model", sa.Text()),
        sa.Column("input_sha256", sa.Text()),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("subject_ids", sa.JSON(), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_audit_log"),
    )
    op.create_index("ix_audit_log_action_id", "audit_log", ["action", "id"])
    op.create_index("ix_audit_log_gallery_id", "audit_log", ["gallery", "id"])
    op.create_index("ix_audit_log_key_id_id", "audit_log", ["key_id", "id"])
    op.create_table(
        "galleries",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("detector", sa.Text(), nullable=False),
        sa.Column("descriptor", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("augment", sa.Boolean(), nullable=False),
        sa.Column("next_recipe", sa.JSON()),
        sa.Column("max_false_match_rate", sa.Double(), nullable=False),
        sa.Column("site_fit", sa.JSON()),
        sa.Column("calibration", sa.JSON()),
        sa.Column("reviews_required", sa.Integer(), nullable=False),
        sa.Column("sighting_retention_days", sa.Integer()),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("cohort_revision", sa.BigInteger(), nullable=False),
        sa.Column("forgotten_revision", sa.BigInteger(), nullable=False),
        sa.Column("subject_count", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_galleries"),
        sa.UniqueConstraint("name", name="uq_galleries_name"),
    )
    op.create_table(
        "replies",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("body", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_replies"),
    )
    op.create_index("ix_replies_created_at", "replies", ["created_at"])
    op.create_table(
        "unpurged_erasures",
        sa.Column("id", sa.String(32), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_unpurged_erasures"),
    )
    op.create_table(
        "audit_mentions",
        sa.Column("audit_id", sa.String(32), nullable=False),
        sa.Column("subject_id", sa.String(32), nullable=False),
        sa.ForeignKeyConstraint(
            ["audit_id"], ["audit_log.id"], name="fk_audit_mentions_audit_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("audit_id", "subject_id", name="pk_audit_mentions"),
    )
    op.create_index(
        "ix_audit_mentions_subject_id_audit_id", "audit_mentions", ["subject_id", "audit_id"]
    )
    op.create_table(
        "subjects",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("legal_basis", sa.Text()),
        sa.Column("expires_at", sa.DateTime()),
        sa.Column("sample_count", sa.Integer(), nullable=False),
        sa.Column("thumbnail_sample_id", sa.String(32)),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name="fk_subjects_gallery_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_subjects"),
        sa.UniqueConstraint("gallery_id", "external_id", name="uq_subjects_gallery_id_external_id"),
    )
    op.create_index("ix_subjects_expires_at", "subjects", ["expires_at"])
    op.create_index("ix_subjects_gallery_id_id", "subjects", ["gallery_id", "id"])
    op.create_index("ix_subjects_gallery_id_name_id", "subjects", ["gallery_id", "name", "id"])
    op.create_index(
        "ix_subjects_gallery_id_updated_at_id", "subjects", ["gallery_id", "updated_at", "id"]
    )
    op.create_table(
        "template_tombstones",
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("template_id", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"],
            ["galleries.id"],
            name="fk_template_tombstones_gallery_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("gallery_id", "revision", name="pk_template_tombstones"),
    )
    op.create_index("ix_template_tombstones_created_at", "template_tombstones", ["created_at"])
    op.create_table(
        "samples",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("subject_id", sa.String(32)),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("quality", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("points", sa.JSON(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name="fk_samples_gallery_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name="fk_samples_subject_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_samples"),
    )
    op.create_index(
        "ix_samples_gallery_id_subject_id_id", "samples", ["gallery_id", "subject_id", "id"]
    )
    op.create_index(
        "ix_samples_subject_id_gallery_id_id", "samples", ["subject_id", "gallery_id", "id"]
    )
    op.create_table(
        "templates",
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("subject_id", sa.String(32), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name="fk_templates_gallery_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name="fk_templates_subject_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("gallery_id", "id", name="pk_templates"),
    )
    op.create_index("ix_templates_subject_id", "templates", ["subject_id"])
    op.create_table(
        "sample_features",
        sa.Column("sample_id", sa.String(32), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name="fk_sample_features_sample_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("sample_id", "model", name="pk_sample_features"),
    )
    op.create_table(
        "sightings",
        sa.Column("id", sa.String(32), nullable=False),
        sa.Column("gallery_id", sa.String(32), nullable=False),
        sa.Column("subject_id", sa.String(32), nullable=False),
        sa.Column("identification_id", sa.String(32), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("source", sa.Text()),
        sa.Column("reference", sa.Text()),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("quality", sa.Double(), nullable=False),
        sa.Column("review", sa.Text(), nullable=False),
        sa.Column("reviews", sa.JSON(), nullable=False),
        sa.Column("sample_id", sa.String(32)),
        sa.ForeignKeyConstraint(
            ["gallery_id"], ["galleries.id"], name="fk_sightings_gallery_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["sample_id"], ["samples.id"], name="fk_sightings_sample_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(
            ["subject_id"], ["subjects.id"], name="fk_sightings_subject_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_sightings"),
    )
    op.create_index("ix_sightings_gallery_id_created_at", "sightings", ["gallery_id", "created_at"])
    op.create_index(
        "ix_sightings_gallery_id_review_seen_at_id",
        "sightings",
        ["gallery_id", "review", "seen_at", "id"],
    )
    op.create_index(
        "ix_sightings_gallery_id_seen_at_id", "sightings", ["gallery_id", "seen_at", "id"]
    )
    op.create_index(
        "ix_sightings_gallery_id_source_seen_at_id",
        "sightings",
        ["gallery_id", "source", "seen_at", "id"],
    )
    op.create_index("ix_sightings_sample_id", "sightings", ["sample_id"])
    op.create_index(
        "ix_sightings_subject_id_gallery_id_seen_at_id",
        "sightings",
        ["subject_id", "gallery_id", "seen_at", "id"],
    )
    op.create_table(
        "sighting_crops",
        sa.Column("sighting_id", sa.String(32), nullable=False),
        sa.Column("expires_at", sa.DateTime()),
        sa.Column("points", sa.JSON(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["sighting_id"],
            ["sightings.id"],
            name="fk_sighting_crops_sighting_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("sighting_id", name="pk_sighting_crops"),
    )
    op.create_index("ix_sighting_crops_expires_at", "sighting_crops", ["expires_at"])
