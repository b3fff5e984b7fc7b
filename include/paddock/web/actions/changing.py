"""What a submitter can do besides: submit, and change their own models. An admin changes any."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from paddock.airflow_client import DEACTIVATE_DAG, JOB_DAGS, PROMOTE_DAG
from paddock.errors import Failure
from paddock.pipeline import accepting, submitting, work
from paddock.pipeline.promoting import Promote
from paddock.registry import aliases, submissions
from paddock.registry.record import Record
from paddock.registry.status import Status
from paddock.registry.tables import AliasRow, SubmissionRow
from paddock.stages.runner import run_in_subprocess
from paddock.submission.parsing import Parsed, parse_submission
from paddock.web import checking
from paddock.web.actions.reading import Reading
from paddock.web.bodies import Run
from paddock.web.callers import Forbidden, Role


@dataclass(frozen=True)
class Started:
    record: Record  # The action has taken hold in it, but the run may have done nothing yet.
    run: Run | None  # None if it is done already.


class Changing(Reading):
    """What a task would refuse is refused here, at once. The task asks again."""

    role = Role.SUBMITTER

    def parse(self, document: Mapping[str, Any]) -> Parsed:
        return parse_submission(document, self.settings.model_roots)

    def check(self, document: Mapping[str, Any]) -> checking.Checked:
        return checking.check(self.settings, self.parse(document), self._host.hub_token)

    def submit(self, document: Mapping[str, Any], idempotency_key: str | None = None) -> Record:
        submission_id = submitting.submit(
            self.registry,
            self._host.airflow(self.caller),
            self.parse(document),
            self.settings.longest_service_name,
            limits=self.settings,
            idempotency_key=idempotency_key,
        )
        return self.record(submission_id)

    def resubmit(self, id_or_name: str, idempotency_key: str | None = None) -> Record:
        """Anyone's settings may be submitted again. The new submission is the caller's."""
        return self.submit(self.submission(id_or_name), idempotency_key)

    def deactivate(self, id_or_name: str) -> Started:
        return self._start(DEACTIVATE_DAG, accepting.deactivate, self._own(id_or_name))

    def redeploy(self, id_or_name: str) -> Started:
        return self._start(JOB_DAGS["redeploy"], accepting.redeploy, self._own(id_or_name))

    def teardown(self, id_or_name: str) -> Started:
        if (row := self._own(id_or_name)).status == Status.TORNDOWN:
            return Started(self.record(row.id), None)
        return self._start(JOB_DAGS["teardown"], accepting.teardown, row)

    def pin(self, id_or_name: str, pinned: bool = True) -> Record:
        submission_id = self._own(id_or_name).id
        with self.registry.transaction() as session:
            aliases.set_pin(session, submissions.get(session, submission_id), pinned, self.caller.name)
        return self.record(submission_id)

    def promote(self, id_or_name: str, name: str) -> Started:
        return self._move(name, "promote", id_or_name)

    def roll_back(self, name: str) -> Started:
        with self.registry.reading() as session:
            named = aliases.get(session, name).submission_id
        self._own(named)
        with self.registry.reading() as session:
            previous = aliases.previous(session, name)
        return self._move(name, "rollback", previous)

    def unname(self, name: str) -> Started:
        with self.registry.reading() as session:
            named = aliases.get(session, name).submission_id
        return self._move(name, "remove", named)

    def _move(self, name: str, action: str, id_or_name: str) -> Started:
        row = self._own(id_or_name)
        with self.registry.reading() as session:
            alias = session.get(AliasRow, name)
        if alias:
            self._own(alias.submission_id)
        if self.settings.on_cluster:
            return self._start(PROMOTE_DAG, partial(accepting.promote, name=name, action=action), row)
        conf = {"name": name, "action": action}
        step = Promote.of_run(
            self.settings, work.Run("", self.caller.name, {"submission_id": row.id, **conf})
        )
        if failure := step.perform(lambda request: run_in_subprocess(request, step.documents, step)).failure:
            raise Failure.of(failure)
        return Started(self.record(row.id), None)

    def _own(self, id_or_name: str) -> SubmissionRow:
        with self.registry.reading() as session:
            row = aliases.resolve(session, id_or_name)
        if not self.caller.may_change(row.developer_uid):
            raise Forbidden(f"{row.id} belongs to {row.developer_uid}. Ask them, or one of PADDOCK_ADMINS.")
        return row

    def _start(self, dag: str, accept: accepting.Accept, row: SubmissionRow) -> Started:
        run_id = accept(self.settings, self._host.airflow(self.caller), row.id)
        return Started(self.record(row.id), Run(dag=dag, run_id=run_id))
