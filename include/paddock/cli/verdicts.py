"""`battles list` and `battles show`: why a model won or lost."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId, emit
from paddock.cli.reach import reach
from paddock.contracts.status import Pool
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.contracts.api import Battle, BattleList


def list_(
    submission_id: SubmissionId,
    rival: Annotated[str | None, typer.Option(metavar="ID", help="Only those against this model.")] = None,
    pool: Annotated[Pool | None, typer.Option(help="This pool, not the deciding one.")] = None,
    judge: Annotated[
        str | None, typer.Option(help="This judge, not the one that its rating rests on.")
    ] = None,
    offset: Annotated[int, typer.Option(min=0, max=10**9, help="How many to skip.")] = 0,
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List a model's battles, losses first."""
    found = reach().battles_of(submission_id, rival=rival, pool=pool, judge=judge, offset=offset, limit=limit)
    emit(as_json, found, _listed(found, offset))


def show(battle_id: Annotated[str, typer.Argument(metavar="BATTLE")], as_json: AsJson = False) -> None:
    """Show a battle whole: its chat, both replies, the verdict and the reason."""
    battle = reach().battle(battle_id)
    emit(as_json, battle, _whole(battle))


def _listed(found: "BattleList", offset: int) -> str:
    name = found.submission_id
    if not found.total:
        return f"{name} has no such battles in the {found.pool} pool."
    by = (
        "people's votes"
        if found.pool == Pool.PEOPLE
        else f"the verdicts of {found.judge or 'an unnamed judge'}"
    )
    lines = [f"{name} lost {found.lost:,}, tied {found.tied:,} and won {found.won:,}, by {by}.", ""]
    for battle in found.battles:
        lines.append(f"{battle.battle_id}  {battle.outcome_for(name):<4}  against {battle.rival_of(name)}")
        lines += [f"    {textwrap.shorten(battle.reason, 200)}"] if battle.reason else []
    seen = offset + len(found.battles)
    more = f" Add --offset {seen} for the next." if seen < found.total else ""
    return "\n".join([*lines, "", f"Read one with `paddock battles show BATTLE`.{more}"])


def _whole(battle: "Battle") -> str:
    parts = [f"Battle {battle.battle_id} in {battle.ranking_group}, {battle.time.astimezone():%F %T}"]
    if battle.withheld:
        parts.append("Its chat and replies are only for admins and PADDOCK_CHAT_READERS.")
    elif battle.conversation is None:
        parts.append("Its chat is not kept.")
    else:
        parts.append(_chat(battle.conversation))
    sides = zip(
        (battle.left, battle.right),
        (battle.left_reply, battle.right_reply),
        battle.scores or (None, None),
        strict=True,
    )
    for side, (name, reply, score) in zip(("Left", "Right"), sides, strict=True):
        heading = f"{side}: {name}" + ("" if score is None else f", scored {score:.2f}")
        parts.append(heading if reply is None else f"{heading}\n{_quoted(reply or '(an empty reply)')}")
    verdict = "a tie" if battle.winner == "tie" else f"{getattr(battle, battle.winner)} won"
    parts.append(f"Verdict{f' of {battle.voter}' if battle.voter else ''}: {verdict}. {battle.reason or ''}")
    return "\n\n".join(parts)


def _chat(document: dict[str, object]) -> str:
    from paddock.chats.shapes import conversation_of

    as_stored = document.get("as_imported", document)
    try:
        chat = conversation_of(as_stored)
    except Refusal:  # Another tool's chat may have any shape.
        return f"Chat:\n{_quoted(str(as_stored))}"
    turns = [f"{turn.sender}: {turn.message}" for turn in chat.chat_history]
    return "Chat:\n" + _quoted("\n".join(filter(None, [chat.memory, chat.prompt, *turns])))


def _quoted(text: str) -> str:
    return textwrap.indent(text, "    ")
