"""Slots get a purpose and a number of GPUs, submissions their GPU time, and log lines a `routine` mark."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("submissions", sa.Column("gpu_seconds", sa.Double))
    op.add_column("log_lines", sa.Column("routine", sa.Boolean, nullable=False, server_default=sa.false()))
    with op.batch_alter_table("slots") as slots:
        slots.add_column(sa.Column("purpose", sa.String(16), nullable=False, server_default="service"))
        slots.add_column(sa.Column("gpus", sa.Integer, nullable=False, server_default="0"))
        slots.drop_constraint("pk_slots")
        slots.create_primary_key("pk_slots", ["submission_id", "purpose"])
