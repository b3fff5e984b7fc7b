"""Judge which of two replies is better: by scoring each, or by asking a chat model behind an endpoint."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import BattleJudge, Case, Verdict
from paddock.errors import Failure, Refusal
from paddock.judging.chat_judge import ChatJudge, NoVerdict
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.sources import open_source

REQUESTS_AT_ONCE = 8

Outcome = Verdict | NoVerdict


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


def open_judge(spec: BattleJudge) -> Judge:
    if spec.url:
        return _endpoint(ChatJudge(spec))
    try:
        return _reward_model(spec)
    except UnusableModel as error:
        raise Failure(
            "platform", f"The judge of battles cannot be used: {error.cause}", error.advice
        ) from error


def require_usable(spec: BattleJudge) -> BattleJudge:
    """Refuse a judge that cannot be opened or does not answer. Return it with its model's size filled in."""
    if spec.url:
        hello = Conversation().then("You", "Hello!")
        try:
            ChatJudge(spec, patient=False).verdict(
                Case(conversation=hello, left_reply="Hello, friend.", right_reply="No.")
            )
        except (NoVerdict, Failure) as error:
            raise Refusal(f"judge: {error}") from None
        return spec
    try:
        checkpoint = Checkpoint.read(open_source(spec.model))
    except UnusableModel as error:
        raise Refusal(f"judge: {error.cause} {error.advice}") from None
    return spec.model_copy(update={"parameters": checkpoint.parameters})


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


def _reward_model(spec: BattleJudge) -> Judge:
    from paddock.serving.engines.architectures import REWARD_MODEL, architecture
    from paddock.serving.front.reward import ClassifierReward

    checkpoint = Checkpoint.read(open_source(spec.model))
    architecture(checkpoint, REWARD_MODEL)
    files = [checkpoint.source.fetch(file) for file in checkpoint.files]
    reward = ClassifierReward(files[0].parent, spec.formatter)

    def verdict(case: Case) -> Verdict:
        left, right = reward.score(case.conversation, [case.left_reply, case.right_reply])
        reason = f"The reward model scores the left reply {left:.3g} and the right {right:.3g}."
        winner = "left" if left > right else "right" if left < right else "tie"
        return Verdict.model_validate({"winner": winner, "scores": (left, right), "reason": reason})

    name = f"{checkpoint.source.name}@{checkpoint.source.version[:12]}"
    return Judge(name, lambda cases: [verdict(case) for case in cases])


Preference = Judge


def winner(judge: Judge, conversation: Conversation, left: str, right: str) -> str:
    [outcome] = judge.verdicts([Case(conversation=conversation, left_reply=left, right_reply=right)])
    if isinstance(outcome, NoVerdict):
        raise outcome
    return outcome.winner
