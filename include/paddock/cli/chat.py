"""`chat`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.output import AsJson, SubmissionId, emit, say, stderr, warn
from paddock.cli.reach import only_here, reach
from paddock.contracts.status import Status
from paddock.errors import Failure, Refusal

if TYPE_CHECKING:
    from paddock.contracts.conversation import Conversation, Reply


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

    def answer(so_far: "Conversation") -> "Reply":
        with stderr.status("Waiting for the reply"):
            reply = ask(so_far)
        if reply.reasoning_exhausted:
            warn(["The model spent its whole budget for reasoning, and was made to answer from there."])
        return reply

    goes_on = message is not None or not as_json  # Then a reply that ends the file is history too.
    so_far = read_conversation(conversation, keep_reply=goes_on) if conversation else _scene(submission_id)
    if message is not None or as_json:
        reply = answer(so_far if message is None else so_far.then(so_far.user_name, message))
        emit(as_json, reply, reply.model_output)
        return None

    # Nobody should type a message to a model that cannot chat. But an app key may not read a record.
    if not Settings.load().url and (status := reach().get(submission_id).status) != Status.DEPLOYED:
        raise Refusal(f"{submission_id} is {status}; only a deployed model can chat.")
    say(f"Chatting with {submission_id}. Ctrl-D ends it.", "dim")
    while True:
        if so_far.chat_history and not so_far.is_bot(so_far.chat_history[-1]):
            so_far = so_far.then(so_far.bot_name, text := answer(so_far).model_output)
            emit(False, None, f"{so_far.bot_name}: {text}")
        try:
            line = stderr.input(f"{so_far.user_name}: ", markup=False).strip()
        except EOFError:
            return say("")
        if line:
            so_far = so_far.then(so_far.user_name, line)


def read_conversation(file: Path, *, keep_reply: bool = False) -> "Conversation":
    """Read one chat in any shape that a chat set takes."""
    from paddock.chats.shapes import conversation_of
    from paddock.contracts.conversation import MAX_CONVERSATION_BYTES
    from paddock.formats.documents import parse_document
    from paddock.formats.text import file_at, read_whole

    try:
        text = read_whole(file_at(file), MAX_CONVERSATION_BYTES)
        document = parse_document(f'{{"messages": {text}}}' if text.lstrip().startswith("[") else text)
    except Refusal as refusal:
        raise Refusal(f"{file}: {refusal}") from None
    return conversation_of(document, keep_reply=keep_reply)


def opening(file: Path | None) -> "Conversation":
    from paddock.contracts.conversation import Conversation

    return read_conversation(file, keep_reply=True) if file else Conversation(memory="A friendly companion.")


def _scene(submission_id: str) -> "Conversation":
    """Return how a chat without a file opens. Only role-play with no system prompt is given a character."""
    from paddock.contracts.conversation import Conversation

    with suppress(
        Refusal, Failure
    ):  # An app key may not read a record. The chat itself says any other error.
        record = dict(reach().get(submission_id))  # A server of an earlier release has neither field.
        if record.get("purpose") == "assistant" or record.get("system_prompt"):
            return Conversation()
    return opening(None)
