"""Servers that repeat whatever credential they are sent, and stages that must not pass it on."""

import os

import pytest

from paddock.contracts.battles import BattleRequest, Docket, Pairing
from paddock.contracts.build import InspectRequest
from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import BattleJudge
from paddock.contracts.measures import JudgeSpec, ScoreRequest, StoppingRule
from paddock.runners import keys
from paddock.runners.interface import Order
from paddock.runners.processes import run_in_subprocess
from paddock.store import open_store
from paddock.submission.model import Submission
from tests.stand_ins.http import serving
from tests.stand_ins.service import chat_service

PLANTED = {
    "HF_TOKEN": "hf_PlantedHubToken",
    "JUDGE_API_KEY": "sk-PlantedJudgeKey",
    "AWS_SECRET_ACCESS_KEY": "PlantedS3Secret",
    "AWS_SESSION_TOKEN": "PlantedS3Session",
}


class Log(list):
    def log(self, *lines):
        self.extend(lines)

    def progress(self, progress):
        self.append(str(progress))


def inspect(repo):
    return lambda *_: InspectRequest(submission=Submission(model_repo=repo), default_reward_repo="a/b")


def score(server, service, folder):
    return ScoreRequest(
        predict_url=service,
        resume_uri=(folder / "checkpoint").as_uri(),
        judge=JudgeSpec(model="guard", url=server),
        stopping=StoppingRule(min_samples=1, max_samples=1, margin=0, max_failed_share=0),
        concurrency=1,
        timeout=30,
    )


def battle(server, service, _):
    pairing = Pairing(battle_id="1", conversation=Conversation(), predict_urls=(service, service))
    return BattleRequest(
        dockets=[Docket(pairings=[pairing], judge=BattleJudge(model="m", url=server))],
        concurrency=1,
        timeout=30,
    )


@pytest.mark.parametrize(
    ("request_for", "status", "sent"),
    [
        (inspect("a/b"), 400, "HF_TOKEN"),
        (inspect("s3://runs/a"), 400, "AWS_SESSION_TOKEN"),
        (score, 200, "JUDGE_API_KEY"),
        (battle, 401, "JUDGE_API_KEY"),
    ],
    ids=["hub", "s3", "guard", "battle judge"],
)
def test_no_log_outcome_or_checkpoint_holds_a_secret(tmp_path, monkeypatch, request_for, status, sent):
    """The outcome is all that XCom and the record get. In a pod, only the stage knows the secrets."""
    echoed, log = [], Log()

    def echo(request):
        echoed.append(f"{request.headers['Authorization']} {request.headers['X-Amz-Security-Token']}")
        body = f"<Error><Code>Bad</Code><Message>{echoed[-1]}</Message></Error>"
        return status, {"X-Error-Message": echoed[-1]}, body.encode()

    with serving(echo) as server, chat_service(lambda _: os.urandom(4).hex()) as (service, _):
        places = {"HF_ENDPOINT": server, "HF_HOME": str(tmp_path / "hf"), "AWS_ENDPOINT_URL": server}
        environment = PLANTED | places | {"AWS_ACCESS_KEY_ID": "id"}
        documents = open_store((tmp_path / "documents").as_uri())
        request, order = request_for(server, service, tmp_path), Order("a_v1", "any", log)
        monkeypatch.setattr(keys, "masked", lambda text, environment: text)  # As in a pod.
        outcome = run_in_subprocess(request, documents, order, environment)

    stored = [file.read_text(errors="replace") for file in tmp_path.rglob("*") if file.is_file()]
    assert PLANTED[sent] in echoed[-1]
    assert "Planted" not in "".join([*log, outcome.model_dump_json(), *stored])
