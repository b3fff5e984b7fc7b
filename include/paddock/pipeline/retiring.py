"""`deactivate_models`: decide who goes, and name those whose service or files are then due to go."""

from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from paddock.arena.idleness import idle
from paddock.arena.retirement import Decision, Rule, decide
from paddock.pipeline.chores import Chore, Due
from paddock.pipeline.rating import contenders, fit
from paddock.pipeline.removing import REMOVAL_LASTS
from paddock.pipeline.settling import Deactivate
from paddock.pipeline.tearing_down import TEARDOWN
from paddock.pipeline.work import Conclusion
from paddock.registry import battles, capacity, jobs, submissions, timeline
from paddock.registry.status import Job, Pool, StageState, Status
from paddock.registry.tables import EventRow, Json, SubmissionRow, now
from paddock.serving.client import last_chat

ACTOR = "deactivate_models"

_AT_REST = (Status.INACTIVE, Status.FAILED)


class Decide(Chore):
    name = "decide"

    @property
    def is_dry(self) -> bool:
        return super().is_dry or self.settings.retire_dry_run

    def conclude(self, result: Json | None) -> Conclusion:
        self._note_chats()
        with self.registry.reading() as session:
            groups = submissions.deployed_by_group(session)
            decided = {group: self._decisions(session, group, rows) for group, rows in groups.items()}
        retired: dict[str, str] = {}
        for group, decisions in decided.items():
            with self.registry.transaction() as session:
                rows = submissions.deployed_by_group(session).get(group, [])
                # If the field has changed meanwhile, the next run decides on the new one.
                if [(row.id, row.pinned) for row in rows] == [(row.id, row.pinned) for row in groups[group]]:
                    retired |= self._retire(session, rows, {each.name: each for each in decisions})
        overdue = self._mark_overdue()
        prefix = "Dry run: " if self.is_dry else ""
        self.log(*(f"{prefix}{name}: {sentence}" for name, sentence in (retired | overdue).items()))
        return Conclusion({"dry_run": self.is_dry, "retired": retired, "tearing_down": overdue})

    def _note_chats(self) -> None:
        """Apps call a service directly, so only the service knows that it is in use."""
        with self.registry.reading() as session:
            quiet = [
                row
                for row in submissions.having(session, Status.DEPLOYED)
                if _unused_hours(row) > self.settings.idle_hours / 10
            ]
        for row in quiet:
            if chatted := last_chat(str(row.service_url)):
                with self.registry.transaction() as session:
                    fresh = submissions.get(session, row.id)
                    fresh.used_at = max(chatted, fresh.used_at or chatted)

    def _decisions(self, session: Session, group: str, rows: list[SubmissionRow]) -> list[Decision]:
        settings, pool, live = self.settings, Pool(self.settings.deciding_pool), contenders(rows)
        ratings = fit(session, settings, group, pool, live)
        leader = [row.name for row in ratings.among(live).rows if row.battles][:1]
        protected = {*leader, *(row.id for row in rows if row.pinned)}
        # Whoever redeploys a model wants it tried again, not retired again on the battles that it had.
        on_trial = {
            row.id
            for row in rows
            if any(event.status == Status.INACTIVE for event in row.events)
            and battles.count_since(session, row, pool, row.status_since) < settings.min_battles
        }
        rule = Rule(keep=settings.keep, min_battles=settings.min_battles, quota=settings.battle_quota)
        losers = decide(ratings, live, protected | on_trial, rule)
        left = {row.id: _unused_hours(row) for row in rows if row.id not in {loser.name for loser in losers}}
        return losers + idle(left, protected, settings.idle_hours)

    def _retire(
        self, session: Session, rows: list[SubmissionRow], decisions: dict[str, Decision]
    ) -> dict[str, str]:
        for row in rows:
            row.retirement = None  # What a dry run said may hold no longer.
            if decision := decisions.get(row.id):
                said = {"sentence": decision.sentence, "figures": decision.figures}
                row.retirement = said | {"dry_run": self.is_dry, "time": now().isoformat()}
            if decision and not self.is_dry:
                submissions.move(
                    session, row, Status.DEPLOYED, Status.INACTIVE, actor=ACTOR, reason=decision.sentence
                )
                jobs.drop(session, row, Job.REDEPLOY)
                timeline.write_log(session, row.id, self.name, [decision.sentence])
        return {name: decision.sentence for name, decision in decisions.items()}

    def _mark_overdue(self) -> dict[str, str]:
        hours = self.settings.teardown_after_hours
        lately = select(EventRow.submission_id).where(EventRow.time > now() - timedelta(hours=hours))
        query = select(SubmissionRow).where(
            SubmissionRow.status.in_(_AT_REST), SubmissionRow.id.not_in(lately)
        )
        parts = map(selectinload, (SubmissionRow.events, SubmissionRow.jobs, SubmissionRow.slots))
        with self.registry.reading() as session:
            overdue = {
                row.id: f"It has been {row.status} for over {hours:g} hours."
                for row in session.scalars(query.options(*parts).order_by(SubmissionRow.created_at))
                if _is_overdue(row, hours)
            }
        for name, reason in () if self.is_dry else list(overdue.items()):
            with self.registry.transaction() as session:  # One each, so that other writers get their turns.
                if _is_overdue(row := submissions.get(session, name), hours):
                    submissions.move(
                        session, row, row.status, Status.TEARING_DOWN, actor=ACTOR, reason=reason
                    )
                else:
                    del overdue[name]
        return overdue


class Unstopped(Due):
    name = "unstopped"

    def find(self) -> list[str]:
        query = select(SubmissionRow).where(
            SubmissionRow.status == Status.INACTIVE, SubmissionRow.slots.any()
        )
        with self.registry.reading() as session:
            return [
                row.id
                for row in session.scalars(query.order_by(SubmissionRow.created_at))
                if capacity.holds(session, row.id)
                and not jobs.find(row, Job.REDEPLOY)
                and _may_try(row, Deactivate.name)
            ]


class Overdue(Due):
    name = "overdue"

    def find(self) -> list[str]:
        with self.registry.reading() as session:
            return [
                row.id for row in submissions.having(session, Status.TEARING_DOWN) if _may_try(row, *TEARDOWN)
            ]


def _may_try(row: SubmissionRow, *steps: str) -> bool:
    """Not while it is being done, nor after a failure that only a person can mend, such as a 403."""
    own = [stage for stage in row.stages if stage.name in steps and stage.started_at >= row.status_since]
    is_going = any(not stage.state.is_over and now() - stage.started_at < REMOVAL_LASTS for stage in own)
    is_blocked = any(
        stage.state == StageState.FAILED and not (stage.failure or {}).get("transient") for stage in own
    )
    return not (is_going or is_blocked)


def _is_overdue(row: SubmissionRow, hours: float) -> bool:
    """One whose service has yet to be stopped is left to the next run."""
    is_kept = row.pinned or row.slots or jobs.find(row, Job.REDEPLOY)
    return row.status in _AT_REST and not is_kept and _unused_hours(row) >= hours


def _unused_hours(row: SubmissionRow) -> float:
    since: datetime = max(row.status_since, row.used_at or row.status_since)
    return (now() - since).total_seconds() / 3600
