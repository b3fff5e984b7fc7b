"""Battles, judges and retirements in a site's registry."""

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import JudgeRecord, Verdict
from paddock.contracts.status import Pool
from paddock.pipeline.core.dag_run import DagRun
from paddock.pipeline.deactivate_models.steps import Decide
from paddock.registry import battles, judges
from paddock.registry.ratings import rate_all

JUDGE = "team/judge@1"


def fight(
    site, left, right, winners, *, pool=Pool.JUDGED, chat="Chat {}", said="{} says", reason="It is apt."
):
    """Hold a battle for each winner, on chats that are numbered from 0, and rate them. Returns their ids."""
    ids = []
    with site.registry.transaction() as session:
        for number, winner in enumerate(winners):
            conversation = Conversation().then("You", chat.replace("{}", str(number)))
            battle = battles.add(session, "single", pool, (left, right), conversation.model_dump())
            battles.answer(session, battle, said.replace("{}", left), said.replace("{}", right))
            if pool == Pool.JUDGED:
                battles.give_verdict(battle, Verdict(winner=winner, scores=(0.25, 0.5), reason=reason), JUDGE)
            else:
                battles.decide(battle, winner, "vic")
            ids.append(battle.id)
    rate_all(site.registry, site.settings)
    return ids


def measure_the_judge(site, *, trusted=True, summary="It agrees with 75% of votes."):
    figures = {"votes": 200, "agreement": 0.75, "interval": (0.68, 0.81), "longer_agreement": 0.66}
    record = JudgeRecord(
        judge=JUDGE, source="file", probes={"echo": 0.97}, trusted=trusted, summary=summary, **figures
    )
    with site.registry.transaction() as session:
        judges.note(session, site.settings.installations_judge, JUDGE, record)


def retire_the_worse(site):
    """Have the real rule retire one of two models, and return the ids of the better and the worse."""
    site.settings.keep, site.settings.min_battles = 1, 10
    better, worse = (site.add(fields={"model_name": name}) for name in ("Wren", "Parrot"))
    measure_the_judge(site)
    fight(site, better, worse, ["left"] * 30 + ["right"], reason="The right reply only repeats the question.")
    Decide.of_run(site.settings, DagRun("run", "airflow", {}, is_scheduled=True)).conclude(None)
    return better, worse
