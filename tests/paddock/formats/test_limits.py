"""Past each limit of a file there is a refusal that names it, within a cap on memory and CPU time."""

import json
from pathlib import Path

import pytest

from paddock.arena import files
from paddock.chats import table
from paddock.chats.sets import load_chats
from paddock.contracts.conversation import Conversation
from paddock.errors import Failure, Refusal
from paddock.formats import rows, tables, text
from paddock.submission.formatter import PYGMALION
from tests.capped import FILE, run_capped

CHECK, RATE = ("check", FILE, "--offline"), ("rate", FILE)
PROMPT, CLASSIFY = ("prompt", "a/b", FILE), ("classify", FILE, "--column", "text")
IMPORT = ("battles", "import", FILE, "--pool", "people")
FOR_EVER = None

HEADER = "left,right,winner\n"
OBJECT = '{"left":"a","right":"b","winner":"tie"}'
WIDE = json.dumps({"left": "a", "right": "b", "winner": "tie", "conversation": "Hello. " * 300})
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
MERGES = "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))
ECHOING = {"model_repo": "a/b", "formatter": PYGMALION.model_dump() | {"user_template": "{message}" * 900}}

CASES = {
    "an endless submission": (CHECK, "", "#", FOR_EVER, "limit of 256 KiB"),
    "an alias bomb": (CHECK, LAUGHS, "", 0, "more than 4 YAML aliases"),
    "a merge bomb": (CHECK, MERGES, "", 0, "more than 4 YAML aliases"),
    "dense YAML": (PROMPT, "a:\n", "- a\n", 250_000, "more than 100,000 YAML keys"),
    "deep JSON": (CHECK, '{"a":', "[", 200_000, "nested too deeply"),
    "deep YAML": (CHECK, "a:\n", "- ", 100_000, "nested too deeply"),
    "JSON that just parses": (CHECK, '{"a":' + "[" * 500 + "]" * 500 + "}", "", 0, "limit is 64 levels"),
    "a deep literal": (CHECK, "submission_id: x\nformatter: {'a': " + "-" * 200_000, "1}", 1, "not a Python"),
    "a page of spaces": (
        CHECK,
        "formatter: {'a': 1}\nb: x" + " " * 250_000,
        "y",
        1,
        "model_repo: is required",
    ),
    "a long number": (CHECK, '{"top_k": ', "9", 200_000, "number in it is too long"),
    "a template that multiplies": (CHECK, json.dumps(ECHOING), "", 0, "{message} more than 8 times"),
    "an endless conversation": (PROMPT, "", " ", FOR_EVER, "limit of 1 MiB"),
    "an endless table": (CLASSIFY, "text\n", "Hello\n", FOR_EVER, "limit of 64 MiB"),
    "an endless line": (RATE, HEADER, "a,", FOR_EVER, "limit of 16,777,216 characters"),
    "an open quote": (RATE, HEADER + '"', "a,b,left\n", FOR_EVER, "limit of 16,777,216 characters"),
    "endless blank rows": (RATE, HEADER, " " * 99 + "\n", FOR_EVER, "limit of 16,777,216 characters"),
    "endless zeros": (RATE, "", "\0", FOR_EVER, "limit of 16,777,216 characters"),
    "an endless object": (RATE, '[{"left": "', "a", FOR_EVER, "limit of 16,777,216 characters"),
    "endless comments": (
        RATE,
        '{"left":"a","right":"b","winner":"tie"}',
        "# no more\n",
        FOR_EVER,
        "limit of 16",
    ),
    "an endless list": (RATE, "[", OBJECT + ",", FOR_EVER, "limit of 256 MiB"),
    "endless JSON Lines": (RATE, "", OBJECT + "\n", FOR_EVER, "limit of 256 MiB"),
    "endless CSV": (RATE, HEADER, "a,b,tie\n", FOR_EVER, "more than 20,000,000 rows"),
    "an endless list to import": (IMPORT, "[", OBJECT + ",", FOR_EVER, "more than 1,000,000 rows"),
    "endless CSV to import": (IMPORT, HEADER, "a,b,tie\n", FOR_EVER, "more than 1,000,000 rows"),
    "endless chats to import": (IMPORT, "", WIDE + "\n", FOR_EVER, "limit of 256 MiB"),
    "endless nesting": (RATE, '{"left": ', "[", FOR_EVER, "nested too deeply"),
    "many models": (
        RATE,
        HEADER + "".join(f"a,m{n},tie\n" for n in range(2000)),
        "a,b,tie\n",
        FOR_EVER,
        "2,000",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_command_refuses(settings, case):
    *run, cause = CASES[case]
    code, said = run_capped(*run)
    assert (code, cause in said) == (2, True), said[:500]


@pytest.mark.parametrize(
    ("conversation", "cause"),
    [
        ({"memory": "x" * 100_001}, "memory: should have at most 100000"),
        ({"chat_history": [{"sender": "You", "message": "x" * 100_001}]}, "message: should have at most"),
        ({"chat_history": [{"sender": "You", "message": ""}] * 10_001}, "at most 10000 items"),
    ],
)
def test_a_conversation_has_limits(conversation, cause):
    with pytest.raises(Refusal, match=cause):
        Conversation.parse(conversation)


def test_an_endless_chat_set_is_refused():
    with pytest.raises(Failure, match="limit of 16 MiB"):
        load_chats("/dev/zero")


def test_rows_are_counted_up_to_the_limit_and_no_further(tmp_path, monkeypatch):
    (path := tmp_path / "rows").write_text(HEADER + "a,b,tie\n" * 3)
    for module, limit, read in (
        (files, "MAX_BATTLES", lambda: files.read_battles(path)),
        (table, "MAX_ROWS", lambda: table.read_column(str(path), "left")),
    ):
        monkeypatch.setattr(module, limit, 3)
        assert len(read()) == 3
        monkeypatch.setattr(module, limit, 2)
        with pytest.raises(Refusal, match="more than 2 "):
            read()


NESTED = {"left": "a", "right": "b", "winner": "tie", "votes": [{"winner": "tie"}] * 3, "chat": OBJECT}
LAYOUTS = {  # What stands before the rows, a row, what stands between two, and what after them.
    "CSV": (HEADER, "a,b,tie", "\n", ""),
    "a title and blank rows": (f"March\n\nOurs\n{HEADER}", "é,b,tie", "\r\n,,\r\n\r\n", "\n,,\n"),
    "quotes": ("left,right,winner,chat\r", '"a","b","tie","one\n""two""\nthree"', "\r", "\r"),
    "JSON Lines": ("", OBJECT, "\n", "\n"),
    "a nested list": ("[", json.dumps(NESTED, indent=1), ",", "]"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("block_bytes", [7, 2**18])
def test_one_row_too_many_is_refused_before_the_rows_are_parsed(tmp_path, monkeypatch, layout, block_bytes):
    before, row, between, after = LAYOUTS[layout]
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(rows, "_GLANCE_ROWS", 5)
    (path := tmp_path / "rows").write_bytes((before + between.join([row] * 100) + after).encode())
    assert len(list(files.read_rows(path, 100))) == 100
    parsed = []
    with pytest.raises(Refusal, match="more than 99 rows"):
        parsed.extend(files.read_rows(path, 99))
    assert len(parsed) < 10


@pytest.mark.parametrize(
    "content", [HEADER + "a,b,tie\n" * 50 + "a,b,c,d", OBJECT * 50 + '{"right": 1}' + OBJECT]
)
def test_a_table_is_counted_before_it_is_parsed(tmp_path, monkeypatch, content):
    monkeypatch.setattr(rows, "_GLANCE_ROWS", 5)
    monkeypatch.setattr(table, "MAX_ROWS", 50)
    (path := tmp_path / "rows").write_text(content)
    with pytest.raises(Refusal, match="more than 50 rows"):
        table.read_column(str(path), "left")


def test_the_limit_on_a_pipe_does_not_hold_for_a_file(tmp_path, monkeypatch):
    (path := tmp_path / "rows").write_text(HEADER + "a,b,tie\n" * 50_000)

    def piped():
        with path.open() as stream:
            monkeypatch.setattr("sys.stdin", stream)
            return files.read_battles(Path("-"))

    assert len(piped()) == 50_000
    monkeypatch.setattr(tables, "MAX_PIPED_BYTES", 1024)
    assert len(files.read_battles(path)) == 50_000
    with pytest.raises(Refusal, match=r"limit of 1 KiB\. .* save it as a file"):
        piped()
