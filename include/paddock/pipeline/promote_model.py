"""The steps of `promote_model`, which points a stable name at a deployed model, or at nothing."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

from pydantic import ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from paddock.contracts.deployment import Routed, RouteRequest
from paddock.contracts.reports import Outcome
from paddock.contracts.status import StageState
from paddock.contracts.traffic import ShareTerms
from paddock.errors import Diagnosis, Refusal
from paddock.formats.documents import explain, require_known
from paddock.pipeline.core.dag_run import DagRun
from paddock.pipeline.core.step import Step
from paddock.pipeline.core.subject import Conclusion, Skip, Subject
from paddock.pipeline.core.submission import SubmissionScope, SubmissionSubject, require_owner
from paddock.registry import aliases, shares, submissions, timeline
from paddock.registry.database import open_registry
from paddock.registry.tables.apps import AliasRow
from paddock.registry.tables.base import Json
from paddock.registry.tables.engines import StretchRow
from paddock.registry.tables.submissions import SubmissionRow
from paddock.settings import Settings
from paddock.system.connections import AMBIENT, Connections

_CUT_SHORT = Diagnosis(
    fault="platform", message="Its run ended before the name was moved.", advice="Promote the model again."
)


class Promote(Step[SubmissionSubject]):
    """Promote moves the `name` in its conf to or from the `submission_id`, as its `action` says.

    With a `share`, the name stays where it is and the model becomes its challenger.
    To `repair` is to take one of its names whose address disagrees with the registry, and make it agree.
    """

    name = "promote"
    scope = SubmissionScope(action="promotion")

    @classmethod
    def of_run(cls, settings: Settings, run: DagRun, connections: Connections = AMBIENT) -> Self:
        _require_holder(settings, run)
        return super().of_run(settings, run, connections)

    @property
    def alias(self) -> str:
        return _name_in(self.run)

    @property
    def action(self) -> str:
        return _action_in(self.run)

    @property
    def terms(self) -> ShareTerms:
        return terms_of({field: self.run.conf.get(field) for field in ShareTerms.model_fields})

    def begin(self) -> None:
        with self.subject.changing() as (session, row):
            prepare_promotion(session, row, self.alias, self.action, self.run.user, self.terms.share)
            timeline.begin(row, self.name)

    def complete(self, get_outcome: Callable[[], Outcome | None], *, last_try: bool = True) -> Conclusion:
        conclusion = super().complete(get_outcome, last_try=last_try)
        failure = conclusion.failure
        if failure and (last_try or not failure.transient) and self.action != "repair":
            self.subject.note_dropped(failure.message)
        return conclusion

    def request(self) -> RouteRequest | None:
        row, name, is_named = self.subject.row, self.alias, self.action != "remove"
        ends_share = self.action == "rollback" and any(alias.name == name for alias in row.aliases)
        if not self.services.has_addresses or self.terms.share is not None or ends_share:
            return None
        if self.action == "repair":  # Looked at anew: `reconcile` may have seen a promotion half-way.
            own = (route.name for route in misrouted(self) if route.submission_id == row.id)
            if not (name := next(own, "")):
                raise Skip(f"The names of {row.id} lead where they should")
            is_named = any(alias.name == name for alias in row.aliases)
            self.log(f"{'Restoring' if is_named else 'Removing'} the address of {name}")
        return route_request(self.settings, name, row if is_named else None)

    def conclude(self, result: Json | None) -> Conclusion:
        url = Routed.model_validate(result).url if result else None
        if self.action == "repair":
            return Conclusion({"url": url})
        share = self.terms.share
        with self.subject.changing() as (session, row):
            stage = timeline.find(row, self.name)
            # The worker of a cancelled run can outlive the start of `EndPromotion`, which fails this stage.
            if self.run.id and stage and stage.state == StageState.FAILED:
                raise Skip("The promotion was cancelled, so the name stays where it is.")
            prepare_promotion(session, row, self.alias, self.action, self.run.user, share)
            if self.action == "remove":
                session.delete(aliases.get(session, self.alias))
            elif share is not None:
                shares.give(session, self.alias, row.id, share, self.terms)
            else:
                aliases.point(session, self.alias, row, url, back=self.action == "rollback")
        self.log(f"{self.run.user}: {self.action} {self.alias}{'' if share is None else f' at {share:g}%'}")
        return Conclusion({"name": self.alias, "url": url})


class EndPromotion(Step[SubmissionSubject]):
    """This step ends a promotion that failed, or was cancelled or killed. It moves the address back."""

    name = "end_promotion"
    scope = SubmissionScope()

    @classmethod
    def of_run(cls, settings: Settings, run: DagRun, connections: Connections = AMBIENT) -> Self:
        _require_holder(settings, run)
        return super().of_run(settings, run, connections)

    def begin(self) -> None:
        with self.subject.changing() as (_, row):
            if self._has_happened(row):
                raise Skip("The promotion is complete, so there is nothing to clean up.")
            if timeline.find_open(row, Promote.name):
                timeline.close(row, [Promote.name], _CUT_SHORT)
                submissions.note_dropped(row, "promotion", _CUT_SHORT.message, self.run.user)
            timeline.begin(row, self.name)

    def request(self) -> RouteRequest | None:
        self.stop_stages([Promote.name])  # First, or its pod could still move the address.
        if not self.services.has_addresses:
            return None
        name, own = _name_in(self.run), self.subject.row.service_name
        leads_to = self.services.routes().get(name) or None
        with self.registry.reading() as session:
            holder = _holder(session, name)
        # An address that leads to a third model was not moved by this run, and is for `reconcile` to judge.
        if leads_to == (holder and holder.service_name) or leads_to not in (own, None):
            return None
        self.log(f"{'Restoring' if holder else 'Removing'} the address of {name}")
        return route_request(self.settings, name, holder)

    def conclude(self, result: Json | None) -> Conclusion:
        """Fail the run, which Airflow would otherwise count as a success."""
        promotion = timeline.find(self.subject.row, Promote.name)
        why = Diagnosis.model_validate(promotion.failure) if promotion and promotion.failure else _CUT_SHORT
        return Conclusion(earlier_failure=why.model_copy(update={"transient": False}))

    def _has_happened(self, row: SubmissionRow) -> bool:
        name, action = _name_in(self.run), _action_in(self.run)
        promotion = timeline.find(row, Promote.name)
        if promotion is None or promotion.state in (
            StageState.RUNNING,
            StageState.RETRYING,
            StageState.FAILED,
        ):
            return False
        if self.run.conf.get("share") is not None:
            return any(share.name == name for share in row.shares)
        return action == "repair" or any(alias.name == name for alias in row.aliases) != (action == "remove")


def _name_in(run: DagRun) -> str:
    return str(run.conf.get("name", ""))


def _action_in(run: DagRun) -> str:
    return str(run.conf.get("action") or "promote")


def _holder(session: Session, name: str) -> SubmissionRow | None:
    alias = session.get(AliasRow, name)
    return submissions.get(session, alias.submission_id) if alias else None


def _require_holder(settings: Settings, run: DagRun) -> None:
    with open_registry(settings).reading() as session:
        if (holder := _holder(session, _name_in(run))) and not run.is_trusted(settings):
            require_owner(holder, run.user, f"Only an admin can move {_name_in(run)}.")


def route_request(settings: Settings, name: str, row: SubmissionRow | None) -> RouteRequest:
    return RouteRequest(
        services_uri=settings.services_uri,
        alias=name,
        service_name=row.service_name if row else None,
        port=settings.front_port,
        engine=row.host_name if row else None,
    )


def terms_of(given: Mapping[str, object]) -> ShareTerms:
    require_known(given, list(ShareTerms.model_fields))
    try:
        terms = ShareTerms.model_validate(given)
    except ValidationError as error:
        raise Refusal(*explain(error, {})) from None
    if terms.share is None and terms.model_dump(exclude_none=True):
        raise Refusal("share: is needed, since a bound holds only for a challenger.")
    return terms


def prepare_promotion(
    session: Session, row: SubmissionRow, name: str, action: str, actor: str, share: float | None = None
) -> None:
    """Refuse what cannot be done, and pin the model, so that it is not retired while the address is moved."""
    if share is not None:
        if action != "promote":
            raise Refusal(f"share: goes with the action promote, not {action}.")
        shares.require_challengeable(session, name, row.id, share)
    if action == "remove":
        if aliases.get(session, name).submission_id != row.id:
            raise Refusal(f"{row.id} is not promoted as {name}.")
    elif action != "repair" and share != 0:
        aliases.require_promotable(row, name)
        aliases.set_pin(session, row, True, actor)


class Misroute(NamedTuple):
    name: str
    submission_id: str | None  # The one that has the name or, if none does, that its address leads to.
    is_known: bool  # False where a later copy of the registry may have made the address as it is.


def misrouted(step: Step[Subject]) -> list[Misroute]:
    """Return each stable name whose address disagrees with the registry, the known ones first."""
    if not step.services.has_addresses:
        return []
    routes = step.services.routes()
    with step.registry.reading() as session:
        named = dict(session.execute(select(AliasRow.name, SubmissionRow).join(AliasRow)).all())
        wrong = []
        for name in routes.keys() | named.keys():
            if (row := named.get(name)) and row.service_name == routes.get(name):
                continue
            if row and row.needs_host and not row.host_name:
                continue  # A member that is on no engine has no address to lead to yet.
            target = session.scalar(select(SubmissionRow).filter_by(service_name=routes.get(name, "")))
            # The registry can explain only a promotion that was cut short, or a shared engine that is gone.
            promotion = timeline.find(target, "promote") if target else None
            is_cut_short = promotion is not None and promotion.state != StageState.SUCCESS
            is_known = (
                not routes.get(name) or is_cut_short or (not target and _was_engine(session, routes[name]))
            )
            wrong.append(Misroute(name, owner.id if (owner := row or target) else None, is_known))
    return sorted(wrong, key=lambda route: (not route.is_known, route.name))


def _was_engine(session: Session, name: str) -> bool:
    return session.scalar(select(StretchRow.id).filter_by(engine=name).limit(1)) is not None
