"""A request of each stage."""

from paddock.contracts.artifacts import Pinned
from paddock.contracts.battles import BattleRequest, Docket, Pairing
from paddock.contracts.build import InspectRequest, QuantizeRequest, UploadRequest
from paddock.contracts.conversation import Conversation
from paddock.contracts.deployment import DeployRequest, RemoveRequest
from paddock.contracts.judges import BattleJudge
from paddock.contracts.measures import StressRequest
from paddock.contracts.service import ServiceSpec
from paddock.submission.model import GenerationParams, Submission

REPO = Pinned(name="team/model", version="1")


def inspect(repo="team/model", **fields):
    return InspectRequest(submission=Submission(model_repo=repo, **fields), default_reward_repo="a/b")


def quantize(source=REPO, device="cpu"):
    return QuantizeRequest(source=source, scheme="fp8", artifact_uri="file:///a", device=device)


def upload():
    return UploadRequest(source=REPO, scheme="fp8", artifact_uri="file:///a", quantized={})


def stress_check():
    return StressRequest(predict_url="http://a", requests=1, timeout=1, rounds=1, p95_limit=None)


def battle(url=None, message=""):
    pairing = Pairing(battle_id="1", conversation=Conversation(memory=message), predict_urls=("a", "b"))
    return BattleRequest(
        dockets=[Docket(pairings=[pairing], judge=BattleJudge(model="a/b", url=url))],
        concurrency=1,
        timeout=1,
    )


def deploy():
    spec = ServiceSpec(
        name="a-v1",
        model_uri="",
        end_tokens=[],
        formatter="chat_template",
        generation_params=GenerationParams(),
    )
    return DeployRequest(services_uri="", spec=spec, reward=None)


def remove():
    return RemoveRequest(services_uri="", service_names=["a-v1"])
