"""Battles, ratings and aliases; submissions can be pinned, and say when they were used and why retired."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("submissions", sa.Column("pinned", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("submissions", sa.Column("used_at", _TIME))
    op.add_column("submissions", sa.Column("resting_until", _TIME))
    op.add_column("submissions", sa.Column("retirement", sa.JSON))
    # Their use was not recorded until now, so none is to be retired or torn down for the time before.
    op.execute("UPDATE submissions SET used_at = CURRENT_TIMESTAMP")
    op.create_table(
        "battles",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("ranking_group", sa.Text, nullable=False),
        sa.Column("pool", sa.String(16), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("left", "right")),
        sa.Column("conversation", sa.JSON),
        *(sa.Column(name, sa.Text) for name in ("left_reply", "right_reply", "winner", "voter")),
        *(sa.Column(name, sa.Double) for name in ("left_length", "right_length")),
        sa.Column("decided_at", _TIME),
        sa.Index("ix_battles_ranking_group", "ranking_group", "pool", "winner"),
    )
    op.create_table(
        "ratings",
        sa.Column("ranking_group", sa.Text, primary_key=True),
        sa.Column("pool", sa.String(16), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True, index=True),
        sa.Column("decides", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("rating", "low", "high")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("battles", "wins", "ties")),
        sa.Column("flags", sa.JSON, nullable=False),
        sa.Column("time", _TIME, nullable=False),
    )
    op.create_table(
        "aliases",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("submission_id", sa.Text, sa.ForeignKey("submissions.id"), nullable=False, index=True),
        sa.Column("earlier", sa.JSON, nullable=False),
        sa.Column("url", sa.Text),
    )
