import io
import json
from types import SimpleNamespace

import pytest

from paddock.cli import chat
from paddock.contracts.conversation import Reply
from paddock.contracts.record import Record
from paddock.contracts.status import Status

SAID = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]


@pytest.fixture
def asked(monkeypatch, settings):
    """The conversations that reach a stand-in for an installation with one assistant."""
    conversations = []

    def answer(_, conversation):
        conversations.append(conversation)
        return Reply(model_input="", model_output="Hello", input_tokens=1, candidates=[])

    record = Record.model_construct(status=Status.DEPLOYED, purpose="assistant")
    monkeypatch.setattr(chat, "reach", lambda: SimpleNamespace(chat=answer, get=lambda _: record))
    return conversations


def test_an_assistant_is_given_no_character(asked):
    chat.chat("id", message="Hi")
    assert asked[0].memory == ""


@pytest.mark.parametrize("document", [SAID, {"messages": SAID}])
def test_a_files_last_reply_is_history_only_if_the_chat_goes_on(asked, tmp_path, document):
    (file := tmp_path / "chat.json").write_text(json.dumps(document))
    chat.chat("id", conversation=file, as_json=True)
    chat.chat("id", conversation=file, message="Tea")
    assert [[turn.message for turn in each.chat_history] for each in asked] == [["Hi"], ["Hi", "Yes?", "Tea"]]


def test_a_file_that_ends_with_the_user_is_answered_before_a_line_is_read(
    asked, tmp_path, monkeypatch, capsys
):
    (file := tmp_path / "chat.json").write_text(json.dumps(SAID[:1]))
    monkeypatch.setattr("sys.stdin", io.StringIO())
    chat.chat("id", conversation=file)
    assert capsys.readouterr().out == "Bot: Hello\n"
