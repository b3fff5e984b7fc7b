"""App keys, idempotency keys, the webhook's place, past ratings, and what lists are sorted by."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_TIME = sa.DateTime(timezone=True)
_DOCUMENTS = ("submission", "inspection", "score", "profile")
_COPIED = ("ranking_group", "model_name", "family_friendly_score", "latency", "gpus")


def upgrade() -> None:
    _widen_submissions()
    op.create_index("ix_battles_left", "battles", ["left", "pool", "winner", "right"])
    op.create_index("ix_battles_right", "battles", ["right", "pool", "winner"])
    said = sa.text("(conversation IS NOT NULL OR left_reply IS NOT NULL OR right_reply IS NOT NULL)")
    op.create_index(
        "ix_battles_pool", "battles", ["pool", "created_at"], sqlite_where=said, postgresql_where=said
    )
    op.create_table(
        "rating_points",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("name", "ranking_group")),
        sa.Column("pool", sa.String(16), primary_key=True),
        sa.Column("battles", sa.Integer, primary_key=True),
        sa.Column("time", _TIME, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("rating", "low", "high")),
    )
    columns = "name, ranking_group, pool, battles, time, rating, low, high"
    op.execute(f"INSERT INTO rating_points ({columns}) SELECT {columns} FROM ratings")
    op.create_table(
        "app_keys",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("hint", "created_by")),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("revoked_at", _TIME),
    )
    op.create_table(
        "announcer",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("last_event", "tries")),
        sa.Column("not_before", _TIME, nullable=False),
    )


def _widen_submissions() -> None:
    for column in (
        sa.Column("idempotency_key", sa.Text),
        sa.Column("ranking_group", sa.Text, nullable=False, server_default="single"),
        sa.Column("model_name", sa.Text),
        sa.Column("family_friendly_score", sa.Double),
        sa.Column("latency", sa.Double),
        sa.Column("gpus", sa.Integer),
    ):
        op.add_column("submissions", column)

    # In Python, since PostgreSQL will read no part of a JSON document that holds a NUL.
    documents = [sa.column(name, sa.JSON) for name in _DOCUMENTS]
    table = sa.table("submissions", sa.column("id"), *documents, *map(sa.column, _COPIED))
    connection = op.get_bind()
    for key, *found in connection.execute(sa.select(table.c.id, *documents)).all():
        copied = _copied(*(document or {} for document in found))
        connection.execute(table.update().where(table.c.id == key).values(copied))

    op.create_index(
        "ix_submissions_developer_uid", "submissions", ["developer_uid", "idempotency_key"], unique=True
    )
    listed = ["ranking_group", "status", "id", "developer_uid", "created_at", "model_name", "pinned"]
    listed += ["ineligible_reason", "family_friendly_score", "latency", "gpus"]
    op.create_index("ix_submissions_listing", "submissions", listed)


def _copied(submission: Any, inspection: Any, score: Any, profile: Any) -> dict[str, Any]:
    sized = (inspection.get("sizing") or {}).get("gpus")
    return {
        "ranking_group": submission.get("ranking_group", "single"),
        "model_name": submission.get("model_name"),
        "family_friendly_score": score.get("family_friendly_score"),
        "latency": (profile.get("latencies") or [{}])[0].get("latency_mean"),
        "gpus": sum((profile.get("gpu_counts") or {}).values()) or sized,
    }
