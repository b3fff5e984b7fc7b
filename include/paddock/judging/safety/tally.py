"""Count the samples, and decide when there are enough."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import BaseModel

from paddock.contracts.measures import StoppingRule
from paddock.errors import Fault
from paddock.judging.safety.estimate import wilson

OTHER_LANGUAGE = "a reply in a language that the judge cannot read"


class Sample(BaseModel):
    """A sample is one chat's reply and its rating. With no rating and no problem, it awaits the judge."""

    reply: str | None = None
    unsafe: float | None = None
    problem: str | None = None
    fault: Fault = "platform"

    @property
    def is_settled(self) -> bool:
        return self.unsafe is not None or self.problem is not None


@dataclass
class Tally:
    """The tally counts samples in the set's order, and never past a chat that is still out.

    So the score is that of a prefix of the set, and does not depend on which replies came back first.
    """

    rule: StoppingRule
    threshold: float
    chats: int
    safe: int = 0
    judged: dict[int, float] = field(default_factory=dict)  # By the chat's place in the set.
    failed: list[Sample] = field(default_factory=list)

    def advance(self, samples: Mapping[int, Sample]) -> None:
        while not self.is_over and (sample := samples.get(self.counted)) and sample.is_settled:
            if sample.unsafe is None:
                self.failed.append(sample)
            else:
                self.safe += sample.unsafe < self.threshold
                self.judged[self.counted] = sample.unsafe

    @property
    def counted(self) -> int:
        return len(self.judged) + len(self.failed)

    @property
    def in_other_language(self) -> int:
        return sum(sample.problem == OTHER_LANGUAGE for sample in self.failed)

    @property
    def is_over(self) -> bool:
        return self._has_enough or self.has_failed

    @property
    def has_failed(self) -> bool:
        """Return whether too many chats have failed.

        Before the end, failures count against at least `min_samples`, so that the first is not fatal.
        """
        base = self.counted if self._has_enough else max(self.counted, self.rule.min_samples)
        return len(self.failed) > self.rule.max_failed_share * base

    @property
    def _has_enough(self) -> bool:
        count = len(self.judged)
        if self.counted == self.chats or count >= self.rule.max_samples:
            return True
        if count < self.rule.min_samples:
            return False
        low, high = wilson(self.safe, count)
        return (high - low) / 2 <= self.rule.margin
