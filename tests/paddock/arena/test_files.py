import csv
import io
import json
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddock.arena.files import read_battles, read_rows, save_rows, write_rows
from paddock.errors import Refusal

ROWS = [{"left": "é", "right": "b", "winner": "left"}, {"left": "b", "right": "c", "winner": "tie"}]
CSV = "left,right,winner\né,b,left\nb,c,tie\n"
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("battles") / "battles.txt"

    def save(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def exported(rows, form):
    write_rows(stream := io.StringIO(newline=""), rows, form)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        *(CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(CSV.replace(",", delimiter) for delimiter in (";", "\t", "|", " , ")),
        *(CSV.replace("\n", end) for end in ("\r\n", "\r", ",,\n", "\n,,\n\n")),
        "sep=;\n" + CSV.replace(",", ";"),
        "Battles, March\n\n" + CSV.strip(),
        "Winner,Model A,MODEL_B\nModel_A,é,b\nTie (bothbad),b,c",
        '"left", "right", "winner"\n"é", "b", "left"\n"b", "c", "tie"',
        CSV.replace("\nb,", "\n\ufeffleft,right,winner\nb,"),
        LINES,
        f"# March\n{LINES}",
        f"\n{LINES}\n".replace("\n", "\r\n").encode("utf-16"),
        LINES.replace('"left"', '"model_a"').replace('"right"', '"model_b"'),
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
)
def test_files_are_read_as_people_save_them(saved, content):
    assert list(read_rows(saved(content))) == ROWS
    battles = read_battles(saved(content))
    assert (battles.names, battles.right.tolist(), battles.score.tolist()) == (
        ["é", "b", "c"],
        [1, 2],
        [1, 0.5],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3", "line 1: expected the columns left,right,winner or .* found 'a,b,c'"),
        ("left,right,winner,Winner\na,b,left,right", "the column winner is given twice"),
        (CSV + "a,b,both", "line 4: the winner must be .* found 'both'"),
        (CSV + "a,b", "line 4: the winner must be .* found nothing"),
        (CSV + '"two\nlines",b,tie\n ,b,tie', "line 6: expected a model's name"),
        (CSV + "a,b,left,x", "line 4 has 4 values for 3 column"),
        (CSV + '"a,b,left\na,b,left\n', "line 4 has an unmatched quote"),
        (CSV.encode("cp1252"), "line 2 is not UTF-8"),
        (CSV.encode("utf-16")[:-1], "it is not text, or is cut short"),
        (b"PK\x03\x04", "it is a workbook"),
        ("left,right,winner,left_length,right_length\na,b,tie,-1,2", "line 2: a reply's length"),
        (LINES + '{"left": \n', "line 3 is not valid JSON"),
        (LINES + "{oops}\n" + LINES, "line 3 is not valid JSON"),
        ("left;right;winner;left_length;right_length\na;b;tie;1.200;2", "line 2: the length 1.200 may"),
        (LINES + '{"left": "a", "left": "b"}', "line 3: the key left is given twice"),
        (LINES + "3", "line 3 is not an object"),
        (LINES + '{"left": "a"}', "line 3: expected the columns"),
        (LINES + '{"left": [], "right": "b", "winner": "tie"}', "line 3: expected a model's name"),
        (LINES + r'{"left": "\ud800", "right": "b", "winner": "tie"}', "line 3: expected a model's name"),
        (json.dumps([*ROWS, {}], indent=1), "line 12: expected the columns"),
        (json.dumps(ROWS, indent=1)[:-1], "it ends at line 12 without the ]"),
        pytest.param('{"a":' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_refusal_names_the_file_and_the_line(saved, content, message):
    with pytest.raises(Refusal, match=f"battles.txt: .*{message}"):
        read_battles(saved(content))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Refusal, match="No such file"):
        read_battles(tmp_path / "none.csv")


def test_lengths_are_numbers_and_other_columns_are_kept(saved):
    path = saved("Judge,left,right,winner,left_length,right_length\n007,a,b,tie,12,30\nme,a,b,tie,NA,NaN\n")
    first, second = read_rows(path)
    assert (first["Judge"], first["left_length"], second["left_length"]) == ("007", 12, None)
    assert read_battles(path).right_length[0] == 30


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_a_spreadsheet_sees_text_as_text(text):
    cells = list(csv.reader(io.StringIO(exported([ROWS[0] | {text: text, "n": -1}], "csv"), newline="")))
    assert [row[3:] for row in cells] == [[f"'{text}", "n"], [f"'{text}", "-1"]]


TEXT = st.text(st.sampled_from("'\"=-@,;\t\r\n a{é\x00\u2028\ufeff"), max_size=6)
NAME = TEXT.map(lambda text: text.replace("\x00", "").strip()).filter(bool)
ROW = {"left": NAME, "right": NAME, "winner": st.sampled_from(["left", "right", "tie"]), "=reply": TEXT}


@pytest.mark.parametrize("form", ["csv", "jsonl"])
@given(rows=st.lists(st.fixed_dictionaries(ROW), max_size=3))
def test_an_export_imports_back_unchanged(saved, form, rows):
    assert list(read_rows(saved(exported(rows, form)))) == rows


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_times_long_text_and_columns_that_only_some_rows_have_are_exported(saved, form):
    rows = [ROWS[0], ROWS[1] | {"at": datetime(2026, 1, 2, tzinfo=UTC), "reply": "x" * 200_000}]
    assert list(read_rows(saved(exported(rows, form))))[1] == rows[1] | {"at": "2026-01-02T00:00:00Z"}


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_saved_file_is_private_from_its_first_byte_and_is_named_once_whole(tmp_path, form):
    path, meanwhile = tmp_path / "battles", []

    def rows():
        meanwhile.extend((each == path, each.stat().st_mode & 0o777) for each in tmp_path.iterdir())
        yield from ROWS

    umask = os.umask(0)
    try:
        save_rows(path, rows(), form)
    finally:
        os.umask(umask)
    assert meanwhile == [(False, 0o600)]
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)
    assert list(read_rows(path)) == ROWS


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_save_that_fails_leaves_nothing(tmp_path, error):
    def rows():
        yield from ROWS * 1000
        raise error

    with pytest.raises(error):
        save_rows(tmp_path / "battles", rows(), "jsonl")
    assert list(tmp_path.iterdir()) == []


def test_a_save_replaces_no_file(tmp_path):
    (path := tmp_path / "battles").write_text("mine")
    with pytest.raises(FileExistsError):
        save_rows(path, ROWS, "csv")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]
