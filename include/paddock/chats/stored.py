"""Keep an uploaded chat set in the store, under its digest."""

import re

from paddock.contracts.conversation import ChatSet
from paddock.errors import Refusal
from paddock.store import Store

_REFERENCE = re.compile(r"sha256:([0-9a-f]{16})")


def keep(store: Store, chat_set: ChatSet) -> None:
    store.at("chats").save(_key(chat_set.version), chat_set)


def read(store: Store, reference: str) -> ChatSet:
    if (found := store.at("chats").load(_key(reference), ChatSet)) is None:
        raise Refusal(f"chats: the store has no chat set {reference}. Upload the file again.")
    return found


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def _key(reference: str) -> str:
    if not is_reference(reference):
        raise Refusal("chats: must be what an upload answered with, such as sha256:0123456789abcdef.")
    return f"{reference.removeprefix('sha256:')}.json"
