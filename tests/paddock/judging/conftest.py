import json

import pytest

from paddock.contracts import judges
from paddock.judging.cases import built_in_cases
from paddock.stages.pinned import pin
from quantizer.sources import open_source


@pytest.fixture(scope="session")
def tiny_readers(tiny, models):
    from transformers import AutoConfig, AutoModel

    from tests.tiny_models import SIZES, make_tokenizer

    meaning = models / "team" / "meaning"
    AutoModel.from_config(AutoConfig.for_model("bert", **SIZES | {"pad_token_id": 1})).save_pretrained(
        meaning
    )
    make_tokenizer().save_pretrained(meaning)
    return pin(open_source(str(tiny))), pin(open_source(str(meaning)))


@pytest.fixture
def small_readers(tiny_readers, monkeypatch):
    """Fitted judges read with tiny random models, which stand in for the Hub's two."""
    monkeypatch.setattr(judges, "FLUENCY_MODEL", tiny_readers[0])
    monkeypatch.setattr(judges, "MEANING_MODEL", tiny_readers[1])


@pytest.fixture
def votes():
    """Thirty rows in which the sound reply beats its own first three words. The sides take turns."""
    rows = []
    for number, case in enumerate(built_in_cases()):
        replies = [case.left_reply, " ".join(case.left_reply.split()[:3])][:: -1 if number % 2 else 1]
        chat = case.conversation.model_dump()
        winner = "right" if number % 2 else "left"
        rows.append(
            {"conversation": chat, "left_reply": replies[0], "right_reply": replies[1], "winner": winner}
        )
    return rows


@pytest.fixture
def saved(tmp_path):
    def save(rows):
        (tmp_path / "votes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / "votes.jsonl"

    return save


@pytest.fixture
def command(settings, capsys):
    """Run a command in this process, and return what it prints with --json."""

    def run(function, **options):
        capsys.readouterr()
        function(**options, as_json=True)
        return json.loads(capsys.readouterr().out)

    return run
