"""The commands of tournaments, here and under PADDOCK_URL. Airflow is a stand-in, so nothing is played."""

import csv
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from paddock.actions import dry_run
from paddock.client import Client, Failure, waiting
from paddock.registry import tournament_records
from paddock.settings.roots import add_roots
from tests.paddock.cli.test_both_ways import paddock, refusal, way  # noqa: F401
from tests.paddock.web.played import play_out
from tests.paddock.web.site import listening

# ruff: noqa: F811


@pytest.fixture
def work(site, tmp_path, monkeypatch):
    """The working directory, with a run's folder under a root, and chats."""
    work = tmp_path / "my [work]"
    for step in (100, 20):
        (folder := work / f"runs/17/checkpoint-{step}").mkdir(parents=True)
        (folder / "adapter_model.safetensors").write_text(str(step))
    (work / "eval.jsonl").write_text("".join(json.dumps({"prompt": f"Say {n}."}) + "\n" for n in range(10)))
    add_roots([str(work / "runs")], site.settings.home)
    monkeypatch.chdir(work)
    monkeypatch.setattr(dry_run, "_inspected", lambda *_: [])  # These are no models, and inspecting is slow.
    return work


def test_a_dry_run_lists_a_runs_checkpoints_and_starts_nothing(paddock, site, work):
    models = ("runs/17", "./runs/17/checkpoint-*", "runs/*/checkpoint-*0/")
    options = (
        "--purpose",
        "assistant",
        "--vary",
        "temperature=0.7,1.0",
        "--chats",
        "eval.jsonl",
        "--dry-run",
    )
    plan = paddock("tournament", "run", *models, *options)
    assert sorted((each["step"], each["varied"]["temperature"]) for each in plan["standings"]) == [
        (20, 0.7),
        (20, 1),
        (100, 0.7),
        (100, 1),
    ]
    assert (plan["chats"], plan["replies"], site.airflow.runs, paddock("tournament", "list")) == (
        10,
        40,
        [],
        [],
    )
    assert "17/checkpoint-20 temperature=0.7" in paddock(
        "tournament", "run", *models, *options, as_json=False
    )


def test_a_files_paths_are_read_beside_it_and_options_override_it(paddock, work, monkeypatch):
    lines = [
        "name: run 17",
        "models: runs/17",
        "chats: eval.jsonl",
        "keep: 2",
        "checks: valid_json",
        "vary:",
        "  top_p: 0.9, 1",
        "submission: {generation_params: {best_of: 4}}",
    ]
    (work / "t.yaml").write_bytes("\r\n".join(lines).encode("utf-16"))
    monkeypatch.chdir(work.parent)
    started = paddock(
        "tournament",
        "run",
        work / "t.yaml",
        "--keep",
        1,
        "--set",
        "best_of=1",
        "--check",
        "not_matching=^You:",
    )
    assert (started["state"], started["keep"], started["chats"], len(started["standings"])) == (
        "running",
        1,
        10,
        4,
    )
    assert [(each["valid_json"], each["not_matching"]) for each in started["spec"]["checks"]] == [
        (True, None),
        (False, "^You:"),
    ]
    assert paddock("show", started["standings"][0]["submission_id"])["generation_params"]["best_of"] == 1
    assert paddock("tournament", "show", "run 17")["name"] == "run 17"


def test_a_tournament_is_added_to_listed_and_cancelled(paddock, work):
    paddock("tournament", "run", "runs/17/checkpoint-20", "a/b@v2", "--name", "t")
    assert len(paddock("tournament", "add", "t", "runs/17/checkpoint-100")["standings"]) == 3
    assert "3 waiting" in paddock("tournament", "show", "t", as_json=False)
    assert "belongs to admin" in refusal(paddock, "tournament", "cancel", "t", user="ada")
    assert paddock("tournament", "cancel", "t")["name"] == "t"
    assert [each["name"] for each in paddock("tournament", "list")] == ["t"]
    assert "nothing" in refusal(paddock, "tournament", "show", "nothing")


def test_the_refusal_of_a_folder_names_the_command_that_cures_it(paddock, site, work):
    (work / "runs/17").rename(work / "other run")
    cause = refusal(paddock, "tournament", "run", "other run/checkpoint-20", "--dry-run")
    *command, root = shlex.split(re.search("`(paddock up .*)`", cause)[1])
    assert (command, root) == (["paddock", "up", "--detach", "--model-root"], str(work / "other run"))
    add_roots([root], site.settings.home)
    assert len(paddock("tournament", "run", "other run", "--dry-run")["standings"]) == 2


def test_mistakes_are_refused_by_their_causes(paddock, site, work):
    (work / "t.yaml").write_text("model: [a/b]")
    for arguments, cause in {
        ("t.yaml",): "models: is required",
        ("lost.yaml",): "lost.yaml",
        ("t.yaml", "runs/17"): "is a file, and not a model",
        ("runs/18/checkpoint-1",): "does not exist",
        ("runs/17", "--chats", "lost.jsonl"): "chats: lost.jsonl",
        ("runs/17", "--vary", "temperature"): "as in temperature=0.7,1.0",
        ("runs/17", "--check", "json"): "did you mean valid_json",
        ("runs/17", "--keep", "0"): "keep",
    }.items():
        assert cause in refusal(paddock, "tournament", "run", *arguments), arguments
    assert site.airflow.runs == []


