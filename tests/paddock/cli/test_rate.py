import json

import pytest
from typer.testing import CliRunner

from paddock.cli.app import app
from tests.command import Command

BATTLES = "left,right,winner\n[red]a\x1b,b,left\nb,b,tie\n"


@pytest.fixture
def rate(tmp_path):
    def run(battles, *options):
        (file := tmp_path / "battles.csv").write_text(battles)
        return CliRunner().invoke(app, ["rate", str(file), *options])

    return run


def test_rate_prints_a_list_best_first():
    best, worst = Command().json("rate", "-", stdin=BATTLES)
    assert best.keys() >= {"name", "rating", "low", "high", "battles", "wins"}
    assert (best["wins"], worst["name"], worst["battles"], worst["flags"]) == (1, "b", 1, ["winless"])


def test_rate_shows_names_as_text_and_warns_of_self_battles(rate):
    done = rate(BATTLES)
    assert "[red]a\ufffd" in done.stdout
    assert "left out: 1" in done.stderr


def test_rate_warns_of_a_name_that_is_spelt_in_two_ways(rate):
    assert "'a b' and 'A\\xa0b' are rated as two" in rate("left,right,winner\na b,c,tie\nA\xa0b,c,tie").stderr


@pytest.mark.parametrize(
    ("battles", "options", "cause"),
    [
        (BATTLES, ["--prior", "0"], "no finite rating"),
        (BATTLES, ["--control-length"], "left_length and right_length"),
        ("", [], "holds no battle"),
    ],
)
def test_rate_refuses_what_it_cannot_rate(rate, battles, options, cause):
    done = rate(battles, "--json", *options)
    assert done.exit_code == 2
    assert cause in json.loads(done.stdout)["causes"][0]


EXPORT = """left,right,winner,pool,voter,left_score,reason
a,b,left,judged,old,0.5,Longer.
a,b,right,judged,new,,
a,b,right,judged,new,,
a,b,tie,people,ann,,
a,b,tie,people,bo,,
"""


def test_rate_refuses_to_mix_judges_and_names_them(rate):
    done = rate(EXPORT, "--json")
    assert done.exit_code == 2
    assert "new (2), people (2), old (1). Choose one with --judge" in json.loads(done.stdout)["causes"][0]
    assert "no verdict of ann" in json.loads(rate(EXPORT, "--json", "--judge", "ann").stdout)["causes"][0]


@pytest.mark.parametrize(
    ("judge", "best"), [("old", ("a", 1, 0)), ("new", ("b", 2, 0)), ("people", ("a", 0, 2))]
)
def test_rate_takes_one_judge_of_an_export(rate, judge, best):
    first, _ = json.loads(rate(EXPORT, "--json", "--judge", judge).stdout)
    assert (first["name"], first["wins"], first["ties"]) == best


def test_rate_says_when_it_pools_another_tools_judges(rate):
    done = rate("model_a,model_b,winner,judge\na,b,tie,expert_1\na,b,tie,expert_2\n")
    assert done.exit_code == 0
    assert "expert_1 (1), expert_2 (1) are rated together" in done.stderr
