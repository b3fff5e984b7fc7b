"""`chat`."""

import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId, emit, say, stderr
from paddock.cli.remote import refuse_remote, remote
from paddock.errors import Failure, Refusal

if TYPE_CHECKING:
    from paddock.serving.conversation import Conversation, Reply

REPLY_SECONDS = 600


def chat(
    submission_id: SubmissionId,
    message: Annotated[str | None, typer.Option("--message", "-m", help="Send this, and return.")] = None,
    conversation: Annotated[Path | None, typer.Option(help="A conversation to carry on.")] = None,
    as_json: AsJson = False,
    url: Annotated[str | None, typer.Option(help="Where a port-forward reaches its service.")] = None,
) -> None:
    """Chat with a deployed model. Without --message, it reads lines until Ctrl-D."""
    if as_json and message is None and conversation is None:
        raise Refusal("--json needs --message or --conversation.")
    client = None if url else remote()
    ask = partial(client.chat, submission_id) if client else partial(_ask, submission_id, url)
    if not client:
        _ready_url(submission_id, url)  # So that nobody types a message to a model that cannot chat.
    so_far = opening(conversation)
    if message is not None or as_json:
        with stderr.status("Waiting for the reply"):
            reply = ask(so_far if message is None else so_far.then(so_far.user_name, message))
        emit(as_json, reply, reply.model_output)
        return None

    say(f"Chatting with {submission_id}. Ctrl-D ends it.", "dim")
    while True:
        try:
            line = stderr.input(f"{so_far.user_name}: ", markup=False).strip()
        except EOFError:
            return say("")
        if line:
            so_far = so_far.then(so_far.user_name, line)
            with stderr.status("Waiting for the reply"):
                so_far = so_far.then(so_far.bot_name, text := ask(so_far).model_output)
            emit(False, None, f"{so_far.bot_name}: {text}")


def opening(file: Path | None) -> "Conversation":
    from paddock.serving.conversation import Conversation

    return Conversation.read(file) if file else Conversation(memory="A friendly companion.")


def _ready_url(submission_id: str, forwarded: str | None) -> str:
    from paddock.cli.airflow import require_running
    from paddock.pipeline.health import address_of
    from paddock.registry import submissions
    from paddock.registry.database import open_registry
    from paddock.registry.record import read_record
    from paddock.registry.status import Status
    from paddock.services import open_services
    from paddock.serving.spec import predict_url
    from paddock.settings import Settings

    refuse_remote("--url")
    settings = Settings.load()
    record = read_record(open_registry(settings), submission_id)
    if record.status != Status.DEPLOYED or not record.predict_url:
        raise Refusal(f"{submission_id} is {record.status}; only a deployed model can chat.")
    if forwarded or settings.on_cluster:
        return predict_url(forwarded.rstrip("/"), record.service_name) if forwarded else record.predict_url
    require_running(settings)
    services, deadline = open_services(settings.services_uri), time.monotonic() + settings.ready_timeout
    loading = ("starting", "restarting")
    with stderr.status("Waiting for the service to load"):  # As it does after `paddock up`.
        while services.state(record.service_name).phase in loading and time.monotonic() < deadline:
            time.sleep(0.5)
    with open_registry(settings).reading() as session:
        return address_of(settings, submissions.get(session, record.submission_id))


def _ask(submission_id: str, forwarded: str | None, conversation: "Conversation") -> "Reply":
    from paddock.serving.client import NoReply, ServiceClient

    url = _ready_url(submission_id, forwarded)  # Each time, since a service may stop or move in mid-chat.
    try:
        with ServiceClient(url, REPLY_SECONDS) as client:
            return client.reply(conversation)
    except NoReply as error:
        advice = "See `paddock logs ID --service`."
        if ".svc" in url:
            advice += " From outside the cluster, use `kubectl port-forward` and --url."
        raise Failure("platform", f"The service gave {error}.", advice) from error
