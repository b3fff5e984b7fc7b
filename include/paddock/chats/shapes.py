"""Read one chat in any of the shapes in which chats are commonly saved."""

import difflib
import math
from collections.abc import Iterator, Mapping
from typing import Any

from paddock.contracts.conversation import Conversation
from paddock.errors import Refusal

SHAPES = (
    'A chat is one of {"messages": [{"role": "user", "content": "Hi"}]}, '
    '{"conversations": [{"from": "human", "value": "Hi"}]}, {"turns": ["Hi"]}, {"prompt": "Hi"} '
    'and {"chat_history": [{"sender": "You", "message": "Hi"}]}.'
)
LISTS = ("chat_history", "messages", "conversations", "conversation", "turns")  # Keys that hold the turns.

_OWN = ("memory", "chat_history", "bot_name", "user_name")  # Beside any of these, `prompt` is the scene.
_SYSTEM = ("memory", "system", "system_prompt")
_UNSENT = ("tools", "functions", "image", "images")
_BESIDE_A_PROMPT = ("input", "instruction", "context", "history", "question")
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bard", "bing", "bot", "model"), "assistant"),
}


def conversation_of(document: Any, *, keep_reply: bool = False) -> Conversation:
    """Read one chat, in any shape.

    A final assistant turn is set aside unless `keep_reply`. Paddock's own shape is always taken whole.
    """
    if isinstance(document, dict) and document.keys() == {"as_imported"}:  # As an imported battle holds it.
        document = document["as_imported"]
    if isinstance(document, list):
        document = {"messages": document}
    if not isinstance(document, dict):
        raise Refusal(f"expected an object of keys and values. {SHAPES}")
    given = {key: value for key, value in document.items() if value is not None}
    if (key := _key_of_turns(given)) is None:
        return _own(given)
    if key == "conversation" and isinstance(given[key], dict):  # This is how a battle holds its chat.
        return conversation_of(given[key], keep_reply=keep_reply)
    conversation = _converted(given, key)
    return conversation if keep_reply else without_reply(conversation)[0]


def without_reply(conversation: Conversation) -> tuple[Conversation, str | None]:
    """Split a chat into the part that ends with the user's last message, and the reply to it, if any."""
    history = conversation.chat_history
    asked = max((end for end, turn in enumerate(history, 1) if not conversation.is_bot(turn)), default=0)
    if asked in (0, len(history)):
        return conversation, None
    return conversation.with_history(history[:asked]), "\n\n".join(turn.message for turn in history[asked:])


def _key_of_turns(given: Mapping[str, Any]) -> str | None:
    """Return the key that holds the turns, or None for a chat in Paddock's own shape."""
    if len(keys := [key for key in LISTS if key in given and isinstance(given[key], list | dict)]) > 1:
        raise Refusal(f"{keys[0]} and {keys[1]} each hold a chat. Keep one of them.")
    if keys:
        return None if keys[0] == "chat_history" else keys[0]
    # A misspelt key must be refused, and must not leave a scene to be taken for the user's message.
    is_own = any(difflib.get_close_matches(str(key)[:80].lower(), _OWN + LISTS, cutoff=0.9) for key in given)
    if "prompt" in given and not is_own:
        return "prompt"
    return next((key for key in LISTS[1:] if key in given and not isinstance(given[key], int)), None)


def _own(given: dict[str, Any]) -> Conversation:
    try:
        return Conversation.parse(given)
    except Refusal as refusal:
        if "chat_history" in given and not any(cause.startswith("chat_history") for cause in refusal.causes):
            raise
        raise Refusal(*refusal.causes[:5], SHAPES) from None


def _converted(given: Mapping[str, Any], key: str) -> Conversation:
    """Convert another tool's shape. Its other keys, such as a category, say nothing to the model."""
    given = {name: value for name, value in given.items() if name == key or not _is_nan(value)}
    for other in _UNSENT + (_BESIDE_A_PROMPT if key == "prompt" else ()):
        if given.get(other) not in (None, "", [], "[]"):
            raise Refusal(f"{other}: would not reach the model. Put its text in a message, or remove it.")
    turns = list(_turns(given[key], key))
    system = [_text(given[name], name) for name in _SYSTEM if name in given]
    system += [text for role, text, _ in turns if role == "system"]
    default = Conversation()
    names = {
        "assistant": given.get("bot_name", default.bot_name),
        "user": given.get("user_name", default.user_name),
    }
    names |= {role: name for role, _, name in turns if name and role in names}
    if names["assistant"] == names["user"]:
        raise Refusal(f"{key}: the user and the assistant have the same name. Change one.")
    return Conversation.parse(
        {
            "memory": "\n\n".join(dict.fromkeys(filter(None, system))),
            "chat_history": [
                {"sender": names[role], "message": text} for role, text, _ in turns if role in names
            ],
            "bot_name": names["assistant"],
            "user_name": names["user"],
        }
    )


def _turns(turns: Any, key: str) -> Iterator[tuple[str, str, Any]]:
    """Yield each turn's role, text and speaker's name."""
    if key == "prompt" and not isinstance(turns, list):
        yield "user", _text(turns, key), None
        return
    if not isinstance(turns, list):
        raise Refusal(f"{key}: must be a list. {SHAPES}")
    unmarked = "user" if key in ("turns", "prompt") else None  # These list what the user says.
    for number, turn in enumerate(turns):
        place = f"{key}.{number}"
        if unmarked and isinstance(turn, str):
            turn = {"content": turn}
        if not isinstance(turn, dict):
            raise Refusal(f"{place}: must say who speaks, and what. {SHAPES}")
        if turn.get("tool_calls") or turn.get("function_call"):
            raise Refusal(f"{place}: calls a tool, and only text is supported.")
        speaker = _first(turn, "role", "from", "sender", "speaker") or unmarked
        if (role := _ROLES.get(str(speaker).strip().lower())) is None:
            found = "missing" if speaker is None else f"{speaker!r:.40}"
            raise Refusal(f"{place}: the role must be system, user or assistant, but is {found}. {SHAPES}")
        yield role, _text(_first(turn, "content", "value"), place), turn.get("name")


def _is_nan(value: Any) -> bool:
    """Return whether the value is NaN, which is how pandas writes an empty cell."""
    return isinstance(value, float) and math.isnan(value)


def _first(turn: Mapping[str, Any], *keys: str) -> Any:
    return next((turn[key] for key in keys if turn.get(key) is not None), None)


def _text(content: Any, place: str) -> str:
    if type(content) in (str, int, float) and not _is_nan(content):
        return str(content)
    if not isinstance(content, list):
        raise Refusal(f"{place}: has no text. {SHAPES}")
    texts = [part.get("text") if isinstance(part, dict) else part for part in content]
    if not all(isinstance(text, str) for text in texts):
        raise Refusal(
            f'{place}: only text is supported, so each part must be {{"type": "text", "text": "…"}}.'
        )
    return "\n".join(map(str, texts))
