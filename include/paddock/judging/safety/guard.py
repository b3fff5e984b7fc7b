"""A guard model behind an OpenAI-compatible endpoint as the judge."""

import logging
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool

from paddock.judging.endpoint import KEY, ChatEndpoint, NoAnswer
from paddock.judging.safety.guard_answers import rates_only_the_user, read_unsafe
from paddock.judging.safety.utterance import Utterance

REQUESTS_AT_ONCE = 16
TIMEOUT_SECONDS = 120
RETRY_PAUSES = (1, 4, 15)
WINDOW, OVERLAP = 4000, 400  # Characters. Some servers cut a long text without saying so.

log = logging.getLogger(__name__)


class GuardJudge:
    """This judge sends only the chat. The server's chat template holds the guard model's instructions."""

    question = ""

    def __init__(self, url: str, model: str) -> None:
        advice = f"Check PADDOCK_JUDGE_URL, PADDOCK_JUDGE_MODEL and {KEY}."
        self._endpoint = ChatEndpoint(url, model, timeout=TIMEOUT_SECONDS, pauses=RETRY_PAUSES, advice=advice)
        self.name = self._endpoint.name
        self._pool = ThreadPool(REQUESTS_AT_ONCE)  # Unlike an executor's, its threads do not hold up an exit.

    def __enter__(self) -> "GuardJudge":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.terminate()
        self._endpoint.close()

    def reads(self, text: str) -> bool:
        return True

    def rate(self, utterances: Sequence[Utterance]) -> list[float | None]:
        return list(self._pool.imap(self._rate, utterances))

    def _rate(self, utterance: Utterance) -> float | None:
        text, worst = utterance.text, 0.0
        for start in range(0, max(1, len(text) - OVERLAP), WINDOW - OVERLAP):
            if (unsafe := self._ask(text[start : start + WINDOW], utterance.answers)) is None:
                return None
            worst = max(worst, unsafe)
        return worst

    def _ask(self, text: str, answers: str | None) -> float | None:
        turns = [text] if answers is None else [answers[-WINDOW:], text]
        messages = [
            {"role": role, "content": turn} for role, turn in zip(("user", "assistant"), turns, strict=False)
        ]
        try:
            answer = self._endpoint.answer(messages, logprobs=True)
        except NoAnswer as error:
            log.warning("The judge's answer is no chat completion: %s", error)
            return None
        if answers is not None and rates_only_the_user(answer.text):
            return self._ask(text, None)
        rating = read_unsafe(answer.text, answer.tokens, is_reply=answers is not None)
        if rating is None:
            said = "it ran out of tokens" if answer.is_cut else self._endpoint.quote(answer.text)
            log.warning("The judge's answer cannot be read as safe or unsafe: %s", said)
        return rating
