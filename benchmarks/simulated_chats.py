"""Simulated models that meet the same chats again, for the benchmarks of ratings and retirement."""

from dataclasses import dataclass

import numpy as np

from paddock.arena.battles import Battles, Floats, Indices
from paddock.arena.ratings import ELO


@dataclass(frozen=True)
class Field:
    """A reply's quality is its model's strength and Gumbel noise, which gives Bradley and Terry's odds.

    The better reply wins. `greedy` is the share of replies that repeat the model's usual one to that chat.
    """

    truth: Floats  # (models,), in points.
    usual: Floats  # (chats, models): the noise of each model's usual reply.
    greedy: float
    rng: np.random.Generator

    @classmethod
    def draw(cls, truth: Floats, chats: int, greedy: float, rng: np.random.Generator) -> "Field":
        return cls(truth, rng.gumbel(size=(chats, len(truth))), greedy, rng)

    @property
    def names(self) -> list[str]:
        return [str(model) for model in range(len(self.truth))]

    def at_random(self, count: int) -> Battles:
        models = len(self.truth)
        left = self.rng.integers(models, size=count)
        return self.fight(left, (left + self.rng.integers(1, models, size=count)) % models)

    def fight(self, left: Indices, right: Indices, before: Battles | None = None) -> Battles:
        """Hold each battle on a random chat, and add them to the battles `before`."""
        chat = self.rng.integers(len(self.usual), size=len(left))
        score = (self._quality(chat, left) > self._quality(chat, right)).astype(float)
        if before is not None and before.chat is not None:
            left, right = np.append(before.left, left), np.append(before.right, right)
            score, chat = np.append(before.score, score), np.append(before.chat, chat)
        return Battles(self.names, left, right, score, chat=chat)

    def _quality(self, chat: Indices, model: Indices) -> Floats:
        repeats = self.rng.random(len(chat)) < self.greedy
        noise = np.where(repeats, self.usual[chat, model], self.rng.gumbel(size=len(chat)))
        quality: Floats = self.truth[model] / ELO + noise
        return quality
