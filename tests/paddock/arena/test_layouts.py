import json

import pytest

from paddock.arena.files import read_battles, read_rows
from paddock.errors import Refusal

ONE_HOT = "model_a,model_b,winner_model_a,winner_model_b,winner_tie\n"
BOTH_ORDERS = "model_1,model_2,g1_winner,g2_winner\n"
ANNOTATED = "cmp_key,annotator1,annotator2,annotator3\n"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "battles").write_text(text)
        return tmp_path / "battles"

    return save


@pytest.mark.parametrize(
    "tie",
    ["Draw", "both_bad", "both bad", "Both-Good", "tie (bothbad)", "tie(both bad)", "tie (inconsistent)"],
)
def test_a_tie_has_many_spellings(saved, tie):
    assert read_battles(saved([{"model_a": "x", "model_b": "y", "winner": tie}])).score.tolist() == [0.5]


@pytest.mark.parametrize(
    "content",
    [
        "model_a,model_b,winner\nx,y,A\nx,y,B\nx,y,draw",
        "model_1,model_2,winner\nx,y,model_1\nx,y,model_2\nx,y,tie",
        "left,right,winner\nx,y,x\nx,y,y\nx,y,tie",
        "left_model,right_model,vote_type\nx,y,leftvote\nx,y,rightvote\nx,y,bothbad_vote",
        ONE_HOT + "x,y,1,0,0\nx,y,0.0,1.0,0E+00\nx,y,FALSE,FALSE,TRUE",
        BOTH_ORDERS + "x,y,model_1,model_1\nx,y,model_2,model_2\nx,y,model_1,model_2",
        ANNOTATED + "x_y,1,1,2\nx_y,2,0,2\nx_y,0,1,2",
    ],
)
def test_every_layout_gives_the_same_battles(saved, content):
    expected = [{"left": "x", "right": "y", "winner": winner} for winner in ("left", "right", "tie")]
    assert list(read_rows(saved(content))) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ONE_HOT + "x,y,1,1,0", "must be 1 and the others 0, but found '1', '1', '0'"),
        (ONE_HOT + "x,y,0,0,0", "must be 1 and the others 0"),
        (ONE_HOT + "x,y,0.7,0.3,1", "must be 1 and the others 0"),
        (BOTH_ORDERS + "x,y,error,model_1", "found 'error'"),
        (ANNOTATED + "x_y_z,1,1,1", "one _ between them"),
        (ANNOTATED + "x_y,1,1,3", "must be 0, 1 or 2"),
        ("left,right,winner\nb,a,a", "may be a side or a model's name"),
        ("left,right,winner\n2,1,1", "found '1'"),
        ("left,right,winner\nx,y,z", "found 'z'"),
    ],
)
def test_a_winner_in_doubt_is_refused(saved, content, cause):
    with pytest.raises(Refusal, match=f"line 2: .*{cause}"):
        read_battles(saved(content))


@pytest.mark.parametrize(
    ("column", "one", "same", "other"),
    [
        ("conversation", {"memory": "", "prompt": "x"}, {"prompt": "x", "memory": ""}, {"prompt": "y"}),
        ("question_id", 0, "0", 1),
        ("Chat", "x", "x", "y"),
    ],
)
def test_battles_on_one_chat_are_known_as_such(saved, column, one, same, other):
    rows = [{"left": "x", "right": "y", "winner": "tie", column: each} for each in (one, other, None, same)]
    assert read_battles(saved(rows)).chat.tolist() == [0, 1, -1, 0]


def test_peoples_published_votes_are_grouped_by_their_prompts(shared):
    battles = read_battles(shared / "data" / "preferences" / "pandalm_half.jsonl")
    assert (len(battles), battles.chat.max() + 1) == (530, 91)
