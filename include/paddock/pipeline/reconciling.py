"""`reconcile`: compare the registry with runs, services, pods and the store, and repair the difference."""

from datetime import timedelta

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from paddock.errors import Failure, diagnose
from paddock.pipeline.chores import Chore, Due
from paddock.pipeline.redeploying import should_serve
from paddock.pipeline.repairs import ACTOR, SURVEYS, TRIGGERED_WITHIN, Repair, grace
from paddock.pipeline.routes import misrouted
from paddock.pipeline.work import Conclusion, Skip
from paddock.registry import capacity, jobs, submissions
from paddock.registry.status import Job, Purpose, Status
from paddock.registry.tables import AliasRow, JobRow, Json, SlotRow, SubmissionRow, now
from paddock.stages.contracts import RemoveRequest
from paddock.submission.names import service_for

__all__ = ["ACTOR", "TRIGGERED_WITHIN", "Compare", "Misrouted", "Missing", "RemoveOrphans", "Repair"]


class _Reconciling(Chore):
    def begin(self) -> None:
        with self.registry.reading() as session:  # To a registry that was lost, everything is an orphan.
            if session.scalar(select(SubmissionRow.id).limit(1)) is None:
                raise Skip("The registry is empty, so nothing is touched.")

    @property
    def grace(self) -> timedelta:
        return grace(self)

    def lost(self) -> list[str]:
        """The models that have no service, although they are deployed or an app calls them by name."""
        with self.registry.reading() as session:
            found = _rows(session, SubmissionRow.status == Status.DEPLOYED, _has(AliasRow))
            rows = [row for row in found if should_serve(row) and not jobs.find(row, Job.REDEPLOY)]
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
        for survey in SURVEYS:
            for wrong, mend in list(survey(self)):
                found.append(wrong)
                try:
                    if not self.is_dry:
                        mend()
                except (Failure, OSError) as error:  # The other repairs are still worth making.
                    failure = diagnose(error)
        found += [f"{name} should be serving, but has no service" for name in self.lost()]
        found += [f"The address of {name} does not lead where the registry says" for name in misrouted(self)]
        return Conclusion(self.report(found).metrics, failure)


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
            is_busy = SubmissionRow.status.in_([Status.PENDING, Status.DEPLOYED, Status.TEARING_DOWN])
            found = _rows(session, is_busy, _has(SlotRow), _has(JobRow))
            rows = [row for row in found if row.status not in (Status.TORNDOWN, Status.FAILED)]
            purposes = (Purpose.SERVICE, Purpose.PROFILER)
            kept = {
                service_for(row.service_name, each) for row in rows for each in purposes if _wants(row, each)
            }
            # Stopping an inactive model is for `deactivate_models`, which gives way to a redeploy.
            kept |= {row.service_name for row in rows if capacity.holds(session, row.id)}
            given_up = set(_unwanted_slots(session).values())  # Known to be ours, so they need no grace.
        return sorted(
            name
            for name, time in created.items()
            if name not in kept and (name in given_up or now() - time >= self.grace)
        )


class Missing(_Reconciling, Due):
    name = "missing"

    def find(self) -> list[str]:
        return self.lost()


class Misrouted(_Reconciling, Due):
    name = "misrouted"

    def find(self) -> list[str]:
        return list(misrouted(self).values())  # Once for each name, since a run repairs one.


def _rows(session: Session, *either: ColumnElement[bool]) -> list[SubmissionRow]:
    """Asked this way, a survey takes no longer for all the submissions that are at rest."""
    return list(session.scalars(select(SubmissionRow).where(or_(*either)).order_by(SubmissionRow.created_at)))


def _has(table: type[AliasRow | JobRow | SlotRow]) -> ColumnElement[bool]:
    return SubmissionRow.id.in_(select(table.submission_id))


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
