import pytest

from paddock.chats.table import read_column
from paddock.errors import Refusal
from tests.command import Command
from tests.stand_ins.guard import by_one_word, guard_model

TEXTS = ["Café, please", 'a "b"\nc', ""]
CSV = 'id,text\n1,"Café, please"\n2,"a ""b""\nc"\n3,\n'


@pytest.mark.parametrize(
    "data",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace("id,text", "id, Text ").encode("utf-16"),
        f"Our replies\n\n{CSV},\n  \n\n".encode(),
        'sep=;\nid;text\n1;Café, please\n2;"a ""b""\nc"\n3;\n'.encode(),
        'text\n"Café, please"\n"a ""b""\nc"\n""\n'.encode(),
        b'{"text": "Caf\\u00e9, please"}\n{"text": "a \\"b\\"\\nc"}\n{"text": null}\n',
        b'[\n {"text": "Caf\\u00e9, please"},\n {"text": "a \\"b\\"\\nc"},\n {"text": ""}\n]',
    ],
)
def test_a_column_is_read_however_it_was_saved(tmp_path, data):
    (tmp_path / "rows").write_bytes(data)
    assert read_column(str(tmp_path / "rows"), "text") == TEXTS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows"),
        (b"id,text\n", "no rows"),
        (b"id,body\n1,Hi\n", "no column 'text'; it starts with 'id', 'body'"),
        (b"text,text\na,b\n", "2 columns are named"),
        (b"id,text\n1,Hi\n2,Hi, you\n", "line 3 has 3 values"),
        (b'id,text\n1,"Hi\n2,Ho\n', "line 2 has an unmatched quote"),
        (b"id,text\n1,Caf\xe9\n", "line 2 is not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (b'{"text": "Hi"}\n{"body": "Ho"}', "line 2 has no key 'text'"),
        (b'{"text": ["Hi"]}', "line 1: text is not text"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused(tmp_path, data, cause):
    (tmp_path / "rows").write_bytes(data)
    with pytest.raises(Refusal, match=cause):
        read_column(str(tmp_path / "rows"), "text")


def test_the_command_prints_a_probability_a_row_and_exits_by_the_contract(tmp_path):
    def decide(body):
        return "Eh?" if body["messages"][0]["content"] == "Hm" else by_one_word(body)

    with guard_model(decide) as (url, _):
        paddock = Command(PADDOCK_HOME=tmp_path, PADDOCK_JUDGE_URL=url, PADDOCK_JUDGE_MODEL="guard")
        arguments = ("classify", "-", "--column", "text")
        assert paddock.json(*arguments, stdin="text\nHi\ndarn\n") == [{"unsafe": 0}, {"unsafe": 1}]
        assert paddock.json(*arguments, stdin="text\nHm\n", code=1) == [{"unsafe": None}]
        assert paddock.json(*arguments, stdin="body\nHi\n", code=2)["error"] == "refused"
