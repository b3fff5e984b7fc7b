"""Score replies by a weighted sum of their signals, and say in words why one scored higher."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import FittedJudge
from paddock.serving.front.fitted.signals import TRAITS, Signals, of_wording
from paddock.serving.front.fitted.words import Context, Wording

Read = Callable[[Sequence[tuple[Conversation, str]]], list[Signals]]

_WORTH_NAMING = 0.25  # A reason names a trait that counts for this share of the strongest one.


@dataclass(frozen=True)
class WeightedSum:
    weights: Mapping[str, float]
    read: Read

    def score(self, conversation: Conversation, replies: list[str]) -> list[float]:
        return self.score_each([(conversation, reply) for reply in replies])

    def score_each(self, replies: Sequence[tuple[Conversation, str]]) -> list[float]:
        return [self.total(signals) for signals in self.read(replies)]

    def total(self, signals: Signals) -> float:
        return sum(self.weights.get(name, 0) * value for name, value in signals.items())

    def why(self, winner: Signals, loser: Signals) -> tuple[list[str], list[str]]:
        """Return the traits that most favoured the winner, and those that most favoured the loser."""
        leads = {
            trait.praise: sum(
                self.weights.get(name, 0) * (winner.get(name, 0) - loser.get(name, 0))
                for name in trait.signals
            )
            for trait in TRAITS
        }
        least = _WORTH_NAMING * max(leads.values())
        strongest = sorted(leads, key=lambda praise: -abs(leads[praise]))
        return [each for each in strongest if leads[each] >= least], [
            each for each in strongest if leads[each] <= -least
        ]


def built_in(name: Literal["judge", "reward"]) -> FittedJudge:
    """Read weights that come with Paddock. benchmarks/battle_judge.py remakes them."""
    return FittedJudge.model_validate_json(files(__package__).joinpath(f"{name}.json").read_bytes())


def built_in_reward() -> WeightedSum:
    """Return the default reward, which reads only the words of a reply and so needs no model."""
    return WeightedSum(built_in("reward").weights, read_wording)


def read_wording(replies: Sequence[tuple[Conversation, str]]) -> list[Signals]:
    contexts = [(Context.of(conversation), reply) for conversation, reply in replies]
    return [of_wording(Wording.of(reply, context), context) for context, reply in contexts]
