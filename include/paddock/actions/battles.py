"""Read battles with their verdicts, and start a round of judged ones."""

from contextlib import suppress

from paddock.actions.actor import Actor
from paddock.actions.callers import Forbidden, Role
from paddock.actions.runs import start
from paddock.contracts.api import Battle, BattleList, RunReport
from paddock.contracts.dags import BATTLES_DAG
from paddock.contracts.groups import MAX_BATTLES_PER_ROUND
from paddock.contracts.judges import Case
from paddock.contracts.status import Pool
from paddock.errors import Conflict, NotFound, Refusal
from paddock.registry import battles, judges, submissions, whole_battles

MAX_PEOPLES_CASES = 1000
_COUNT_WITH_NO_SCHEDULE = 10


def battles_of(
    me: Actor,
    id_or_name: str,
    *,
    rival: str | None = None,
    pool: Pool | None = None,
    judge: str | None = None,
    offset: int = 0,
    limit: int = 50,
) -> BattleList:
    """Return a model's battles, losses first. By default they are those that its rank rests on."""
    row, pool = me.find(id_or_name), pool or Pool(me.settings.deciding_pool)
    if rival:
        with suppress(NotFound):  # An import may have brought a rival from elsewhere.
            rival = me.find(rival).id
    with me.registry.reading() as session:
        if judge is None or pool == Pool.PEOPLE:
            judge = judges.last_rated(session, row.ranking_group, pool)
        outcomes = whole_battles.outcomes(session, row.id, pool, judge, rival)
        page = whole_battles.page_of(
            session, row.id, pool, offset, limit, judge=judge, rival=rival, losses_first=True
        )
    return BattleList(
        submission_id=row.id,
        pool=pool,
        judge=judge,
        won=outcomes["won"],
        tied=outcomes["tied"],
        lost=outcomes["lost"],
        battles=[_shown(me, each) for each in page],
    )


def battle(me: Actor, battle_id: str) -> Battle:
    me.caller.require(Role.VIEWER)
    with me.registry.reading() as session:
        if (found := whole_battles.find(session, battle_id)) is None:
            raise NotFound(f"There is no battle {battle_id[:80]} with a verdict.")
    return _shown(me, found)


def people_cases(me: Actor) -> list[Case]:
    """Return people's latest votes, with their chats, as cases for a judge."""
    from paddock.chats.shapes import conversation_of

    if not me.may_read_chats:
        raise Forbidden("Only the users in PADDOCK_ADMINS or PADDOCK_CHAT_READERS can read people's chats.")
    with me.registry.reading() as session:
        voted = whole_battles.peoples_latest(session, MAX_PEOPLES_CASES)
    cases = []
    for each in voted:
        with suppress(Refusal):  # Another tool's chat may be in no shape that a judge can be shown.
            chat = conversation_of(each.conversation)
            cases.append(
                Case(
                    conversation=chat,
                    left_reply=each.left_reply,
                    right_reply=each.right_reply,
                    winner=each.winner,
                )
            )
    return cases


def start_battles(me: Actor, group: str | None = None, *, count: int | None = None) -> RunReport:
    """Start a round now, in one group or in every group, whether or not the models have had their quota."""
    from paddock.registry.ratings import pairable  # It brings scipy, which other commands do without.

    me.caller.require(Role.ADMIN)
    if count is not None and not 1 <= count <= MAX_BATTLES_PER_ROUND:
        raise Refusal(f"count: must be from 1 to {MAX_BATTLES_PER_ROUND:,}.")
    with me.registry.reading() as session:
        fields = {name: len(pairable(rows)) for name, rows in submissions.deployed_by_group(session).items()}
    if (most := fields.get(group, 0) if group else max(fields.values(), default=0)) < 2:
        where = f"the group {group[:128]} has {most}" if group else "no group has them"
        raise Conflict(f"A battle needs two eligible models that answer, and {where}.")
    return start(
        me, BATTLES_DAG, group=group, count=count or me.settings.battles_per_run or _COUNT_WITH_NO_SCHEDULE
    )


def rejudge(me: Actor, group: str) -> RunReport:
    """Have the group's judge read the stored replies that it has not seen. No model needs to be loaded."""
    me.caller.require(Role.ADMIN)
    with me.registry.reading() as session:
        if not (group and battles.count(session, group, Pool.JUDGED)):
            raise Conflict(f"The group {group[:128]} has no judged battles, so it has no stored replies.")
    return start(me, BATTLES_DAG, group=group, again=True)


def _shown(me: Actor, battle: whole_battles.WholeBattle) -> Battle:
    withheld = battle.is_private and not me.may_read_chats
    private = [
        "conversation",
        "left_reply",
        "right_reply",
        "reason",
        *["voter"] * (battle.pool == Pool.PEOPLE),
    ]
    scores = (battle.left_score, battle.right_score)
    return Battle.model_validate(
        {
            **battle._asdict(),
            "battle_id": battle.id,
            "time": battle.decided_at or battle.created_at,
            "scores": None if None in scores else scores,
            "withheld": withheld,
            **dict.fromkeys(private if withheld else ()),
        }
    )
