"""Pair the deployed models, have them battle, and rate them."""

from datetime import timedelta

import numpy as np
from sqlalchemy.orm import Session

from paddock.arena.pairing import choose_pairs
from paddock.chats.sets import load_chats
from paddock.contracts.battles import BattleRequest, BattleResult, Pairing
from paddock.contracts.judges import BattleJudge
from paddock.contracts.status import Job, Pool, Status
from paddock.errors import Diagnosis
from paddock.pipeline.core.installation import INSTALLATION, Installation
from paddock.pipeline.core.step import Step
from paddock.pipeline.core.subject import Conclusion, Skip
from paddock.pipeline.run_battles import rounds
from paddock.registry import battles, jobs, submissions
from paddock.registry.ratings import fit, pairable, rate_all
from paddock.registry.tables import Json, SubmissionRow
from paddock.submission.formatter import stock_formatter
from paddock.system.clock import now

VOTE_WITHIN = timedelta(days=7)
REST = timedelta(hours=1)


class Pair(Step[Installation]):
    name = "pair"
    scope = INSTALLATION

    def conclude(self, result: Json | None) -> Conclusion:
        settings, rng, pairs = self.settings, np.random.default_rng(), {}
        with self.registry.reading() as session:
            for group, rows in submissions.deployed_by_group(session).items():
                if len(live := pairable(self._undisturbed(session, rows))) < 2:
                    continue
                ratings = fit(session, settings, group, Pool.JUDGED, live)
                if min(row.battles for row in ratings.among(live).rows) < settings.battle_quota:
                    pairs[group] = choose_pairs(ratings, live, settings.keep, settings.battles_per_run, rng)
        if not any(pairs.values()):
            raise Skip("No ranking group has two eligible models that still need battles")

        chats = load_chats(settings.battle_chats, self.connections).chats
        rounds.end(self, now())  # That of a run that died, or of an earlier try.
        rounds.begin(self)
        with self.registry.transaction() as session:
            for group in pairs:
                for pair in pairs[group]:
                    chat = chats[rng.integers(len(chats))]
                    battles.add(session, group, Pool.JUDGED, pair, chat.conversation.model_dump())
        return Conclusion({"battles": {group: len(chosen) for group, chosen in pairs.items()}})

    def _undisturbed(self, session: Session, rows: list[SubmissionRow]) -> list[SubmissionRow]:
        """Leave out the models whose battles would spoil a profile. On one machine that is all."""
        profiled = jobs.wanting_turn(session, Job.PROFILE)
        if profiled and self.services.run_here:
            return []
        return [row for row in rows if row.id not in profiled]


class Battle(Step[Installation]):
    name = rounds.STEP
    scope = INSTALLATION

    @property
    def judge(self) -> BattleJudge:
        settings, formatter = self.settings, self.settings.battle_judge_formatter
        return BattleJudge(
            model=settings.battle_judge or settings.default_reward_repo,
            url=settings.battle_judge_url,
            formatter=stock_formatter(formatter) if formatter else None,
        )

    def request(self) -> BattleRequest | None:
        with self.registry.reading() as session:
            rows = {row.id: row for row in submissions.having(session, Status.DEPLOYED)}
            waiting = [
                each
                for each in battles.undecided(session, Pool.JUDGED)
                if {each.left, each.right} <= rows.keys()
            ]
        urls = {name: row.predict_url for name, row in rows.items()}
        pairings = [
            Pairing.model_validate(
                {
                    "battle_id": each.id,
                    "conversation": each.conversation,
                    "predict_urls": (urls[each.left], urls[each.right]),
                }
            )
            for each in waiting
        ]
        if not pairings:
            return None
        return BattleRequest(
            pairings=pairings,
            judge=self.judge,
            concurrency=self.settings.score_concurrency,
            timeout=self.settings.score_timeout,
            resume_uri=rounds.saved(self).uri,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        if result is None:
            return Conclusion({"battles": 0})
        fought = BattleResult.model_validate(result)
        with self.registry.transaction() as session:
            names = rounds.record(session, fought)
            for row in submissions.having(session, Status.DEPLOYED):
                if row.predict_url in fought.given_up:
                    row.resting_until = now() + REST
            warnings = self._warnings([submissions.get(session, name) for name in sorted(names)])
        self.log(*(f"Warning: {text}" for text in warnings))
        metrics = {
            "battles": len(fought.verdicts),
            "void": len(fought.problems),
            "judge": fought.judge,
            "warnings": warnings,
        }
        if fought.verdicts:
            return Conclusion(metrics)
        message = f"Every battle is void: {fought.problems[0]}."
        return Conclusion(
            metrics, Diagnosis(fault="platform", message=message, advice="Check the services and the judge.")
        )

    def _warnings(self, rows: list[SubmissionRow]) -> list[str]:
        judge = self.judge
        rewards = {row.id: (row.inspection or {}).get("reward") or {} for row in rows}
        favoured = [
            name for name, reward in rewards.items() if reward.get("name", "").lower() == judge.model.lower()
        ]
        if judge.url or not favoured:
            return []
        return [
            f"The judge, {judge.model}, also picks the best-of-N replies of {', '.join(favoured)}, "
            "so it favours a high best_of. Set PADDOCK_BATTLE_JUDGE to another model."
        ]


class EndBattles(Step[Installation]):
    """EndBattles runs last, however the run went. It closes the round, and rates every group."""

    name = "rate"
    scope = INSTALLATION

    def conclude(self, result: Json | None) -> Conclusion:
        rounds.end(self, now())
        with self.registry.transaction() as session:
            battles.drop_undecided(session, Pool.PEOPLE, now() - VOTE_WITHIN)
        return Conclusion({"battles": rate_all(self.registry, self.settings)})
