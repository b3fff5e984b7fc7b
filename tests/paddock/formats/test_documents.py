import json

import pytest
import yaml

from paddock.errors import Refusal
from paddock.formats.documents import read_document
from paddock.submission.parsing import parse_submission

DOCUMENT = {
    "model_repo": "a/b",
    "model_name": "café",
    "generation_params": {"temperature": 0.5, "best_of": 2, "stopping_words": ["\n", "no"]},
}
JSON = json.dumps(DOCUMENT, indent=2, ensure_ascii=False)
PAGE = "".join(f"{key}: {value}\n" for key, value in DOCUMENT.items())


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_document(tmp_path / "file", 4096)

    return read


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        JSON.encode("utf-8-sig"),
        JSON.replace("\n", "\r\n").encode("utf-16"),
        JSON.replace("]", "],"),
        f"// tried on Monday\n{JSON}",
        f"```json\n{JSON}\n```\n",
        repr(DOCUMENT),
        yaml.safe_dump(DOCUMENT).replace("'no'", "no"),
        PAGE,
        f"submission_id: a-b_v1\r\n{PAGE}Resubmit model\nstatus: in the log\nstatus: again",
    ],
)
def test_a_submission_reads_the_same_however_it_was_saved(read, content):
    assert parse_submission(read(content), []).submission == parse_submission(DOCUMENT, []).submission


def test_a_real_record_page_gives_the_submission_behind_it(read, shared):
    page, original = (
        parse_submission(read((shared / "examples" / name).read_bytes()), []).submission
        for name in ("record_page.txt", "submission.json")
    )
    assert page == original


def test_yaml_keeps_a_revision_as_it_was_written(read):
    assert read("model_repo: a/b\nrevision: 1.10")["revision"] == "1.10"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "found nothing"),
        ("[]", "found a list"),
        ('{"a": 1\n"b": 2}', "line 2"),
        ('{"a": 1, "a": 2}', "given twice"),
        ("a: 1\na: 2", "given twice"),
        ("hf_token: 'hf_secret\nb: [", "not valid YAML"),
        ("a: &a [1]\nb: [*a, *a, *a, *a, *a]", "aliases"),
        ("a: 1\nb:\xa02\nc: 3", "no-break spaces"),
        (b"PK\x03\x04", "workbook"),
        ("a: &a [*a]", "neither JSON nor YAML"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("submission_id: x\nformatter: {'a': open('f')}", "not a Python literal"),
        ("[" * 4000, "nested too deeply"),
        ("name: café".encode("cp1252"), "not UTF-8"),
        ("#" * 5000, "limit of 4 KiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        read(content)
    assert "hf_secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Top-P: 1", {"Top-P": "1"}),
        ("revision: null", {"revision": None}),
        ("model_name: x # y", {"model_name": "x"}),
    ],
)
def test_yaml_with_an_inline_mapping_is_not_taken_for_a_record_page(read, line, expected):
    assert read(f"generation_params: {{'top_k': 3}}\n{line}") == {
        "generation_params": {"top_k": "3"},
        **expected,
    }
