"""Give a run its submission: adopt the one registered for it, or make one from its conf."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from paddock.errors import Failure, Refusal
from paddock.pipeline.step import Conclusion, Step
from paddock.registry import submissions
from paddock.registry.database import open_registry
from paddock.registry.tables import Json, SubmissionRow
from paddock.settings import Settings
from paddock.submission import location
from paddock.submission.names import Names
from paddock.submission.parsing import Parsed, parse_submission


def submission_of_run(settings: Settings, run_id: str, user: str) -> str:
    with open_registry(settings).reading() as session:
        if row := submissions.of_run(session, run_id):
            return _owned(row, user).id
    raise Failure(
        "platform", f"The run {run_id} was stopped before it registered a submission.", "Submit again."
    )


class Register(Step):
    name = "register"

    def __init__(self, settings: Settings, run_id: str, user: str, conf: Mapping[str, Any]) -> None:
        """A conf that is refused gets a record too, so that the refusal is found where failures are."""
        self._parsed: Parsed | Refusal
        try:
            self._parsed = parse_submission(conf, settings.model_roots)
        except Refusal as refusal:
            self._parsed = refusal
        valid = self._parsed if isinstance(self._parsed, Parsed) else None
        names = Names.of(valid.submission.model_repo if valid else _repo_named_in(conf))
        with open_registry(settings).transaction() as session:
            row = submissions.of_run(session, run_id) or submissions.add(session, names, valid, user, run_id)
        super().__init__(settings, _owned(row, user).id)

    def conclude(self, result: Json | None) -> Conclusion:
        if isinstance(self._parsed, Refusal):
            raise self._parsed
        submission = self._parsed.submission.model_dump(mode="json")
        with self.while_pending() as (_, row):
            if row.submission is None:  # Refused on an earlier try, under other settings.
                row.submission, row.warnings = submission, self._parsed.warnings
            elif row.submission != submission:
                raise Refusal(f"The run id {row.run_id} belongs to another submission; choose a new one.")
        self.log(
            f"Registered {row.id} for {row.developer_uid}", *(f"Warning: {text}" for text in row.warnings)
        )
        return Conclusion({"submission_id": row.id, "service_name": row.service_name})


def _owned(row: SubmissionRow, user: str) -> SubmissionRow:
    # Anyone who may trigger the DAG can choose any run id.
    if row.developer_uid != user:
        raise Failure(
            "submitter", f"{row.id} belongs to {row.developer_uid}, not {user}.", "Choose a new run id."
        )
    return row


def _repo_named_in(conf: Mapping[str, Any]) -> str:
    with suppress(ValueError):
        return location.normalize(str(conf.get("model_repo") or conf.get("model_url") or "")[:1024])
    return ""
