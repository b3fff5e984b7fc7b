"""Steps of the DAGs that work on a submission after its own run, which their conf names."""

from collections.abc import Callable
from typing import ClassVar

from paddock.airflow_client import JOB_DAGS
from paddock.errors import Diagnosis, stopped
from paddock.pipeline.removing import Removal
from paddock.pipeline.step import Conclusion, Run, Skip, Step, named_in
from paddock.pipeline.stopping import close_stages
from paddock.registry import jobs, timeline
from paddock.registry.status import Job, Status
from paddock.registry.tables import JobRow, Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import Outcome


class JobStep(Step):
    """It works only while its run holds the job, which the run's first step takes."""

    job: ClassVar[Job]
    is_first: ClassVar[bool] = False

    @classmethod
    def subject_of(cls, settings: Settings, run: Run) -> str:
        return named_in(settings, run)

    def objection(self, row: SubmissionRow) -> str | None:
        if objection := super().objection(row):
            return objection
        if (job := jobs.find(row, self.job)) is None:
            return f"The {self.job} job of {row.id} is over"
        return f"The run {job.run_id} is doing it already" if self.run.id not in ("", job.run_id) else None

    def begin(self) -> None:
        # A job that was taken away since the run was given it stays so.
        if self.is_first and not (self.has_waited or self.run.conf.get("accepted")):
            self._take_job()
        super().begin()

    def _take_job(self) -> None:
        held = jobs.find(self.row, self.job)
        # Airflow is asked outside the transaction.
        dead = held.run_id if held and not self.run.is_going(JOB_DAGS[self.job], held.run_id) else None
        with self.changing() as (session, row):
            held = jobs.find(row, self.job)
            if row.status in self.runs_while and (held is None or held.run_id == dead):
                jobs.drop(session, row, self.job)
                row.jobs.append(JobRow(kind=self.job, run_id=self.run.id))


class JobEnd(JobStep, Removal):
    """Runs last, however the run went: cleans up, gives the job back, and fails if a step before it did."""

    runs_while = tuple(Status)
    _failure: Diagnosis | None = None

    def begin(self) -> None:
        with self.changing() as (_, row):
            if objection := self.objection(row):
                raise Skip(f"{objection}, so there is nothing to clean up.")
            close_stages(row, self.stops, stopped(self.job))
            timeline.begin(row, self.name)

    def went_wrong(self) -> bool:
        return self.first_failure() is not None

    def first_failure(self) -> Diagnosis | None:
        row = self.row
        job = jobs.find(row, self.job)
        own = [
            stage
            for stage in row.stages
            if job and stage.name in self.stops and stage.started_at >= job.created_at
        ]
        return next((Diagnosis.model_validate(stage.failure) for stage in own if stage.failure), None)

    def conclude(self, result: Json | None) -> Conclusion:
        self._failure = self.first_failure()
        conclusion = super().conclude(result)
        with self.changing() as (session, row):
            if self.objection(row) is None:
                jobs.drop(session, row, self.job)
        return conclusion

    def complete(self, get_outcome: Callable[[], Outcome | None], *, last_try: bool = True) -> Conclusion:
        conclusion = super().complete(get_outcome, last_try=last_try)
        if self._failure and not conclusion.failure:  # Nothing else would fail the run.
            conclusion.failure = self._failure.model_copy(update={"transient": False})
        return conclusion
