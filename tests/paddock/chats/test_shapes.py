import csv
import io
import json
import math

import pytest

from paddock.chats.sets import chat_key, parse_chats
from paddock.chats.shapes import conversation_of
from paddock.contracts.conversation import Conversation
from paddock.errors import Refusal

SYSTEM, TURNS = "Be brief.", ["Tea, or café?", "Tea.", 'Why "tea"?\nTell me.']
SPOKEN = list(zip(("You", "Bot", "You"), TURNS, strict=True))
OWN = {"memory": SYSTEM, "chat_history": [{"sender": who, "message": text} for who, text in SPOKEN]}


def turns(role, text, names, texts=(SYSTEM, *TURNS)):
    return [{role: name, text: each} for name, each in zip(names.split(), texts, strict=True)]


MESSAGES = turns("role", "content", "system user assistant user")
ROWS = [
    OWN,
    {"conversation": OWN, "winner": "tie"},
    {"messages": MESSAGES, "category": "drinks", "prompt": TURNS[0]},
    {"messages": [each | {"content": [{"type": "text", "text": each["content"]}]} for each in MESSAGES]},
    {"system": SYSTEM, "messages": MESSAGES[1:], "tools": []},
    {"conversations": turns("from", "value", "system human gpt human")},
    {"conversation": turns("role", "content", "developer User Assistant User")},
    {"turns": MESSAGES},
    {"prompt": MESSAGES},
]


def as_csv(row, cell):
    cells = [value if isinstance(value, str) else cell(value) for value in row.values()]
    csv.writer(stream := io.StringIO()).writerows([["", *map(str.title, row)], [0, *cells]])
    return stream.getvalue()


def only(row):
    [chat] = parse_chats(row if isinstance(row, str) else json.dumps(row)).chats
    return chat


@pytest.mark.parametrize("row", ROWS)
def test_every_shape_is_the_same_chat_in_every_format(row):
    assert conversation_of(row) == Conversation.parse(OWN)
    texts = json.dumps(row), json.dumps([row], indent=1), as_csv(row, json.dumps), as_csv(row, repr)
    assert {parse_chats(text).version for text in texts} == {"sha256:9cc51db30a28d1a5"}


def test_a_chats_key_never_changes():
    assert chat_key(Conversation.parse(OWN)) == "5826f8d608e9718d"


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"prompt": "Hi", "category": "greeting", "conversation_id": 7}, ["Hi"]),
        ({"turns": ["Hi", "And?"], "question_id": 81}, ["Hi", "And?"]),
        ({"turns": [{"content": "Hi"}]}, ["Hi"]),
        ({"prompt": "Hi", "system": math.nan, "input": math.nan}, ["Hi"]),
        ("prompt\n[1]", ["[1]"]),
        ('Our chats\nid;Prompt\n7;"Hi; you"', ["Hi; you"]),
    ],
)
def test_a_prompt_and_bare_turns_are_the_users(row, said):
    history = [{"sender": "You", "message": text} for text in said]
    assert only(row).conversation == Conversation.parse({"chat_history": history})


def test_a_prompt_beside_paddocks_other_keys_is_the_scene():
    assert conversation_of({"memory": "A cook.", "prompt": "A kitchen."}).prompt == "A kitchen."


def test_a_final_reply_is_set_aside():
    answered = [*MESSAGES, {"role": "assistant", "content": "It is hot."}]
    assert conversation_of(answered) == conversation_of(OWN)
    whole = conversation_of(answered, keep_reply=True)
    assert conversation_of(whole.model_dump()) == whole != conversation_of(OWN)
    for chat in map(only, ({"messages": answered}, whole.model_dump())):
        assert (chat.conversation, chat.reference) == (conversation_of(OWN), "It is hot.")


def test_a_chat_with_two_reference_replies_is_one_chat():
    rows = [{"messages": [*MESSAGES, {"role": "assistant", "content": reply}]} for reply in "ab"]
    assert only(rows).reference == "a"


def test_the_chats_of_an_array_on_one_line_are_told_apart():
    rows = [{"prompt": "a"}, {"prompt": "b"}]
    assert {chat.id for chat in parse_chats(json.dumps(rows)).chats} == {"line-1", "line-1#2"}
    with pytest.raises(Refusal, match="line 1, chat 3: the user's last message is blank"):
        parse_chats(json.dumps([*rows, {"prompt": " "}]))


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Hi"},
        {"prompt": math.nan},
        {"messages": "Hi"},
        {"messages": ["Hi"]},
        {"messages": []},
        {"messages": MESSAGES[:1]},
        {"messages": [{"role": "tool", "content": "4"}]},
        {"conversations": [{"from": "human", "text": "Hi"}]},
        {"chat_history": ["Hi"]},
        {"prompt": "A kitchen.", "chat_histroy": OWN["chat_history"]},
        {"prompt": "A kitchen.", "memory": "A cook."},
        ["Hi", "Ho"],
        [["Hi"]],
        "question\nHi",
        "",
    ],
)
def test_a_refusal_shows_the_expected_shapes(row):
    with pytest.raises(Refusal, match=r'{"messages": \[{"role": "user", "content": "Hi"}\]}'):
        only(row)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"prompt": "Translate this.", "input": "Hej"}, "input: would not reach the model"),
        ({"messages": MESSAGES, "turns": ["Hi"]}, "messages and turns each hold a chat"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages.0: only text"),
        ({"messages": [{"role": "assistant", "tool_calls": [{}]}]}, "messages.0: calls a tool"),
        ("prompt,kind\nOne line\nand another,poem", "line 2 has 1 value"),
        ("prompt\nTea, please", "line 2 has 2 values"),
    ],
)
def test_no_text_is_silently_lost(row, cause):
    with pytest.raises(Refusal, match=cause):
        only(row)
