"""Give a run its submission: adopt the one registered for it, or make one from its conf."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from paddock.connections import AMBIENT, Connections
from paddock.errors import Refusal
from paddock.pipeline import quotas
from paddock.pipeline.step import Conclusion, Run, Step, owned, submission_of_run
from paddock.registry import submissions
from paddock.registry.database import open_registry
from paddock.registry.tables import Json
from paddock.settings import Settings
from paddock.submission import location
from paddock.submission.model import Submission
from paddock.submission.names import Names, renamed
from paddock.submission.parsing import Parsed, parse_submission

__all__ = ["Register", "submission_of_run"]


class Register(Step):
    name = "register"

    def __init__(
        self,
        settings: Settings,
        run_id: str,
        user: str,
        conf: Mapping[str, Any],
        *,
        connections: Connections = AMBIENT,
    ) -> None:
        """A conf that is refused gets a record too, so that the refusal is found where failures are."""
        self._parsed: Parsed | Refusal
        try:
            self._parsed = parse_submission(conf, settings.model_roots)
        except Refusal as refusal:
            self._parsed = refusal
        valid = self._parsed if isinstance(self._parsed, Parsed) else None
        repo = valid.submission.model_repo if valid else _repo_named_in(conf)
        names = Names.of(repo, settings.longest_service_name)
        with open_registry(settings).transaction() as session:
            row = submissions.of_run(session, run_id) or submissions.add(session, names, valid, user, run_id)
        super().__init__(settings, owned(row, user).id, connections=connections)

    @classmethod
    def of_run(cls, settings: Settings, run: Run, connections: Connections = AMBIENT) -> Self:
        return cls(settings, run.id, run.user, run.conf, connections=connections)

    def conclude(self, result: Json | None) -> Conclusion:
        if isinstance(self._parsed, Refusal):
            raise self._parsed
        submission = self._parsed.submission.model_dump(mode="json")
        # After an older registry was restored, a live service that it does not know may have the name.
        is_taken = self.services.state(self.row.service_name).phase != "absent"
        with self.while_wanted() as (session, row):
            if is_taken and row.inspection is None:
                row.service_name = renamed(row.service_name, self.settings.longest_service_name)
            if row.submission is None:  # Refused on an earlier try, under other settings.
                row.submission, row.warnings = submission, self._parsed.warnings
            elif Submission.model_validate(row.submission) != self._parsed.submission:
                raise Refusal(f"The run id {row.run_id} belongs to another submission; choose a new one.")
            quotas.require_room(session, self.settings, row.developer_uid, row)
        self.log(
            f"Registered {row.id} for {row.developer_uid}", *(f"Warning: {text}" for text in row.warnings)
        )
        return Conclusion({"submission_id": row.id, "service_name": row.service_name})


def _repo_named_in(conf: Mapping[str, Any]) -> str:
    with suppress(ValueError):
        return location.normalize(str(conf.get("model_repo") or conf.get("model_url") or "")[:1024])
    return ""
