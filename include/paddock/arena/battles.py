"""Hold battles as arrays, and count their wins and ties."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddock.errors import Refusal
from paddock.formats.text import folded

Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]

MAX_MODELS = 2000  # A fit holds matrices of models by models, and inverts one.
SCORES = {"left": 1.0, "tie": 0.5, "right": 0.0}


@dataclass(frozen=True)
class Battles:
    """Each array has shape (battles,). `left` and `right` index `names`; `score` is the left model's."""

    names: list[str]
    left: Indices
    right: Indices
    score: Floats
    left_length: Floats | None = None  # Of the reply, in any one unit; NaN where it is not known.
    right_length: Floats | None = None
    chat: Indices | None = None  # Equal for battles on one chat, and negative for one that stands alone.

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]], names: Iterable[str] = ()) -> "Battles":
        """Build the arrays from rows of (left, right, winner[, left_length, right_length[, chat]]).

        `chat` is the chat's key, or None for a battle that stands alone.
        `names` adds models with no battle yet.
        """
        index = _Index()
        left, right, score = array("i"), array("i"), array("d")
        measured, lengths = array("q"), array("d")
        chats: dict[Hashable, int] = {}
        keyed, numbers = array("q"), array("i")
        for row in rows:
            if len(row) > 5 and row[5] is not None:
                keyed.append(len(score))
                numbers.append(chats.setdefault(row[5], len(chats)))
            if len(row) > 3 and row[3] is not None and row[4] is not None:
                measured.append(len(score))
                lengths.extend(row[3:5])
            left.append(index[row[0]])
            right.append(index[row[1]])
            score.append(SCORES[row[2]])
        everyone = list(dict.fromkeys([*index, *names]))
        _check_size(len(everyone))
        columns = (everyone, np.asarray(left), np.asarray(right), np.asarray(score))
        chat = None
        if keyed:
            chat = np.full(len(score), -1, np.int32)
            chat[np.asarray(keyed)] = numbers
        if not measured:
            return cls(*columns, chat=chat)
        both = np.full((len(score), 2), np.nan)
        both[np.asarray(measured)] = np.reshape(lengths, (-1, 2))
        return cls(*columns, both[:, 0], both[:, 1], chat)

    def __len__(self) -> int:
        return len(self.score)

    def lookalikes(self) -> list[tuple[str, str]]:
        """Return the pairs of names that may be one model, spelt in two ways."""
        first: dict[str, str] = {}
        pairs = ((first.setdefault(folded(name), name), name) for name in self.names)
        return [(one, other) for one, other in pairs if one != other]

    def tally(self) -> tuple[Indices, Indices]:
        """Count how often i beat j, and how often they tied: (models, models) each.

        Self-battles are left out.
        """
        size = len(self.names)
        _check_size(size)
        cell = (self.left.astype(np.intp) * size + self.right) * 3 + (2 * self.score).astype(np.int8)
        lost, tied, won = (
            np.bincount(cell, minlength=3 * size * size).reshape(size, size, 3).transpose(2, 0, 1)
        )
        others = ~np.eye(size, dtype=bool)
        return (won + lost.T) * others, (tied + tied.T) * others


def while_ratable(rows: Iterable[Sequence[Any]], names: Iterable[str] = ()) -> Iterator[Sequence[Any]]:
    """Yield rows until their models, together with `names`, are more than one fit can hold."""
    seen = set(names)
    for row in rows:
        seen.update(row[:2])
        if len(seen) > MAX_MODELS:
            return
        yield row


class _Index(dict[str, int]):
    def __missing__(self, name: str) -> int:
        _check_size(len(self) + 1)
        return self.setdefault(name, len(self))


def _check_size(models: int) -> None:
    if models > MAX_MODELS:
        raise Refusal(f"There are more than {MAX_MODELS:,} models, which is the limit. Rate fewer at a time.")
