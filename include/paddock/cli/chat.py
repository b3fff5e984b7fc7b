"""`chat`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId, emit, say, stderr
from paddock.cli.reach import only_here, reach
from paddock.contracts.status import Status
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.contracts.conversation import Conversation


def chat(
    submission_id: SubmissionId,
    message: Annotated[str | None, typer.Option("--message", "-m", help="Send this, and return.")] = None,
    conversation: Annotated[Path | None, typer.Option(help="A conversation to carry on.")] = None,
    as_json: AsJson = False,
    url: Annotated[str | None, typer.Option(help="Where a port-forward reaches its service.")] = None,
) -> None:
    """Chat with a deployed model. Without --message, it reads lines until Ctrl-D."""
    from paddock.settings import Settings

    if as_json and message is None and conversation is None:
        raise Refusal("--json needs --message or --conversation.")
    ask = (
        partial(only_here("--url").chat, submission_id, url=url)
        if url
        else partial(reach().chat, submission_id)
    )
    so_far = opening(conversation)
    if message is not None or as_json:
        with stderr.status("Waiting for the reply"):
            reply = ask(so_far if message is None else so_far.then(so_far.user_name, message))
        emit(as_json, reply, reply.model_output)
        return None

    # Nobody should type a message to a model that cannot chat. But an app key may not read a record.
    if not Settings.load().url and (status := reach().get(submission_id).status) != Status.DEPLOYED:
        raise Refusal(f"{submission_id} is {status}; only a deployed model can chat.")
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
    from paddock.contracts.conversation import Conversation

    return Conversation.read(file) if file else Conversation(memory="A friendly companion.")
