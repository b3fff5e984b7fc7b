"""What a crash can leave behind, but for services. Each survey yields what is wrong, with its repair."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from paddock.airflow_client import JOB_DAGS, SUBMIT_DAG
from paddock.errors import Diagnosis
from paddock.pipeline import health, rounds
from paddock.pipeline.building import delete_discarded
from paddock.pipeline.measuring import EndScore, RemoveProfiler
from paddock.pipeline.redeploying import EndRedeploy
from paddock.pipeline.removing import REMOVAL_LASTS
from paddock.pipeline.settling import ORDER, Settle, close_failed_stage
from paddock.pipeline.stopping import close_stages, stop_stages
from paddock.pipeline.tearing_down import TEARDOWN
from paddock.pipeline.work import Work
from paddock.registry import artifacts, jobs, timeline
from paddock.registry.status import ArtifactState, Job, StageState, Status
from paddock.registry.tables import ArtifactRow, JobRow, StageRow, SubmissionRow, now
from paddock.stages import runner
from paddock.store.artifacts import MANIFEST

ACTOR = "reconcile"
TRIGGERED_WITHIN = timedelta(minutes=2)  # The command line registers first, and starts the run afterwards.

Repair = tuple[str, Callable[[], object]]  # What is wrong, and what mends it.

_OWN_STEPS = (*ORDER, Settle.name)
_JOB_STEPS = {end.job: (*end.stops, end.name) for end in (EndScore, RemoveProfiler, EndRedeploy)}
_JOB_STEPS[Job.TEARDOWN] = TEARDOWN
_IS_OPEN = StageRow.state.in_([state for state in StageState if not state.is_over])
_DIED = Diagnosis(
    fault="platform",
    message="Its run was deleted, or ended without cleaning up.",
    advice="Start it again.",
    transient=True,
)


def grace(work: Work) -> timedelta:
    """For how long a thing that nobody claims is left alone."""
    return timedelta(hours=work.settings.orphan_hours)


def dead_runs(work: Work) -> Iterator[Repair]:
    unsettled = select(StageRow.submission_id).where(_IS_OPEN, StageRow.name.in_(_OWN_STEPS))
    query = select(SubmissionRow).where(
        or_(SubmissionRow.status == Status.PENDING, SubmissionRow.id.in_(unsettled)),
        SubmissionRow.created_at < now() - min(grace(work), TRIGGERED_WITHIN),
    )
    with work.registry.reading() as session:
        rows = session.scalars(query.order_by(SubmissionRow.created_at)).all()
    for row in rows:
        if not work.run.is_going(SUBMIT_DAG, row.run_id):
            yield f"{row.id} is {row.status}, but its run has died", partial(_settle, work, row.id)


def dead_jobs(work: Work) -> Iterator[Repair]:
    with work.registry.reading() as session:
        held = session.scalars(select(JobRow)).all()
        at_work = {
            each.submission_id
            for each in session.scalars(select(StageRow).where(_IS_OPEN, StageRow.name.in_(TEARDOWN)))
        }
    for job in held:
        # A teardown that has failed keeps its job, so that its task can be cleared.
        is_suspect = job.kind != Job.TEARDOWN or job.submission_id in at_work
        if is_suspect and not work.run.is_going(JOB_DAGS[job.kind], job.run_id):
            wrong = f"The run that held the {job.kind} job of {job.submission_id} has died"
            yield wrong, partial(_end_job, work, job)


def forgotten_stages(work: Work) -> Iterator[Repair]:
    """Those of no run that the registry knows, so that only their age tells."""
    is_old = StageRow.started_at < now() - min(grace(work), REMOVAL_LASTS)
    with work.registry.reading() as session:
        stages = session.scalars(select(StageRow).where(_IS_OPEN, is_old, StageRow.name.not_in(_OWN_STEPS)))
        of_jobs = {
            (job.submission_id, name)
            for job in session.scalars(select(JobRow))
            for name in _JOB_STEPS[job.kind]
        }
        forgotten = [stage for stage in stages if (stage.submission_id, stage.name) not in of_jobs]
    for stage in forgotten:
        yield f"The {stage.name} of {stage.submission_id} never ended", partial(_close, work, stage)


def dead_round(work: Work) -> Iterator[Repair]:
    began = now()
    if rounds.has_died(work):
        yield "The run that held a round of battles has died", partial(rounds.end, work, began)


def stray_pods(work: Work) -> Iterator[Repair]:
    if work.settings.on_cluster:
        from paddock.pipeline.pods import strays  # The local mode needs no Kubernetes client.

        for name, remove in strays(work, before=now() - grace(work)):
            yield f"The pod {name} belongs to no stage that is running", remove


def stray_processes(work: Work) -> Iterator[Repair]:
    if work.settings.on_cluster:
        return
    query = select(StageRow.submission_id, StageRow.name).where(StageRow.state == StageState.FAILED)
    with work.registry.reading() as session:
        failed = session.execute(query).all()
    for submission_id, name in failed:
        if runner.scratch_of(work.store.at("stages", submission_id, name)):
            wrong = f"The {name} of {submission_id} failed, and was not cleaned up"
            yield wrong, partial(_stop, work, submission_id, name)


def misplaced_services(work: Work) -> Iterator[Repair]:
    for spec in health.misplaced(work.services, work.store):
        wrong = f"The service {spec.name} looks for its files where the store no longer is"
        yield wrong, partial(health.follow_store, work.services, work.store)


def late_documents(work: Work) -> Iterator[Repair]:
    """A teardown can overtake a task of the submission's own run, which then writes after it."""
    folder = work.store.at("stages")
    with work.registry.reading() as session:
        gone = set(session.scalars(select(SubmissionRow.id).filter_by(status=Status.TORNDOWN)))
    for name in filter(gone.__contains__, folder.folders()):
        if (changed := folder.at(name).changed_at()) and now() - changed >= grace(work):
            yield f"{name} is torn down, but has documents in the store", folder.at(name).clear


