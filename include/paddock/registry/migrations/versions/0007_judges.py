"""Replies apart from verdicts, a judge for each rating, ranking groups' own settings, and tags and notes."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from paddock.registry.searching import searchable

revision = "0007"
down_revision = "0006"

_TIME = sa.DateTime(timezone=True)
_BATCH = 2000
_BATTLES = sa.table(
    "battles",
    *map(
        sa.column, ("id", "ranking_group", "pool", "left", "right", "winner", "voter", "created_at", "chat")
    ),
    *map(sa.column, ("left_reply", "right_reply", "left_reply_id", "right_reply_id")),
    sa.column("conversation", sa.JSON(none_as_null=True)),
)


def upgrade() -> None:
    op.create_table(
        "ranking_groups", _text("name", primary_key=True), sa.Column("own", sa.JSON, nullable=False)
    )
    op.create_table(
        "round",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        _text("run_id"),
        sa.Column("progress", sa.JSON, nullable=False),
    )
    _add_tags()
    _store_replies_apart()
    _name_judges()


def _text(name: str, *constraints: Any, **options: Any) -> sa.Column[str]:
    return sa.Column(name, sa.Text, *constraints, nullable=False, **options)


def _add_tags() -> None:
    op.add_column("submissions", sa.Column("tags", sa.JSON))
    op.add_column("submissions", sa.Column("notes", sa.Text))
    op.add_column("submissions", _text("searchable", server_default=""))
    texts: list[sa.ColumnClause[str]] = [*map(sa.column, ("id", "model_name", "model_repo", "developer_uid"))]
    table, connection = sa.table("submissions", *texts, sa.column("searchable")), op.get_bind()
    for row in connection.execute(sa.select(*texts)).all():
        connection.execute(table.update().where(table.c.id == row.id).values(searchable=searchable(row, {})))


def _store_replies_apart() -> None:
    """Give each battle its chat's key, and move the texts of Paddock's own judged battles out of it."""
    chats = op.create_table(
        "chats", _text("key", primary_key=True), sa.Column("conversation", sa.JSON, nullable=False)
    )
    replies = op.create_table(
        "replies",
        sa.Column("id", sa.Integer, primary_key=True),
        _text("model"),
        _text("chat", sa.ForeignKey("chats.key", name="fk_replies_chat")),
        sa.Column("sample", sa.Integer, nullable=False),
        _text("text"),
        sa.UniqueConstraint("model", "chat", "sample", name="uq_replies_model"),
    )
    for name, kind in {"chat": sa.Text, "reason": sa.Text}.items():
        op.add_column("battles", sa.Column(name, kind))
    for side in ("left", "right"):
        op.add_column("battles", sa.Column(f"{side}_reply_id", sa.Integer))
        op.add_column("battles", sa.Column(f"{side}_score", sa.Double))

    connection, stored_chats = op.get_bind(), set()
    # These are built once, since building a statement costs more than running it.
    find = sa.select(replies).filter_by(model=sa.bindparam("model"), chat=sa.bindparam("chat"))
    insert = replies.insert().returning(replies.c.id)

    def reply_id(model: str, chat: str, text: str) -> int:
        earlier = connection.execute(find, {"model": model, "chat": chat}).all()
        if same := [reply.id for reply in earlier if reply.text == text]:
            return int(same[0])
        new = {"model": model, "chat": chat, "sample": len(earlier), "text": text}
        return int(connection.execute(insert, new).scalar_one())

    update = _BATTLES.update().where(_BATTLES.c.id == sa.bindparam("battle"))
    for batch in _battles_with_chats():
        keyed, moved = [], []
        for battle in batch:
            key = hashlib.sha256(json.dumps(battle.conversation, sort_keys=True).encode()).hexdigest()[:24]
            keyed.append({"battle": battle.id, "chat": key})
            is_own = battle.pool == "judged" and "-" not in battle.id  # An imported battle's id has a dash.
            if not is_own or None in (battle.left_reply, battle.right_reply):
                continue
            if key not in stored_chats:
                connection.execute(chats.insert().values(key=key, conversation=battle.conversation))
                stored_chats.add(key)
            moved.append(
                {
                    "battle": battle.id,
                    "left_reply_id": reply_id(battle.left, key, battle.left_reply),
                    "right_reply_id": reply_id(battle.right, key, battle.right_reply),
                    **dict.fromkeys(("conversation", "left_reply", "right_reply")),
                }
            )
        for changes in filter(None, (keyed, moved)):
            connection.execute(update, changes)


def _battles_with_chats() -> Iterator[Sequence[sa.Row[Any]]]:
    query = sa.select(_BATTLES).where(_BATTLES.c.conversation.is_not(None)).order_by(_BATTLES.c.id)
    last = ""
    while batch := op.get_bind().execute(query.where(_BATTLES.c.id > last).limit(_BATCH)).all():
        yield batch
        last = batch[-1].id


def _name_judges() -> None:
    """List the judges that have given verdicts here, and file each rating under its group's latest."""
    op.drop_index("ix_battles_ranking_group", "battles")
    op.create_index("ix_battles_ranking_group", "battles", ["ranking_group", "pool", "winner", "voter"])
    judges = op.create_table(
        "judges",
        _text("spec", primary_key=True),
        _text("name", primary_key=True),
        sa.Column("record", sa.JSON),
        sa.Column("seen_at", _TIME, nullable=False),
    )
    battle = _BATTLES.c
    judged = (battle.pool == "judged", battle.voter.is_not(None))
    former = sa.select(sa.literal(""), battle.voter, sa.func.max(battle.created_at))
    former = former.where(*judged, battle.id.not_like("%-%")).group_by(battle.voter)
    op.execute(judges.insert().from_select(["spec", "name", "seen_at"], former))

    op.add_column("ratings", sa.Column("chats", sa.Integer))
    op.add_column("ratings", _text("judge", server_default=""))
    op.add_column("rating_points", _text("judge", server_default=""))
    with op.batch_alter_table("rating_points") as points:
        points.drop_constraint("pk_rating_points")
        points.create_primary_key("pk_rating_points", ["name", "ranking_group", "pool", "judge", "battles"])

    connection = op.get_bind()
    for group in connection.scalars(sa.select(battle.ranking_group).where(*judged).distinct()).all():
        latest = sa.select(battle.voter).where(*judged, battle.ranking_group == group)
        judge = connection.scalar(latest.order_by(battle.created_at.desc()).limit(1))
        for name in ("ratings", "rating_points"):
            table = sa.table(name, *map(sa.column, ("ranking_group", "pool", "judge")))
            connection.execute(
                table.update().filter_by(ranking_group=group, pool="judged").values(judge=judge)
            )
