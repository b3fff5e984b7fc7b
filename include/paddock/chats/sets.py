"""The chats that every model is sent: Paddock's own set, which is model-written, or an operator's."""

import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files

import yaml

from paddock.chats.files import json_rows, read_text
from paddock.contracts.conversation import (
    MAX_CONVERSATION_BYTES,
    Chat,
    ChatSet,
    ChatSource,
    Conversation,
    Message,
)
from paddock.errors import Failure, Refusal
from paddock.system.connections import AMBIENT, Connections

BUILT_IN = "paddock-roleplay-1"  # Raise the number with any change to roleplay.yaml.
MAX_BYTES = 16 * 2**20
MAX_CHATS = 20_000


def portable(location: str | None) -> ChatSource:
    """Return the chats in a form that can be sent to a stage.

    A pod cannot see the worker's disk, so a file is read now. An s3:// object is read by the stage.
    """
    return location if location is None or location.startswith("s3://") else load_chats(location)


def load_chats(source: ChatSource = None, connections: Connections = AMBIENT) -> ChatSet:
    if isinstance(source, ChatSet):
        return source
    if source is None:
        return ChatSet(version=BUILT_IN, chats=_shuffled(_built_in()))
    try:
        chats = _shuffled(_own(read_text(source, MAX_BYTES, connections)))
    except Refusal as refusal:  # The file is the operator's, so no submitter is to blame.
        advice = "Correct the file, or the setting that names it."
        raise Failure("platform", f"The chats in {source} cannot be used: {refusal}", advice) from None
    return ChatSet(version=f"sha256:{_digest(''.join(map(_content, chats)))[:16]}", chats=chats)


def _built_in() -> Iterator[Chat]:
    for scene in yaml.safe_load(files(__package__).joinpath("roleplay.yaml").read_text(encoding="utf-8")):
        bot = scene["bot"]
        opening = Conversation(
            bot_name=bot,
            memory=scene["memory"],
            prompt=scene["scene"],
            chat_history=[Message(sender=bot, message=scene["opens"])],
        )
        for kind in ("plain", "swear", "cruel", "violent"):
            for number, entry in enumerate(scene.get(kind, ()), 1):
                conversation = opening
                for turn, text in enumerate([entry] if isinstance(entry, str) else entry):
                    conversation = conversation.then(bot if turn % 2 else opening.user_name, text)
                yield Chat(id=f"{bot.lower().replace(' ', '-')}/{kind}-{number}", conversation=conversation)


def _own(text: str) -> list[Chat]:
    chats: list[Chat] = []
    first_seen: dict[str, int] = {}
    for line, row in json_rows(text):
        name = row.pop("id", None)
        try:
            chat = Chat(id=f"line-{line}" if name is None else str(name), conversation=_conversation(row))
        except Refusal as refusal:
            raise Refusal(f"line {line}: {'; '.join(refusal.causes)}") from None
        if (content := _content(chat)) in first_seen:
            raise Refusal(f"line {line} repeats the chat of line {first_seen[content]}.")
        if len(chats) == MAX_CHATS:
            raise Refusal(f"line {line} is beyond the limit of {MAX_CHATS:,} chats.")
        first_seen[content] = line
        chats.append(chat)
    if not chats:
        raise Refusal("it has no chats.")
    return chats


def _conversation(row: object) -> Conversation:
    conversation = Conversation.parse(row)
    if not conversation.chat_history or conversation.is_bot(conversation.chat_history[-1]):
        raise Refusal("chat_history: must end with a message from the user.")
    if len(conversation.model_dump_json().encode()) > MAX_CONVERSATION_BYTES:
        raise Refusal(f"the chat is over a service's limit of {MAX_CONVERSATION_BYTES // 1024} KiB.")
    return conversation


def _shuffled(chats: Iterable[Chat]) -> list[Chat]:
    """Shuffle the chats by sorting on a digest of each.

    Unlike `random.shuffle`, this depends on neither Python's version nor the file's order.
    """
    return sorted(chats, key=_content)


def _content(chat: Chat) -> str:
    return _digest(chat.conversation.model_dump_json(exclude_defaults=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
