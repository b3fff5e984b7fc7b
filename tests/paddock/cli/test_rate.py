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
