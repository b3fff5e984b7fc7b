"""Follow one candidate that reasons, and say what is to be drawn for it next."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from paddock.serving.front.cutting import Answer, Cutters
from paddock.serving.front.reasoning import ANSWER_MARKS, Marks

MAX_GAP_TOKENS = 16  # Between the reasoning and the answer.


@dataclass(frozen=True)
class Allowance:
    reasoning_tokens: int
    answer_tokens: int
    stopping_words: list[str]  # They are sought only in the answer.


class Draft:
    """A draft is reasoning, then a gap of blank lines or marks, then the answer.

    An engine knows nothing of these parts, so it may stop too early or too late. The draft keeps only the
    tokens that its allowance admits, and the engine is asked again until the draft is finished.
    """

    def __init__(
        self,
        marks: Marks,
        allowance: Allowance,
        decode: Callable[[list[int]], str],
        cutters: Cutters,
        *,
        is_open: bool,
    ) -> None:
        self.marks = marks
        self.tokens: list[int] = []
        self._allowance, self._decode, self._cutters = allowance, decode, cutters
        self._text = ""
        self._ended = self._exhausted = False
        # How many tokens there were once the block was opened, once it was closed, and before the answer.
        self._opened: int | None = 0 if is_open else None
        self._closed: int | None = None
        self._begun: int | None = None

    def take(self, tokens: list[int], *, ended: bool = False) -> None:
        """Take all the tokens so far. `ended` says that an end token followed them."""
        marks, self.tokens = self.marks, tokens
        self._text = self._decode(tokens)
        if self._opened is None:
            self._opened = self._first(lambda text: marks.opening in text or marks.closing in text)
        if self._closed is None:
            closed = self._first(lambda text: marks.closing in text)
            self._closed = closed if closed is not None and closed <= self._last_of_reasoning else None
        if self._closed is not None and self._begun is None:
            first = self._first(lambda text: bool(self._split(text)[0]))
            if first is not None or len(tokens) >= self._closed + MAX_GAP_TOKENS:
                self._begun = min((first or len(tokens) + 1) - 1, self._closed + MAX_GAP_TOKENS)
        if (excess := -self.room) > 0:
            self.tokens = tokens[:-excess]
            self._text = self._decode(self.tokens)
        self._ended = ended and excess <= 0

    @property
    def is_reasoning(self) -> bool:
        return self._closed is None

    @property
    def must_be_closed(self) -> bool:
        """Return whether the model has spent its budget, or has ended its turn inside the block."""
        return self.is_reasoning and (self._ended or self.room <= 0)

    @property
    def is_finished(self) -> bool:
        return not self.is_reasoning and (self._is_stopped or self.room <= 0)

    @property
    def room(self) -> int:
        """Return how many more tokens the present part may take."""
        if self.is_reasoning:
            return self._last_of_reasoning - len(self.tokens)
        return self._allowance.answer_tokens - (0 if self._begun is None else len(self.tokens) - self._begun)

    @property
    def stopping_words(self) -> list[str]:
        """Return the words at which the engine should end the present part."""
        return [self.marks.closing] if self.is_reasoning else self._allowance.stopping_words

    def close(self, encode: Callable[[str], list[int]]) -> None:
        """Close the block as the model would have, and drop all after it, so that the answer comes next."""
        marks = self.marks
        if self._closed is None:
            self._exhausted = not self._ended
            tokens = self.tokens + encode(marks.before + marks.closing + marks.after)
        else:
            tokens = self.tokens[: self._closed] + encode(marks.after)
        self._closed, self._begun = len(tokens), None
        self.take(tokens)

    def answer(self, *, is_final: bool) -> Answer:
        """Return the reasoning and the answer: if more is to come, only as much as cannot change."""
        marks = self.marks
        text, ends = self._split(self._text)
        of_reasoning = self._cutters.of([marks.closing], [marks.opening, *marks.noise])
        closed_again = [marks.closing] if self._exhausted else []  # A model may not see that it was cut off.
        of_answer = self._cutters.of([*self._allowance.stopping_words, *ends], closed_again)
        reasoning = of_reasoning.settled if self.is_reasoning else of_reasoning.cut
        return Answer(
            text=of_answer.cut(text) if is_final else of_answer.settled(text),
            tokens=len(self.tokens),
            stopped=self._is_stopped,
            reasoning=reasoning(self._text) or None,
            reasoning_tokens=len(self.tokens) if self._begun is None else self._begun,
            reasoning_exhausted=self._exhausted,
        )

    @property
    def _last_of_reasoning(self) -> int:
        return (self._opened or 0) + self._allowance.reasoning_tokens

    @property
    def _is_stopped(self) -> bool:
        text, ends = self._split(self._text)
        return self._ended or any(word in text for word in (*self._allowance.stopping_words, *ends))

    def _split(self, text: str) -> tuple[str, list[str]]:
        """Return the answer in the text without the gap, and the mark that is to end it if there is one."""
        marks = self.marks
        answer = text.partition(marks.closing)[2].lstrip()
        while answer.startswith(marks.opening):  # A second block is no answer either.
            answer = answer.partition(marks.closing)[2].lstrip()
        for opening, closing in ANSWER_MARKS.items():
            if answer.startswith(opening):
                return answer.removeprefix(opening).lstrip(), [closing]
        is_undecided = any(opening.startswith(answer) for opening in (marks.opening, *ANSWER_MARKS))
        return "" if is_undecided else answer, []

    def _first(self, holds: Callable[[str], bool]) -> int | None:
        """Return the fewest tokens of whose text something holds, or None if it does not hold yet."""
        if not holds(self._text):
            return None
        return bisect_left(range(len(self.tokens)), True, key=lambda n: holds(self._decode(self.tokens[:n])))
