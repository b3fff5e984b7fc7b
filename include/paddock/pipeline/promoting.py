"""`promote_model`: point a stable name at a deployed model, back at the one before, or at nothing."""

from collections.abc import Callable

from sqlalchemy.orm import Session

from paddock.errors import Refusal
from paddock.pipeline.routes import misrouted
from paddock.pipeline.step import Conclusion, Run, Skip, Step, named_in, owned
from paddock.registry import aliases, submissions, timeline
from paddock.registry.database import open_registry
from paddock.registry.status import Status
from paddock.registry.tables import AliasRow, Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import Outcome, Routed, RouteRequest


class Promote(Step):
    """The conf has the `name`, the `submission_id` that it is to name or to leave, and an `action`.

    To `repair` is to take one of its names whose address disagrees with the registry, and make it agree.
    """

    name = "promote"
    asked = "promotion"
    runs_while = tuple(Status)

    @classmethod
    def subject_of(cls, settings: Settings, run: Run) -> str:
        with open_registry(settings).reading() as session:
            alias = session.get(AliasRow, str(run.conf.get("name", "")))
            if alias and not run.is_trusted(settings):
                owned(
                    submissions.get(session, alias.submission_id),
                    run.user,
                    f"Only an admin can move {alias.name}.",
                )
        return named_in(settings, run)

    @property
    def alias(self) -> str:
        return str(self.run.conf.get("name", ""))

    @property
    def action(self) -> str:
        return str(self.run.conf.get("action") or "promote")

    def begin(self) -> None:
        with self.changing() as (session, row):
            self.take_hold(session, row, self.alias, self.action, self.run.user)
            timeline.begin(row, self.name)

    @staticmethod
    def take_hold(session: Session, row: SubmissionRow, name: str, action: str, actor: str) -> None:
        if action == "remove":
            if aliases.get(session, name).submission_id != row.id:
                raise Refusal(f"{row.id} is not promoted as {name}.")
        elif action != "repair":  # Pinned first, it cannot be retired while the address is moved.
            aliases.require_promotable(row, name)
            aliases.set_pin(session, row, True, actor)

    def complete(self, get_outcome: Callable[[], Outcome | None], *, last_try: bool = True) -> Conclusion:
        conclusion = super().complete(get_outcome, last_try=last_try)
        if (
            (failure := conclusion.failure)
            and (last_try or not failure.transient)
            and self.action != "repair"
        ):
            self.note_dropped(failure.message)
        return conclusion

    def request(self) -> RouteRequest | None:
        if not self.settings.on_cluster:
            return None
        row, name, is_named = self.row, self.alias, self.action != "remove"
        if self.action == "repair":  # Looked at anew: `reconcile` may have seen a promotion half-way.
            own = (route.name for route in misrouted(self) if route.submission_id == row.id)
            if not (name := next(own, "")):
                raise Skip(f"The names of {row.id} lead where they should")
            is_named = any(alias.name == name for alias in row.aliases)
            self.log(f"{'Restoring' if is_named else 'Removing'} the address of {name}")
        return RouteRequest(
            services_uri=self.settings.services_uri,
            alias=name,
            service_name=row.service_name if is_named else None,
            port=self.settings.front_port,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        url = Routed.model_validate(result).url if result else None
        if self.action == "repair":
            return Conclusion({"url": url})
        with self.changing() as (session, row):
            if self.action == "remove":
                session.delete(aliases.get(session, self.alias))
            else:
                aliases.require_promotable(row, self.alias)
                aliases.point(session, self.alias, row, url, back=self.action == "rollback")
        self.log(f"{self.run.user}: {self.action} {self.alias}")
        return Conclusion({"name": self.alias, "url": url})
