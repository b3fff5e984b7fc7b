"""What the `score` stage is asked to do."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from paddock.errors import Failure, Refusal
from paddock.scoring.chats import ChatSource, portable
from paddock.scoring.spec import JudgeSpec, StoppingRule

if TYPE_CHECKING:
    from paddock.settings import Settings


class ScoreRequest(BaseModel):
    stage: Literal["score"] = "score"
    predict_url: str
    checkpoint_uri: str  # A prefix in the store that outlives a try.
    chats: ChatSource = None
    judge: JudgeSpec
    stopping: StoppingRule
    concurrency: int
    timeout: float


def score_request(settings: "Settings", predict_url: str, checkpoint_uri: str) -> ScoreRequest:
    """Progress at `checkpoint_uri` is resumed, so it must be a place of this model's own."""
    try:
        judge = settings.judge
    except Refusal as refusal:
        raise Failure("platform", str(refusal), "Correct the setting.") from None
    return ScoreRequest(
        predict_url=predict_url,
        checkpoint_uri=checkpoint_uri,
        chats=portable(settings.score_chats),
        judge=judge,
        stopping=StoppingRule(
            min_samples=settings.score_min_samples,
            max_samples=max(settings.score_min_samples, settings.score_max_samples),
            margin=settings.score_margin,
            max_failed_share=settings.score_max_failed_share,
        ),
        concurrency=settings.score_concurrency,
        timeout=settings.score_timeout,
    )
