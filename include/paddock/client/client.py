"""One method for each thing that the API does."""

import time
import uuid
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import to_jsonable_python

from paddock.client.connection import Connection, path
from paddock.client.record import Record
from paddock.errors import Failure, NotFound, Refusal
from paddock.registry.status import Status
from paddock.serving.conversation import Conversation, Reply
from paddock.web.bodies import AppKey, Ballot, Feedback, Identity, LogLine, NewAppKey, Run, Vote, Winner

if TYPE_CHECKING:
    from paddock.settings import Settings

POLL_SECONDS = 1.0
OUTAGE_SECONDS = 300  # How long a wait outlasts a server that is away.

_RUN_CHECK_POLLS = 15


class Client:
    """Input that is turned away raises `Refusal`, and work that fails raises `Failure`.

    With no `url`, it reaches what the command line would: PADDOCK_URL, or else the Paddock of `paddock up`.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        username: str | None = None,
        password: str | None = None,
        timeout: float = 180,
    ) -> None:
        credentials = (username, password) if username and password else None
        if not (url and (token or credentials)):
            from paddock.settings import Settings

            configured = _configured(Settings.load(), url)
            url, token, credentials = (
                (configured[0], token, credentials) if token or credentials else configured
            )
        self._api = Connection(url, token, credentials, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._api.close()

    def whoami(self) -> Identity:
        return Identity.model_validate(self._api.get("me"))

    def submit(
        self,
        submission: str | Mapping[str, Any],
        *,
        wait: bool = False,
        timeout: float | None = None,
        idempotency_key: str | None = None,
        **fields: Any,
    ) -> Record:
        """Submit a repo or a whole submission, with `fields` such as `best_of` laid over it."""
        document: dict[str, Any] = (
            {"model_repo": submission} if isinstance(submission, str) else {**submission}
        )
        if isinstance(params := document.get("generation_params"), Mapping):  # Or the two would disagree.
            document["generation_params"] = {key: params[key] for key in params if key not in fields}
        record = self._once("models/submit", to_jsonable_python({**document, **fields}), idempotency_key)
        return self.wait(record.submission_id, timeout=timeout) if wait else record

    def resubmit(
        self, submission_id: str, *, wait: bool = False, idempotency_key: str | None = None
    ) -> Record:
        record = self._once(path("models", submission_id, "resubmit"), None, idempotency_key)
        return self.wait(record.submission_id) if wait else record

    def wait(self, submission_id: str, *, timeout: float | None = None) -> Record:
        """Until it is no longer pending. Raises `Failure` if it failed, and `TimeoutError` past `timeout`."""
        started = time.monotonic()
        for record in self.follow(submission_id):
            if (
                record.status == Status.PENDING
                and timeout is not None
                and time.monotonic() - started > timeout
            ):
                raise TimeoutError(f"{submission_id} is still pending after {timeout:g} s. It carries on.")
        if record.status == Status.FAILED and (failure := record.failure):
            message = f"{record.submission_id} failed at {failure.stage}: {failure.message}"
            raise Failure(failure.fault, message, failure.advice)
        return record

    def follow(self, submission_id: str) -> Iterator[Record]:
        """Its record again and again, ending with the first that is not pending."""
        polls, run_ended = 0, False
        while True:
            yield (record := Record.model_validate(self._patiently(path("models", submission_id))))
            if record.status != Status.PENDING:
                return
            if run_ended:
                raise Failure("platform", f"The run of {submission_id} ended unsettled.", "Resubmit it.")
            if (polls := polls + 1) % _RUN_CHECK_POLLS == 0:
                run_ended = self._has_ended(record)
            time.sleep(POLL_SECONDS)

    def get(self, submission_id: str) -> Record:
        return Record.model_validate(self._api.get(path("models", submission_id)))

    def models(
        self, *, status: str | None = None, developer_uid: str | None = None, group: str | None = None
    ) -> Iterator[Record]:
        """Newest first."""
        found = self._api.each("models", status=status, developer_uid=developer_uid, group=group)
        return map(Record.model_validate, found)

    def leaderboard(self, *, group: str | None = None, pool: str | None = None) -> Iterator[Record]:
        """Best first in each ranking group."""
        return map(Record.model_validate, self._api.each("leaderboard", group=group, pool=pool))

    def logs(self, submission_id: str, *, offset: int = 0, everything: bool = False) -> Iterator[LogLine]:
        lines = self._api.each(path("models", submission_id, "logs"), offset=offset, everything=everything)
        return map(LogLine.model_validate, lines)

    def feedback(self, submission_id: str, *, offset: int = 0, limit: int = 50) -> Feedback:
        return Feedback.model_validate(
            self._api.get(path("feedback", submission_id), offset=offset, limit=limit)
        )

    def deactivate(self, submission_id: str, *, wait: bool = False) -> Record:
        return self._act(path("models", submission_id, "deactivate"), wait, Status.INACTIVE)

    def redeploy(self, submission_id: str, *, wait: bool = False) -> Record:
        return self._act(path("models", submission_id, "redeploy"), wait, Status.DEPLOYED)

    def teardown(self, submission_id: str, *, wait: bool = False) -> Record:
        return self._act(path("models", submission_id, "teardown"), wait, Status.TORNDOWN)

    def pin(self, submission_id: str, pinned: bool = True) -> Record:
        return self._act(path("models", submission_id, "pin" if pinned else "unpin"))

    def promote(self, submission_id: str, name: str) -> Record:
        return self._act(path("models", submission_id, "promote"), body={"name": name})

    def roll_back(self, name: str) -> Record:
        return self._act(path("names", name, "rollback"))

    def remove_name(self, name: str) -> Record:
        return self._act(path("names", name, "remove"))

    def chat(self, submission_id: str, conversation: str | Conversation | Mapping[str, Any]) -> Reply:
        """Text is taken as the user's first message."""
        return Reply.model_validate(
            self._api.post(path("models", submission_id, "chat"), _chat(conversation))
        )

    def ask(self, conversation: str | Conversation | Mapping[str, Any], group: str = "single") -> Ballot:
        return Ballot.model_validate(self._api.post("battles", _chat(conversation), group=group))

    def vote(self, battle_id: str, winner: Winner, voter: str | None = None) -> Vote:
        route, body = path("battles", battle_id, "vote"), {"winner": winner, "voter": voter}
        return Vote.model_validate(self._api.request("POST", route, body, repeatable=True).json())

    def create_key(self, name: str) -> NewAppKey:
        return NewAppKey.model_validate(self._api.post("keys", {"name": name}))

    def list_keys(self) -> list[AppKey]:
        return [*map(AppKey.model_validate, self._api.each("keys"))]

    def revoke_key(self, name: str) -> AppKey:
        return AppKey.model_validate(self._api.post(path("keys", name, "revoke")))

    def _once(self, route: str, body: Any, key: str | None) -> Record:
        """There is always a key, so that an answer that was lost can be asked for again."""
        if key and not (key.isascii() and key.isprintable()):
            raise Refusal("The idempotency key must be printable ASCII.")
        headers = {"Idempotency-Key": (key or "").strip() or uuid.uuid4().hex}
        return Record.model_validate(
            self._api.request("POST", route, body, headers=headers, repeatable=True).json()
        )

    def _act(self, route: str, wait: bool = True, wanted: Status | None = None, body: Any = None) -> Record:
        response = self._api.request("POST", route, body)
        before = Record.model_validate(response.json())
        if not (wait and (location := response.headers.get("Location"))):
            return before
        while (run := self._run(location.rpartition("/paddock/api/")[2])).state not in ("success", "failed"):
            time.sleep(POLL_SECONDS)
        record = self.get(before.submission_id)
        if run.state == "failed":
            for stage in record.stages:
                if stage.failure and stage not in before.stages:
                    raise Failure("platform", stage.failure.message, stage.failure.advice)
            raise Failure(
                "platform", f"The run {run.run_id} of {run.dag} failed.", "Read its logs in Airflow."
            )
        if wanted and record.status != wanted:
            message = (
                f"{record.submission_id} is {record.status}: another run is doing this, or has overtaken it."
            )
            raise Failure("platform", message, "Follow its record.")
        return record

    def _run(self, route: str) -> Run:
        return Run.model_validate(self._patiently(route))

    def _has_ended(self, record: Record) -> bool:
        try:
            return self._run(path("runs", "submit_model", record.run_id)).state in ("success", "failed")
        except NotFound:  # `reconcile` will fail it.
            return False

    def _patiently(self, route: str) -> Any:
        deadline = time.monotonic() + (OUTAGE_SECONDS if self._api.has_answered else 0)
        while True:
            try:
                return self._api.get(route)
            except Failure as failure:
                if not failure.diagnosis.transient or time.monotonic() > deadline:
                    raise


def _chat(conversation: str | Conversation | Mapping[str, Any]) -> Any:
    return to_jsonable_python(
        Conversation().then("You", conversation) if isinstance(conversation, str) else conversation
    )


def _configured(settings: "Settings", url: str | None) -> tuple[str, str | None, tuple[str, str] | None]:
    if url := url or settings.url or settings.airflow_url:
        password = settings.airflow_password.get_secret_value()
        return (
            url,
            settings.token.get_secret_value(),
            (settings.airflow_username, password) if password else None,
        )
    from paddock.local.instance import connect

    login = connect(settings).login
    return login.url, None, (login.username, login.password)
