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
    op.add_column("submissions", sa.Column("refused", sa.JSON))
    _list_by_repo()


def _list_by_repo() -> None:
    op.add_column("submissions", sa.Column("model_repo", sa.Text))
    # In Python, since PostgreSQL will read no part of a JSON document that holds a NUL.
    table = sa.table(
        "submissions", sa.column("id"), sa.column("submission", sa.JSON), sa.column("model_repo")
    )
    connection = op.get_bind()
    for key, submission in connection.execute(sa.select(table.c.id, table.c.submission)).all():
        repo = (submission or {}).get("model_repo")
        connection.execute(table.update().where(table.c.id == key).values(model_repo=repo))

    listed = ["ranking_group", "status", "id", "developer_uid", "created_at", "model_name", "pinned"]
    listed += ["ineligible_reason", "family_friendly_score", "latency", "gpus", "model_repo"]
    op.drop_index("ix_submissions_listing", "submissions")
    op.create_index("ix_submissions_listing", "submissions", listed)
