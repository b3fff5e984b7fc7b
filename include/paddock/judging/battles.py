"""Judge which of two replies is better: by scoring each, or by asking a chat model behind an endpoint."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from paddock.contracts.judges import BattleJudge, Case, Verdict
from paddock.errors import Failure
from paddock.judging.chat_judge import ChatJudge, NoVerdict
from quantizer.errors import UnusableModel

REQUESTS_AT_ONCE = 8

Outcome = Verdict | NoVerdict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Judge:
    name: str  # Its verdicts are stored and rated under this, so it changes whenever they could.
    decide: Callable[[Sequence[Case]], Sequence[Outcome]]
    is_endpoint: bool = False

    def verdicts(self, cases: Sequence[Case]) -> list[Outcome]:
        """Return each case's verdict, or the reason that it has none."""
        evident = [_evident(case) for case in cases]
        decided = iter(self.decide([case for case, known in zip(cases, evident, strict=True) if not known]))
        return [known or next(decided) for known in evident]


def open_judge(spec: BattleJudge, key: str | None = None) -> Judge:
    """Load a judge. An endpoint is sent `key`, or else the environment's."""
    if spec.url:
        return _endpoint(ChatJudge(spec, key))
    import torch  # It takes seconds, and an endpoint does without.

    from paddock.judging.scorers import open_scorer

    if spec.gpus and not torch.cuda.is_available():
        log.warning(
            "Warning: torch finds no CUDA device, so the judge uses the CPU. Check the GPU and the image."
        )
    try:
        return Judge(*open_scorer(spec, "cuda" if spec.gpus and torch.cuda.is_available() else "cpu"))
    except UnusableModel as error:
        raise Failure(
            "platform", f"The judge of battles cannot be used: {error.cause}", error.advice
        ) from error


def needs_asking(case: Case) -> bool:
    return _evident(case) is None


def _evident(case: Case) -> Verdict | None:
    """Decide a case that needs no judge. Some judges would take an empty reply for a good one."""
    left, right = case.left_reply.strip(), case.right_reply.strip()
    if left == right:
        return Verdict(winner="tie", reason="The replies are the same.")
    if not (left and right):
        winner, loser = ("left", "right") if left else ("right", "left")
        return Verdict.model_validate({"winner": winner, "reason": f"The {loser} reply is empty."})
    return None


def _endpoint(judge: ChatJudge) -> Judge:
    def ask(case: Case) -> Outcome:
        try:
            return judge.verdict(case)
        except NoVerdict as error:
            return error

    def decide(cases: Sequence[Case]) -> list[Outcome]:
        pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        try:
            return list(pool.map(ask, cases))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    return Judge(judge.name, decide, is_endpoint=True)