def partial_artifacts(work: Work) -> Iterator[Repair]:
    folder = work.store.at("artifacts")
    prefixes = folder.folders()  # Before the rows are read, since a row is made before its files.
    with work.registry.reading() as session:
        known = set(session.scalars(select(ArtifactRow.prefix)))
        builds = session.scalars(select(ArtifactRow).where(ArtifactRow.state == ArtifactState.BUILDING)).all()
        abandoned = [
            build
            for build in builds
            # A registry that was restored from a backup may not know that a build was finished.
            if _is_abandoned(work, session, build) and MANIFEST not in folder.at(build.prefix).sizes()
        ]
        abandoned += artifacts.discarded(session)
    for artifact in abandoned:
        wrong = f"The artifact {artifact.prefix} was left half made or half deleted"
        yield wrong, partial(_discard, work, artifact.prefix)
    for files in map(folder.at, set(prefixes) - known):
        # A sealed one may be known to a newer copy of the registry, so only a person deletes that.
        if (
            MANIFEST not in files.sizes()
            and (changed := files.changed_at())
            and now() - changed >= grace(work)
        ):
            yield f"The unsealed files in {files.uri} belong to no artifact", files.clear


SURVEYS = (
    dead_runs,
    dead_jobs,
    forgotten_stages,
    dead_round,
    stray_pods,
    stray_processes,
    misplaced_services,
    late_documents,
    partial_artifacts,
)


def _step(work: Work, submission_id: str) -> Settle:
    return Settle(work.settings, submission_id, connections=work.connections)


def _settle(work: Work, submission_id: str) -> None:
    step = _step(work, submission_id)
    with step.changing() as (session, row):
        close_stages(row, _OWN_STEPS, _DIED)
        if row.status == Status.PENDING:
            timeline.fail(session, row, *close_failed_stage(row, _DIED), actor=ACTOR)
    stop_stages(step, _OWN_STEPS)


def _end_job(work: Work, job: JobRow) -> None:
    step = _step(work, job.submission_id)
    with step.changing() as (session, row):
        if (held := jobs.find(row, job.kind)) is None or held.run_id != job.run_id:
            return
        close_stages(row, _JOB_STEPS[job.kind], _DIED)
        jobs.cancel(session, row, job.kind, why=_DIED.message, actor=ACTOR)
    stop_stages(step, _JOB_STEPS[job.kind])


def _close(work: Work, stage: StageRow) -> None:
    step = _step(work, stage.submission_id)
    with step.changing() as (_, row):
        if (current := timeline.find_open(row, stage.name)) is None or current.started_at != stage.started_at:
            return
        close_stages(row, [stage.name], _DIED)
    stop_stages(step, [stage.name])


def _stop(work: Work, submission_id: str, name: str) -> None:
    step = _step(work, submission_id)
    if timeline.find_open(step.row, name) is None:  # It may have been resumed meanwhile.
        stop_stages(step, [name])


def _is_abandoned(work: Work, session: Session, artifact: ArtifactRow) -> bool:
    owner = session.get_one(SubmissionRow, artifact.owner)
    return (
        artifact.state == ArtifactState.BUILDING
        and owner.status not in (Status.PENDING, Status.TEARING_DOWN)
        and now() - owner.status_since >= grace(work)
    )


def _discard(work: Work, prefix: str) -> None:
    with work.registry.transaction() as session:
        if (artifact := session.get(ArtifactRow, prefix)) and _is_abandoned(work, session, artifact):
            artifacts.discard(session, artifact)
    delete_discarded(work.registry, work.store)
