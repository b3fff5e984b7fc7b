"""Submissions, with their events, stages, logs, artifacts and service slots."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_TIME = sa.DateTime(timezone=True)
_STATE = sa.String(16)


def _submission_id(*, primary_key: bool = False) -> sa.Column[str]:
    reference = sa.ForeignKey("submissions.id")
    return sa.Column(
        "submission_id", sa.Text, reference, nullable=False, primary_key=primary_key, index=not primary_key
    )


def upgrade() -> None:
    op.create_table(
        "artifacts",
        sa.Column("prefix", sa.Text, primary_key=True),
        sa.Column("address", sa.Text, unique=True),
        sa.Column("state", _STATE, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("quantized", sa.JSON),
        sa.Column("created_at", _TIME, nullable=False),
    )
    op.create_table(
        "submissions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("family", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("service_name", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False, unique=True),
        sa.Column("developer_uid", sa.Text, nullable=False),
        sa.Column("status", _STATE, nullable=False, index=True),
        sa.Column("created_at", _TIME, nullable=False, index=True),
        sa.Column("submission", sa.JSON),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("inspection", sa.JSON),
        sa.Column(
            "artifact_prefix", sa.Text, sa.ForeignKey("artifacts.prefix", ondelete="SET NULL"), index=True
        ),
        sa.Column("service_url", sa.Text),
        sa.Column("failure", sa.JSON),
        sa.UniqueConstraint("family", "version"),
    )
    op.create_table(
        "events",
        sa.Column("id", sa.Integer, primary_key=True),
        _submission_id(),
        sa.Column("time", _TIME, nullable=False),
        sa.Column("status", _STATE, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
    )
    op.create_table(
        "stages",
        _submission_id(primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("state", _STATE, nullable=False),
        sa.Column("started_at", _TIME, nullable=False),
        sa.Column("seconds", sa.Double),
        sa.Column("work_seconds", sa.Double),
        sa.Column("progress", sa.JSON),
        sa.Column("metrics", sa.JSON),
        sa.Column("failure", sa.JSON),
    )
    op.create_table("slots", _submission_id(primary_key=True), sa.Column("granted_at", _TIME))
    op.create_table(
        "log_lines",
        sa.Column("id", sa.Integer, primary_key=True),
        _submission_id(),
        sa.Column("time", _TIME, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
