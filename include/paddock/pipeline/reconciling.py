"""`reconcile`: compare the registry with runs, services, pods and the store, and repair the difference."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from paddock.airflow_client import JOB_DAGS, SUBMIT_DAG
from paddock.errors import Diagnosis, Failure, diagnose
from paddock.pipeline.building import delete_discarded
from paddock.pipeline.chores import Chore, Due
from paddock.pipeline.measuring import EndScore, RemoveProfiler
from paddock.pipeline.redeploying import EndRedeploy, should_serve
from paddock.pipeline.settling import ORDER, Settle, close_failed_stage
from paddock.pipeline.stopping import close_stages, stop_stages
from paddock.pipeline.work import Conclusion, Skip
from paddock.registry import artifacts, capacity, jobs, submissions, timeline
from paddock.registry.status import ArtifactState, Job, Purpose, Status
from paddock.registry.tables import ArtifactRow, JobRow, Json, SlotRow, SubmissionRow, now
from paddock.stages.contracts import RemoveRequest
from paddock.store.artifacts import MANIFEST
from paddock.submission.names import service_for

ACTOR = "reconcile"
TRIGGERED_WITHIN = timedelta(minutes=2)  # The command line registers first, and starts the run afterwards.

Repair = tuple[str, Callable[[], object]]  # What is wrong, and what mends it.

_STEPS = {Job.SCORE: EndScore.stops, Job.PROFILE: RemoveProfiler.stops, Job.REDEPLOY: EndRedeploy.stops}
_DIED = Diagnosis(
    fault="platform",
    message="Its run was deleted, or ended without cleaning up.",
    advice="Start it again.",
    transient=True,
)


class _Reconciling(Chore):
    def begin(self) -> None:
        with self.registry.reading() as session:  # To a registry that was lost, everything is an orphan.
            if session.scalar(select(SubmissionRow.id).limit(1)) is None:
                raise Skip("The registry is empty, so nothing is touched.")

    @property
    def grace(self) -> timedelta:
        return timedelta(hours=self.settings.orphan_hours)

    def lost(self) -> list[str]:
        """The models that have no service, although they are deployed or an app calls them by name."""
        with self.registry.reading() as session:
            rows = [
                row
                for row in submissions.having(session, Status.DEPLOYED, Status.INACTIVE)
                if should_serve(row) and not jobs.find(row, Job.REDEPLOY)
            ]
        present = self.services.created() if rows else {}
        return [row.id for row in rows if row.service_name not in present]

    def report(self, found: list[str]) -> Conclusion:
        self.log(*(f"{'Dry run: ' if self.is_dry else ''}{line}" for line in found))
        return Conclusion({"dry_run": self.is_dry, "found": found})


class Compare(_Reconciling):
    """Mends all that needs no right to remove a service."""

    name = "compare"

    def conclude(self, result: Json | None) -> Conclusion:
        found, failure = [], None
        for survey in (self._dead_runs, self._stray_pods, self._partial_artifacts):
            for wrong, mend in list(survey()):
                found.append(wrong)
                try:
                    if not self.is_dry:
                        mend()
                except (Failure, OSError) as error:  # The other repairs are still worth making.
                    failure = diagnose(error)
        found += [f"{name} should be serving, but has no service" for name in self.lost()]
        return Conclusion(self.report(found).metrics, failure)

    def _dead_runs(self) -> Iterator[Repair]:
        with self.registry.reading() as session:
            due = now() - min(self.grace, TRIGGERED_WITHIN)
            pending = [row for row in submissions.having(session, Status.PENDING) if row.created_at < due]
            held = [job for job in session.scalars(select(JobRow)) if job.kind in _STEPS]
        for row in pending:
            if not self.run.is_going(SUBMIT_DAG, row.run_id):
                yield f"{row.id} is pending, but its run has died", partial(self._fail, row.id)
        for job in held:
            if not self.run.is_going(JOB_DAGS[job.kind], job.run_id):
                yield (
                    f"The run that held the {job.kind} job of {job.submission_id} has died",
                    partial(self._end, job),
                )

    def _fail(self, submission_id: str) -> None:
        settle = Settle(self.settings, submission_id, connections=self.connections)
        with settle.changing() as (session, row):
            if row.status != Status.PENDING:
                return
            close_stages(row, ORDER, _DIED)
            timeline.fail(session, row, *close_failed_stage(row, _DIED), actor=ACTOR)
        stop_stages(settle, ORDER)

    def _end(self, job: JobRow) -> None:
        step = Settle(self.settings, job.submission_id, connections=self.connections)
        with step.changing() as (session, row):
            if (held := jobs.find(row, job.kind)) is None or held.run_id != job.run_id:
                return
            close_stages(row, _STEPS[job.kind], _DIED)
            jobs.drop(session, row, job.kind)
        stop_stages(step, _STEPS[job.kind])

    def _stray_pods(self) -> Iterator[Repair]:
        if self.settings.on_cluster:
            from paddock.pipeline.pods import strays  # The local mode needs no Kubernetes client.

            for name, remove in strays(self, before=now() - self.grace):
                yield f"The pod {name} belongs to no stage that is running", remove

    def _partial_artifacts(self) -> Iterator[Repair]:
        folder = self.store.at("artifacts")
        prefixes = folder.folders()  # Before the rows are read, since a row is made before its files.
        with self.registry.reading() as session:
            rows = {row.prefix: row for row in session.scalars(select(ArtifactRow))}
            abandoned = [prefix for prefix, row in rows.items() if self._is_abandoned(session, row)]
            abandoned += [row.prefix for row in artifacts.discarded(session)]
        for prefix in abandoned:
            yield f"The artifact {prefix} was left half made or half deleted", partial(self._discard, prefix)
        for prefix in set(prefixes) - rows.keys():
            files = folder.at(prefix)
            # A sealed one may be known to a newer copy of the registry, so only a person deletes that.
            if (
                MANIFEST not in files.sizes()
                and (changed := files.changed_at())
                and now() - changed >= self.grace
            ):
                yield f"The unsealed files in {files.uri} belong to no artifact", files.clear

    def _is_abandoned(self, session: Session, artifact: ArtifactRow) -> bool:
        owner = session.get_one(SubmissionRow, artifact.owner)
        is_over = (
            owner.status not in (Status.PENDING, Status.TEARING_DOWN)
            and now() - owner.status_since >= self.grace
        )
        return artifact.state == ArtifactState.BUILDING and is_over

    def _discard(self, prefix: str) -> None:
        with self.registry.transaction() as session:
            if (artifact := session.get(ArtifactRow, prefix)) and self._is_abandoned(session, artifact):
                artifacts.discard(session, artifact)
        delete_discarded(self.registry, self.store)


class RemoveOrphans(_Reconciling):
    name = "remove_orphans"

    def request(self) -> RemoveRequest | None:
        orphans = self._orphans()
        self.documents_of("orphans").write(
            "names", "\n".join(orphans).encode()
        )  # For `conclude`, in any worker.
        if self.is_dry:
            return None
        for name in orphans:
            self.log(*(f"{name} | {line}" for line in self.services.log(name, 50)))
        return RemoveRequest.of(self.settings.services_uri, orphans)

    def conclude(self, result: Json | None) -> Conclusion:
        with self.documents_of("orphans").open("names") as names:
            found = [
                f"The service {name} belongs to nothing that is live"
                for name in names.read().decode().split()
            ]
        with self.registry.reading() as session:
            suspects = _unwanted_slots(session)
        present = self.services.created()
        with self.registry.transaction() as session:
            for key, name in _unwanted_slots(session).items():
                if key in suspects and (key[1] == Purpose.QUANTIZE or name not in present):
                    found.append(f"{key[0]} holds room for a {key[1]} that it does not have")
                    if not self.is_dry:
                        capacity.release(session, *key)
                        if key[1] == Purpose.SERVICE:
                            submissions.get(session, key[0]).service_url = None
        return self.report(found)

    def _orphans(self) -> list[str]:
        created = self.services.created()  # First, since a row is made before its service.
        with self.registry.reading() as session:
            rows = submissions.having(session, *set(Status) - {Status.TORNDOWN, Status.FAILED})
            purposes = (Purpose.SERVICE, Purpose.PROFILER)
            kept = {
                service_for(row.service_name, each) for row in rows for each in purposes if _wants(row, each)
            }
            # Stopping an inactive model is for `deactivate_models`, which gives way to a redeploy.
            kept |= {row.service_name for row in rows if capacity.holds(session, row.id)}
        return sorted(
            name for name, time in created.items() if name not in kept and now() - time >= self.grace
        )


class Missing(_Reconciling, Due):
    name = "missing"

    def find(self) -> list[str]:
        return self.lost()


def _wants(row: SubmissionRow, purpose: Purpose) -> bool:
    """A teardown removes its own, and after a 403 waits for an admin."""
    if row.status == Status.TEARING_DOWN:
        return True
    if purpose == Purpose.SERVICE:
        return row.status in (Status.PENDING, Status.DEPLOYED) or jobs.find(row, Job.REDEPLOY) is not None
    return (
        jobs.find(row, Job.PROFILE) is not None
        if purpose == Purpose.PROFILER
        else row.status == Status.PENDING
    )


def _unwanted_slots(session: Session) -> dict[tuple[str, Purpose], str]:
    """Each with the name of the service that would be in it."""
    held = session.execute(select(SlotRow.purpose, SubmissionRow).join(SlotRow))
    return {
        (row.id, purpose): service_for(row.service_name, purpose)
        for purpose, row in held
        if not _wants(row, purpose)
    }
