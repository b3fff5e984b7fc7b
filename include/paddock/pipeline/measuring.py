"""`score_family_friendly` and `profile_model`: what is measured of a deployed model."""

from datetime import timedelta

from paddock.eligibility import ineligible_reason
from paddock.pipeline.jobs import JobEnd, JobStep
from paddock.pipeline.launching import Deploy, ServiceStep, WaitReady
from paddock.pipeline.room import room_for
from paddock.pipeline.step import Conclusion
from paddock.registry import battles, capacity, jobs
from paddock.registry.status import Job, Pool, Purpose, Status
from paddock.registry.tables import Json, now
from paddock.scoring.request import score_request
from paddock.serving.spec import predict_url
from paddock.stages.contracts import DeployRequest, ProfileRequest, ProfileResult, ScoreRequest, ScoreResult
from paddock.store import Store

_BATTLES_LAST = timedelta(hours=1)  # At most: older ones were left by a run that died.
_XCOM = {"family_friendly_score", "family_friendly_standard_error", "samples"}


class _Measuring(JobStep, ServiceStep):
    runs_while = (Status.DEPLOYED,)
    is_long = True

    def acquire(self) -> str | None:
        """A score's requests would spoil a profile of the same service or, on one machine, of any."""
        if self.purpose == Purpose.SERVICE:
            with self.while_wanted() as (session, row):
                ahead = jobs.take_turn(session, row, self.job, shared=not self.settings.on_cluster)
            if ahead:
                return f"its turn, after the {ahead.kind} of {ahead.submission_id}"
        return super().acquire()

    @property
    def predict_url(self) -> str:
        self.require_ready()
        return predict_url(str(self._state.url), self.service_name)


class Score(_Measuring):
    name = "score"
    job = Job.SCORE
    is_first = reads_the_hub = asks_a_judge = True

    @property
    def checkpoint(self) -> Store:
        return self.documents_of("score-checkpoint")

    def request(self) -> ScoreRequest:
        return score_request(self.settings, self.predict_url, self.checkpoint.uri)

    def conclude(self, result: Json | None) -> Conclusion:
        score = ScoreResult.model_validate(result)
        if not score.failure:  # A score that could not be measured leaves the one before it.
            with self.while_wanted() as (_, row):
                figures = score.figures.model_dump(mode="json")
                row.score = figures | score.model_dump(include={"worst"}) | {"time": now().isoformat()}
                row.ineligible_reason = ineligible_reason(self.settings, row)
        self.checkpoint.clear()  # It ran to its end, so the next run starts afresh.
        return Conclusion(score.figures.model_dump(include=_XCOM), score.failure)


class EndScore(JobEnd):
    name = "end_score"
    job = Job.SCORE
    stops = (Score.name,)


class _Profiling(JobStep):
    job = Job.PROFILE
    runs_while = (Status.DEPLOYED,)

    @property
    def has_profiler(self) -> bool:
        with self.registry.reading() as session:
            return capacity.holds(session, self.submission_id, Purpose.PROFILER)


class DeployProfiler(_Profiling, Deploy):
    name = "deploy_profiler"
    is_first = True

    @property
    def purpose(self) -> Purpose:
        return Purpose.PROFILER

    def request(self) -> DeployRequest | None:
        """A profiler never queues. On one machine it would share the service's cores, so it is left out."""
        if self.settings.on_cluster:
            room, gpus = room_for(self.settings, self.inspection, replicas=1)
            with self.while_wanted() as (session, row):
                capacity.take_spare(session, row.id, room, Purpose.PROFILER, gpus)
        if self.has_profiler:
            return super().request()
        self.log("There is no room for a second copy, so the live service will be measured")
        return None

    def conclude(self, result: Json | None) -> Conclusion:
        return Conclusion({"measures": "profiler" if result else "live"})


class _OnEither(_Profiling, ServiceStep):
    @property
    def purpose(self) -> Purpose:
        return Purpose.PROFILER if self.has_profiler else Purpose.SERVICE


class WaitProfiler(_OnEither, WaitReady):
    name = "wait_profiler"


class Profile(_OnEither, _Measuring):
    name = "profile"

    def acquire(self) -> str | None:
        if (reason := super().acquire()) or self.has_profiler:
            return reason
        with self.registry.reading() as session:  # No new ones are paired while it wants its turn.
            going = [
                each
                for each in battles.undecided(session, Pool.JUDGED)
                if now() - each.created_at < _BATTLES_LAST
            ]
        disturbed = any(
            not self.settings.on_cluster or self.subject in (each.left, each.right) for each in going
        )
        return "a round of battles to end" if disturbed else None

    def request(self) -> ProfileRequest:
        settings = self.settings
        return ProfileRequest(
            predict_url=self.predict_url,
            requests_per_client=settings.profile_requests,
            timeout=settings.profile_timeout,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        sizing = self.inspection.sizing if self.settings.serves_on_gpus else None
        metrics = ProfileResult.model_validate(result).model_dump() | {
            "gpu_counts": {sizing.gpu: sizing.gpus} if sizing else {},
            "measured": "profiler" if self.has_profiler else "live",
        }
        with self.while_wanted() as (_, row):
            row.profile = metrics | {"time": now().isoformat()}
            row.ineligible_reason = ineligible_reason(self.settings, row)
        return Conclusion(metrics)


class RemoveProfiler(JobEnd):
    name = "remove_profiler"
    job = Job.PROFILE
    stops = (DeployProfiler.name, WaitProfiler.name, Profile.name)
    removes = (Purpose.PROFILER,)


MEASURING = (*EndScore.stops, *RemoveProfiler.stops)
