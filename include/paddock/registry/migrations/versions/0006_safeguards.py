"""Uptime, the store's id, who opened a battle, events that change no status, and more of a submission."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("submissions", sa.Column("precision", sa.Text))
    op.add_column("submissions", sa.Column("down", sa.JSON))
    op.add_column("submissions", sa.Column("kept", sa.JSON))
    op.add_column("events", sa.Column("is_change", sa.Boolean, nullable=False, server_default=sa.true()))
    op.add_column("battles", sa.Column("opened_by", sa.Text))
    op.create_table(
        "uptimes", sa.Column("since", _TIME, primary_key=True), sa.Column("until", _TIME, nullable=False)
    )
    op.create_table("store", sa.Column("id", sa.Text, primary_key=True))
