"""`reconcile`: compare the registry with runs, services, pods and the store, and repair the difference."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from paddock.errors import Failure, diagnose
from paddock.pipeline import health
from paddock.pipeline.chores import Chore, Due
from paddock.pipeline.launching import Deploy
from paddock.pipeline.measuring import DeployProfiler
from paddock.pipeline.redeploying import Redeploy, should_serve
from paddock.pipeline.repairs import ACTOR, SURVEYS, TRIGGERED_WITHIN, Repair, grace
from paddock.pipeline.routes import misrouted
from paddock.pipeline.work import Conclusion, Skip
from paddock.registry import capacity, jobs, submissions
from paddock.registry.status import Job, Purpose, StageState, Status
from paddock.registry.tables import AliasRow, JobRow, Json, SlotRow, StageRow, SubmissionRow, now
from paddock.stages.contracts import RemoveRequest
from paddock.submission.names import service_for

__all__ = ["ACTOR", "TRIGGERED_WITHIN", "Compare", "Misrouted", "Missing", "RemoveOrphans", "Repair"]

_DEPLOYING = (Deploy.name, Redeploy.name, DeployProfiler.name)
_LEFT = (
    "It is left as it is, since the registry may be an older copy: "
    "restore a newer one, or run `paddock reconcile --remove-unknown`"
)


class _Reconciling(Chore):
    def begin(self) -> None:
        with self.registry.reading() as session:  # To a registry that was lost, everything is an orphan.
            if session.scalar(select(SubmissionRow.id).limit(1)) is None:
                raise Skip("The registry is empty, so nothing is touched.")

    @property
    def removes_unknown(self) -> bool:
        return self.run.conf.get("remove_unknown") is True

    @property
    def grace(self) -> timedelta:
        return grace(self)

    def lost(self) -> list[str]:
        """The models with no working service, although they are deployed or an app calls them by name."""
        with self.registry.reading() as session:
            found = _rows(session, SubmissionRow.status == Status.DEPLOYED, _has(AliasRow))
            rows = [row for row in found if should_serve(row) and not jobs.find(row, Job.REDEPLOY)]
        present = self.services.created() if rows else {}
        return [row.id for row in rows if row.service_name not in present or self._is_long_down(row)]

    def _is_long_down(self, row: SubmissionRow) -> bool:
        """Until then its service is given the chance to come back by itself."""
        since = datetime.fromisoformat(row.down["time"]) if row.down else now()
        if (now() - since).total_seconds() <= self.settings.ready_timeout:
            return False
        # A new service would wait for the same GPU or node, and be given up.
        return self.services.state(row.service_name).awaited is None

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
        if not self.is_dry:
            health.note(self.registry, self.services)
        found += self._not_serving()
        for route in misrouted(self):
            wrong = f"The address of {route.name} does not lead where the registry says"
            found.append(wrong if route.is_known or self.removes_unknown else f"{wrong}. {_LEFT}")
        return Conclusion(self.report(found).metrics, failure)

    def _not_serving(self) -> list[str]:
        with self.registry.reading() as session:
            down = {row.id: row.down for row in submissions.having(session, Status.DEPLOYED) if row.down}
            lost, present = self.lost(), self.services.created() if down else {}
            broken = [name for name in down if submissions.get(session, name).service_name in present]
        lines = [f"{name} should be serving, but has no service" for name in lost if name not in broken]
        return lines + [f"{name} is down. {down[name]['reason']}" for name in broken]


class RemoveOrphans(_Reconciling):
    name = "remove_orphans"

    def request(self) -> RemoveRequest | None:
        orphans, unknown = self._orphans()
        found = [f"The service {name} belongs to nothing that is live" for name in orphans]
        for name in unknown:
            wrong = f"The service {name} is unknown to the registry"
            found.append(wrong if self.removes_unknown else f"{wrong}. {_LEFT}")
        orphans += unknown if self.removes_unknown else []
        self.documents_of("orphans").write(
            "found", "\n".join(found).encode()
        )  # For `conclude`, in any worker.
        if self.is_dry:
            return None
        for name in orphans:
            self.log(*(f"{name} | {line}" for line in self.services.log(name, 50)))
        return RemoveRequest.of(self.settings.services_uri, orphans)

    def conclude(self, result: Json | None) -> Conclusion:
        with self.documents_of("orphans").open("found") as lines:
            found = lines.read().decode().splitlines()
        with self.registry.reading() as session:
            suspects = _unwanted_slots(session)
        present = self.services.created()
        with self.registry.transaction() as session:
            for key, name in _unwanted_slots(session).items():
                is_in_use = key[1] != Purpose.QUANTIZE and name in present and capacity.holds(session, *key)
                if key in suspects and not is_in_use:
                    found.append(f"{key[0]} holds room for a {key[1]} that it does not have")
                    if not self.is_dry:
                        capacity.release(session, *key)
                        if key[1] == Purpose.SERVICE:
                            submissions.get(session, key[0]).service_url = None
        return self.report(found)

    def _orphans(self) -> tuple[list[str], list[str]]:
        """Return the services that are no longer wanted, and those that the registry never made."""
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
            # A service in room that was granted is known to be ours, so it needs no grace.
            given_up = {
                name for key, name in _unwanted_slots(session).items() if capacity.holds(session, *key)
            }
            spare = sorted(created.keys() - kept)
            known = given_up | {name for name in spare if _is_known(session, name, created[name])}
        orphans = [
            name
            for name in spare
            if name in given_up or (name in known and now() - created[name] >= self.grace)
        ]
        return orphans, [name for name in spare if name not in known]


class Missing(_Reconciling, Due):
    name = "missing"

    def find(self) -> list[str]:
        return self.lost()


class Misrouted(_Reconciling, Due):
    name = "misrouted"

    def find(self) -> list[str]:
        wanted = (route for route in misrouted(self) if route.is_known or self.removes_unknown)
        return [route.submission_id for route in wanted if route.submission_id]  # A run repairs one name.


def _is_known(session: Session, name: str, created: datetime) -> bool:
    """Whether a deployment that the registry recorded can have made the service, at that time."""
    owns = SubmissionRow.service_name.in_([name, name.removesuffix("-profiler")])
    deployments = select(StageRow).join(SubmissionRow).where(owns, StageRow.name.in_(_DEPLOYING))
    return any(
        stage.state != StageState.SUCCESS
        or created <= stage.started_at + timedelta(seconds=stage.seconds or 0)
        for stage in session.scalars(deployments)
    )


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
