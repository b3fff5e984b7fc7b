import json
import socket
import subprocess
import sys

import pytest

from paddock.registry import aliases, submissions, timeline
from tests.command import Command
from tests.paddock.web.site import Site
from tests.stand_ins.http import serving
from tests.stand_ins.hub import COMMIT, Hub


@pytest.fixture
def paddock(settings, tiny_reward):
    return Command(PADDOCK_DEFAULT_REWARD_REPO=tiny_reward)


@pytest.fixture
def hub(paddock, tiny, tmp_path):
    with serving(hub := Hub(tiny)) as url:
        paddock.environment |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": ""}
        yield hub


def test_check_prints_a_submission_that_passes_check(paddock):
    checked = paddock.json(
        "check", "-", "--offline", stdin="model_url: https://huggingface.co/a/b\nhf_token: hf_x"
    )
    assert (checked["submission"]["model_repo"], len(checked["warnings"])) == ("a/b", 2)
    assert paddock.json("check", "-", "--offline", stdin=json.dumps(checked["submission"])) == checked | {
        "warnings": []
    }


def test_check_shows_the_stopping_words_that_would_be_used(paddock, tiny):
    def words(*options, **fields):
        submission = json.dumps({"model_repo": str(tiny), "best_of": 1} | fields)
        return paddock.json("check", "-", *options, stdin=submission)["submission"]["generation_params"][
            "stopping_words"
        ]

    assert (words(), words("--offline"), words("--offline", formatter="vicuna")) == ([], None, ["\n"])


def test_check_pins_the_commit_and_moves_no_weights(paddock, hub, tiny):
    model = paddock.json("check", "Team/Open")["model"]
    assert (model["repo"], model["commit"], model["architecture"]) == (
        "team/open",
        COMMIT,
        "LlamaForCausalLM",
    )
    assert 0 < hub.sent["model.safetensors"] < (tiny / "model.safetensors").stat().st_size / 100


@pytest.mark.parametrize(
    ("repo", "cause"),
    [
        ("team/absent", "not found"),
        ("team/private", "or is private"),
        ("team/gated", "is gated"),
        ("hf.co/team/open/tree/v9", "no revision 'v9'"),
    ],
)
def test_check_refuses_a_repo_that_it_cannot_read(paddock, hub, repo, cause):
    assert cause in paddock.run("check", repo, code=2).stderr


def test_a_hub_that_is_down_is_not_the_submitters_fault(paddock):
    with serving(lambda _: (503, {}, b"")) as url:
        paddock.environment["HF_ENDPOINT"] = url
        assert "did not answer" in paddock.run("check", "team/open", code=1).stderr


def test_prompt_prints_what_the_model_would_read(paddock, tiny, tmp_path):
    (tmp_path / "chat.yaml").write_text("bot_name: Ada\nchat_history:\n- {sender: You, message: '[red]{x}'}")
    submission = json.dumps({"model_repo": str(tiny), "formatter": "pygmalion"})
    made = paddock.json("prompt", "-", tmp_path / "chat.yaml", stdin=submission)
    assert made["model_input"] == "Ada's Persona: \n####\n\n<START>\nYou: [red]{x}\nAda:"
    assert 10 < made["input_tokens"] <= len(made["model_input"])


def test_quantize_takes_a_repo_and_reports(paddock, hub, tmp_path):
    report = paddock.json("quantize", "team/open", tmp_path / "out", "--scheme", "q4")
    assert (report["scheme"], report["unquantized"]["lm_head.weight"]) == ("int4", "output head")
    assert report["bytes_out"] < report["bytes_in"]
    assert (tmp_path / "out/tokenizer.json").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["check", "missing.json"], 2, "No such file"),
        (["check", "/etc", "--offline"], 2, "PADDOCK_MODEL_ROOTS"),
        (["quantize", "a/b", "out", "--scheme", "fp9"], 2, "must be one of"),
        (["show", "nothing_v1"], 2, "no submission nothing_v1"),
        (["submit", "a/b"], 1, "paddock up"),
    ],
)
def test_what_cannot_be_done_is_said_with_the_right_exit_code(paddock, arguments, code, cause):
    assert cause in paddock.json(*arguments, code=code)["causes"][0]


def test_logs_and_resubmit_take_a_promoted_name(paddock, settings):
    site = Site(settings)
    model = site.add()
    with site.registry.transaction() as session:
        aliases.point(session, "production", submissions.get(session, model), None)
        timeline.write_log(session, model, "inspect", ["Hello"])
    assert [line["text"] for line in paddock.json("logs", "production")] == ["Hello"]
    assert paddock.json("logs", "production", "--service") == []
    assert "paddock up" in paddock.run("resubmit", "production", code=1).stderr


def test_up_names_a_port_that_is_taken(paddock):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in paddock.run("up", "--detach", "--port", taken.getsockname()[1], code=2).stderr


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("cli.app", {"sqlalchemy", "httpx"}), ("actions.interface", {"numpy", "fastapi"})],
)
def test_a_command_starts_without_importing_what_only_others_need(module, unwanted):
    code = f"import sys, paddock.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not unwanted.intersection(loaded.split())
