"""`teardown_model`: remove all that is left of a submission, and say so only once it is gone."""

from typing import ClassVar

from sqlalchemy import ColumnElement, and_, func, or_, select
from sqlalchemy.orm import Session

from paddock.errors import Failure
from paddock.pipeline.building import files_of
from paddock.pipeline.jobs import JobStep
from paddock.pipeline.measuring import MEASURING
from paddock.pipeline.redeploying import EndRedeploy
from paddock.pipeline.removing import Removal
from paddock.pipeline.settling import ORDER
from paddock.pipeline.step import Conclusion
from paddock.pipeline.stopping import close_stages, overtaken
from paddock.registry import aliases, artifacts, capacity, jobs, submissions
from paddock.registry.status import LIVE, ArtifactState, Job, Purpose, Status
from paddock.registry.tables import Json, SubmissionRow
from paddock.stages.contracts import Inspection
from paddock.store.artifacts import Pinned, address
from paddock.store.folder import FolderStore
from paddock.submission.names import service_for
from quantizer.downloads import folder_of


class _TearingDown(JobStep):
    job = Job.TEARDOWN
    runs_while: ClassVar[tuple[Status, ...]] = (Status.TEARING_DOWN,)


class RemoveServices(_TearingDown, Removal):
    name = "remove_services"
    asked = "teardown"
    is_first = True
    stops = (*ORDER, *MEASURING, *EndRedeploy.stops)
    frees = (Purpose.QUANTIZE,)
    removes = (Purpose.SERVICE, Purpose.PROFILER)

    def begin(self) -> None:
        with self.changing() as (session, row):
            self.take_hold(session, row, self.run.user)
        super().begin()

    @classmethod
    def take_hold(cls, session: Session, row: SubmissionRow, actor: str) -> bool:
        """Mark it as tearing down and cancel all else. Returns whether it was live until now."""
        if was_live := row.status in LIVE:
            aliases.require_unnamed(row)
        jobs.cancel(session, row, *set(Job) - {cls.job}, why=f"{actor} tore it down.", actor=actor)
        if was_live:
            submissions.move(session, row, row.status, Status.TEARING_DOWN, actor=actor, reason="asked for")
        capacity.leave_queues(row)
        close_stages(row, cls.stops, overtaken(row))
        return was_live


class DeleteFiles(_TearingDown):
    name = "delete_files"

    def conclude(self, result: Json | None) -> Conclusion:
        with self.while_wanted() as (session, row):
            if artifact := row.artifact:
                artifacts.discard_if_unused(session, artifact)
        is_last = artifact is not None and artifact.state == ArtifactState.DELETING
        if artifact and is_last:  # Its row stays until `confirm` has seen the files gone.
            files_of(self.store, artifact).clear()
        if row.inspection:
            # These have no rows. Under the lock, no new submission can come to need them meanwhile.
            with self.while_wanted() as (session, row):
                self._delete_copies(session, self.inspection)
        return Conclusion(
            {"artifact": artifact and ("deleted" if is_last else "kept for another submission")}
        )

    def _delete_copies(self, session: Session, inspection: Inspection) -> None:
        source, reward = inspection.source, inspection.reward
        if reward and not _is_needed(session, reward):
            self.store.at("rewards", address(reward, "none")).clear()
        for files in filter(None, (source, source.base, reward)):
            if not self.settings.on_cluster and not _is_needed(session, files):  # A pod's went with it.
                FolderStore(folder_of(self.settings.downloads, files.name, files.version)).clear()


class Confirm(_TearingDown):
    name = "confirm"

    def conclude(self, result: Json | None) -> Conclusion:
        row, documents = self.row, self.store.at("stages", self.submission_id)
        documents.clear()  # Only now, since `remove` had its own there.
        names = [service_for(row.service_name, purpose) for purpose in RemoveServices.removes]
        left = [f"the service {name}" for name in names if self.services.state(name).phase != "absent"]
        doomed = row.artifact if row.artifact and row.artifact.state == ArtifactState.DELETING else None
        places = [documents, *([files_of(self.store, doomed)] if doomed else [])]
        left += [f"files in {place.uri}" for place in places if place.changed_at()]
        if left:
            message = f"Still there: {', '.join(left)}."
            raise Failure("platform", message, "Tear it down again.", transient=True)
        with self.while_wanted() as (session, row):
            row.artifact, row.pinned = None, False
            if doomed:
                artifacts.forget(session, doomed)
            reason = "its services and its own files are gone"
            submissions.move(
                session, row, Status.TEARING_DOWN, Status.TORNDOWN, actor=self.run.user, reason=reason
            )
            jobs.drop(session, row, self.job)
        return Conclusion({"status": row.status.value})


TEARDOWN = (RemoveServices.name, DeleteFiles.name, Confirm.name)


def _is_needed(session: Session, files: Pinned) -> bool:
    repo = func.lower(SubmissionRow.submission["model_repo"].as_string())
    # Until it has been inspected, any commit of its repo may turn out to be the one.
    may_name = and_(
        SubmissionRow.status == Status.PENDING,
        SubmissionRow.inspection.is_(None),
        repo == func.lower(files.name),
    )
    needs = or_(_names(files, "reward"), _names(files, "source"), _names(files, "source", "base"), may_name)
    users = select(SubmissionRow.id).where(SubmissionRow.status.in_(LIVE), needs)
    return session.scalar(users.limit(1)) is not None


def _names(files: Pinned, *part: str) -> ColumnElement[bool]:
    """Whether a submission's inspection has them as its source, as that one's base, or as its reward."""
    found, wanted = SubmissionRow.inspection, {"name": files.name, "version": files.version}
    return and_(*(found[*part, key].as_string() == value for key, value in wanted.items()))
