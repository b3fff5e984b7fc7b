"""Submissions get a score, a profile and their eligibility; jobs say which run is measuring them."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("score", sa.JSON))
    op.add_column("submissions", sa.Column("profile", sa.JSON))
    op.add_column("submissions", sa.Column("ineligible_reason", sa.Text))
    op.create_table(
        "jobs",
        sa.Column("submission_id", sa.Text, sa.ForeignKey("submissions.id"), primary_key=True),
        sa.Column("kind", sa.String(16), primary_key=True),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("wants_turn", sa.Boolean, nullable=False),
        sa.Column("has_turn", sa.Boolean, nullable=False),
    )