@pytest.fixture
def meanwhile(site, monkeypatch):
    """Has the newest tournament played out while a command waits for it."""

    def arrange(*qualities, **options):
        clock = SimpleNamespace(sleep=lambda _: play_out(site, qualities, **options))
        monkeypatch.setattr(waiting, "time", clock)

    return arrange


def test_waiting_ends_with_the_standings_which_can_be_exported(paddock, work, meanwhile):
    meanwhile(0, 9, 5, text="=1+1\x1b[2J, é")
    shown = paddock(
        "tournament",
        "run",
        "a/x",
        "a/y",
        "a/z",
        "--name",
        "t",
        "--keep",
        1,
        "--chats",
        "eval.jsonl",
        "--wait",
        as_json=False,
    )
    assert re.search(r"1 +a/y +75% +\d+% to 75% +2 +kept", shown)
    assert "a/x: It came 3rd of 3, behind a/y." in shown

    paddock("tournament", "export", "t", "standings.csv", as_json=False)
    paddock("tournament", "export", "t", "replies.csv", "--replies", as_json=False)
    standings, replies = (
        [*csv.DictReader((work / f"{name}.csv").open(newline=""))] for name in ("standings", "replies")
    )
    assert [(row["label"], row["outcome"]) for row in standings] == [
        ("a/y", "kept"),
        ("a/z", "eliminated"),
        ("a/x", "eliminated"),
    ]
    assert (len(replies), {row["reply"] for row in replies}) == (30, {"'=1+1\x1b[2J, é"})
    assert {row["lost"] for row in replies if row["label"] == "a/y"} == {"0"}
    lines = paddock("tournament", "export", "t", "-", "--replies", as_json=False).splitlines()
    assert {json.loads(line)["reply"] for line in lines} == {"=1+1\x1b[2J, é"}
    paddock("tournament", "export", "t", "replies.csv", as_json=False, code=2)


def test_waiting_for_a_tournament_that_fails_exits_with_1(paddock, work, meanwhile):
    meanwhile(0, 0, state="failed")
    assert (
        paddock("tournament", "run", "a/x", "a/y", "--chats", "eval.jsonl", "--wait", code=1)["state"]
        == "failed"
    )


def test_compare_exits_by_its_outcome(paddock, work, meanwhile):
    command = ("compare", "a/x", "a/y", "--chats", "eval.jsonl")
    for qualities, options, outcome, code in [
        ((9, 0), ["--require-better"], "better", 0),
        ((0, 9), [], "worse", 1),
        ((0, 0), ["--require-better"], "undecided", 1),
    ]:
        meanwhile(*qualities)
        result = paddock(*command, *options, code=code)
        assert list(result) == ["outcome", "win_rate", "low", "high", "chats"]
        assert (result["outcome"], result["chats"]) == (outcome, 10)
    assert "a/x cannot be told apart from a/y: it won 50% of 10 chats" in paddock(*command, as_json=False)
    meanwhile(float("nan"), 0)
    assert "No chat was judged" in paddock(*command, code=1)["causes"][0]


def test_the_client_plays_and_compares_with_paths_and_chats_of_its_own(site, work, meanwhile):
    with listening(site.server) as url, Client(url, token="admin") as client:
        tournament = {
            "name": "t",
            "models": [Path("runs/17/checkpoint-20")],
            "chats": ["Hi.", "Why?"],
            "keep": 1,
        }
        assert client.run_tournament(tournament).chats == 2
        with pytest.raises(TimeoutError, match="t is still running"):
            client.wait_for_folders("t", timeout=0)
        meanwhile(0, 9)
        best = client.add_to_tournament("t", "runs/17/checkpoint-100", wait=True).standings[0]
        assert (best.step, best.outcome) == (100, "kept")
        assert client.compare("a/x", "a/y", chats="eval.jsonl").outcome == "worse"
        client.run_tournament(tournament | {"name": "cut"})
        meanwhile(0, state="failed")
        with pytest.raises(Failure, match="cut has ended without a copy of 17/checkpoint-20"):
            client.wait_for_folders("cut")


def test_variants_of_a_submission_have_its_other_settings(site):
    gate = {"chats": "sha256:0123456789abcdef", "checks": ["valid_json"]}
    model = site.add(fields={"formatter": "chatml", "top_k": 7, "system_prompt": "Be brief.", "gate": gate})
    client = site.client("ada")
    answer = client.post("/tournaments", json={"models": [model], "vary": {"temperature": [0.2]}}).json()
    variant, original = (
        client.get(f"/models/{each}").json() for each in (answer["standings"][0]["submission_id"], model)
    )
    assert variant["generation_params"] == original["generation_params"] | {"temperature": 0.2}
    assert [variant[key] for key in ("formatter", "system_prompt")] == [original["formatter"], "Be brief."]


def test_a_page_of_the_list_works_out_only_its_own_standings(site, monkeypatch):
    client, document = site.client("ada"), {"models": [site.add()], "vary": {"top_k": [1]}}
    for name in ("old", "middle", "new"):
        client.post("/tournaments", json=document | {"name": name}).raise_for_status()
    monkeypatch.setattr(tournament_records, "record_of", spy := Mock(wraps=tournament_records.record_of))
    page = client.get("/tournaments?offset=1&limit=1")
    assert [each["name"] for each in page.json()] == ["middle"]
    assert (page.headers["X-Total-Count"], spy.call_count) == ("3", 1)
