"""The client, and the command line through it, against the app on a socket."""

import json
import subprocess
import sys

import pytest
from fastapi import Request, Response
from typer.testing import CliRunner

from paddock.cli.app import app
from paddock.client import Client, Failure, NotFound, Refusal, client, connection
from paddock.errors import Diagnosis
from paddock.registry import submissions, timeline
from paddock.registry.status import Status
from tests.paddock.web.site import listening
from tests.stand_ins.service import chat_service


@pytest.fixture
def url(site, monkeypatch):
    monkeypatch.setattr(client, "POLL_SECONDS", 0.001)
    monkeypatch.setattr(connection, "PAUSES", (0,))
    with listening(site.server) as url:
        yield url


def test_the_client_imports_nothing_heavy():
    code = "import sys, paddock.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"airflow", "torch", "numpy", "sqlalchemy", "fastapi", "boto3"}.intersection(loaded.split())


def test_waiting_ends_in_the_failure_or_the_timeout_or_with_the_run(site, url):
    ada = Client(url, token="ada")
    with pytest.raises(TimeoutError):
        ada.submit("team/model", best_of=2, wait=True, timeout=0)
    site.airflow.state = "failed"
    with pytest.raises(Failure, match="ended unsettled"):
        ada.wait("team-model_v1")
    with site.registry.transaction() as session:
        cause = Diagnosis(fault="submitter", message="No weights.", advice="Upload them.")
        timeline.fail(session, submissions.get(session, "team-model_v1"), "inspect", cause, "airflow")
    with pytest.raises(Failure, match="failed at inspect: No weights"):
        ada.wait("team-model_v1")
    assert ada.get("team-model_v1").best_of == 2


def test_fields_are_laid_over_a_whole_submission(url):
    document = {"model_repo": "team/model", "generation_params": {"best_of": 4, "top_k": 5}}
    params = Client(url, token="ada").submit(document, best_of=2).generation_params
    assert (params["best_of"], params["top_k"], document["generation_params"]["best_of"]) == (2, 5, 4)


def test_an_expired_token_is_renewed_and_a_lost_answer_submits_once(site, monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0,))
    tokens, lost = iter(["expired", "ada"]), []
    site.server.post("/auth/token")(lambda: {"access_token": next(tokens)})

    @site.server.middleware("http")
    async def lose_one(request: Request, call_next):
        response = await call_next(request)
        if site.airflow.runs and not lost:
            lost.append(response)
            return Response(status_code=502)
        return response

    with listening(site.server) as url:
        assert Client(url, username="ada", password="p").submit("team/model").submission_id == "team-model_v1"
    assert (len(lost), len(site.airflow.runs)) == (1, 1)


def test_every_page_is_read_and_an_id_cannot_change_the_route(site, url, monkeypatch):
    monkeypatch.setattr(connection, "_PAGE", 2)
    ids, ada = [site.add() for _ in range(5)], Client(url, token="ada")
    assert [record.submission_id for record in ada.models()] == ids[::-1]
    for odd in ("..", "", f"{ids[0]}?x", "a/b"):
        with pytest.raises(NotFound):
            ada.get(odd)
    with pytest.raises(Refusal, match="PADDOCK_ADMINS"):
        ada.create_key("ios")


def test_commands_work_through_the_api_and_open_no_registry(site, url, tmp_path):
    elsewhere = {"PADDOCK_URL": url, "PADDOCK_TOKEN": "admin", "PADDOCK_HOME": str(tmp_path / "laptop")}

    def paddock(*arguments, code=0):
        done = CliRunner().invoke(app, [*arguments, "--json"], env=elsewhere, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return json.loads(done.stdout)

    with chat_service(lambda _: "hello") as (service, _):
        model, other = site.add(url=service), site.add(url=service)
        assert paddock("chat", model, "-m", "hi")["model_output"] == "hello"
        vote = paddock("battles", "vote", paddock("battles", "ask", "-m", "hi")["battle_id"], "left")
    assert {vote["left"], vote["right"]} == {each["submission_id"] for each in paddock("leaderboard")}
    first, again = (paddock("submit", "me/new", "--idempotency-key", "k") for _ in range(2))
    assert first == again == paddock("show", "me-new_v1") == paddock("list", "--status", "pending")[0]
    assert paddock("resubmit", model)["developer_uid"] == "admin"
    assert paddock("promote", model, "--as", "production")["aliases"] == {"production": None}
    assert paddock("pin", other)["pinned"]
    assert paddock("logs", other)[0]["text"] == "Pinned by admin"
    assert "promoted as production" in paddock("teardown", model, code=2)["causes"][0]
    assert paddock("deactivate", other)["status"] == Status.INACTIVE
    site.airflow.state = "failed"
    assert "teardown_model failed" in paddock("teardown", other, "--wait", code=1)["causes"][0]
    assert paddock("keys", "create", "ios")["key"].endswith(paddock("keys", "revoke", "ios")["hint"])
    assert "PADDOCK_URL" in paddock("logs", model, "--service", code=2)["causes"][0]
    elsewhere |= {"PADDOCK_URL": f"{url}/paddock", "PADDOCK_TOKEN": "ada"}  # A process keeps a URL's client.
    for chore in ("retire", "reconcile"):
        assert "PADDOCK_ADMINS" in paddock(chore, "--dry-run", code=2)["causes"][0]
    assert not (tmp_path / "laptop").exists()
