"""The layouts of battle files: which columns name the two models, and how they give the winner."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

Outcome = tuple[str, str, str]  # The left model, the right one, and left, right or tie.

_BROKEN = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, but a database cannot hold them.
_SIDES = {"left": "left", "model_a": "left", "right": "right", "model_b": "right", "tie": "tie"}
# Each spelling is given in lower case, with nothing but its letters and digits.
_SPELLINGS = {
    **dict.fromkeys(("left", "modela", "model1", "a", "leftvote"), "left"),
    **dict.fromkeys(("right", "modelb", "model2", "b", "rightvote"), "right"),
    **dict.fromkeys(("tie", "tied", "draw", "equal", "neither", "tievote", "bothbadvote"), "tie"),
    **dict.fromkeys(("bothbad", "bothgood", "bothequal", "botharebad", "botharegood"), "tie"),
    **dict.fromkeys(("tiebothbad", "tiebothgood", "tieinconsistent"), "tie"),
}
_MARKS = {"1": True, "true": True, "0": False, "false": False}
_ANNOTATIONS = {"0": "tie", "1": "left", "2": "right"}


class Layout(NamedTuple):
    columns: tuple[str, ...]
    read: Callable[..., Outcome]  # It takes those columns' values, and raises ValueError for a bad one.


@lru_cache(maxsize=256)
def column_name(text: str) -> str:
    """Normalize a column's name, so that `Model A` becomes `model_a`."""
    return re.sub(r"[\s-]+", "_", text.strip().strip('"\ufeff').lower())


def layout_of(keys: tuple[str, ...]) -> Layout | None:
    words = set(map(column_name, keys))
    return next((layout for layout in _LAYOUTS if words.issuperset(layout.columns)), None)


def winner_of(value: Any) -> str:
    """Return left, right or tie, for any of their spellings."""
    if type(value) is str and (winner := _spelt(value)):
        return winner
    raise ValueError(f"the winner must be left, right, model_a, model_b or tie, but found {shown(value)}.")


def shown(value: Any) -> str:
    return "nothing" if value is None or value == "" else f"{value!r:.100}"


@lru_cache(maxsize=256)
def _spelt(text: str) -> str | None:
    return _SPELLINGS.get(re.sub(r"[\s_()\"\ufeff-]", "", text.lower()))


def _name(value: Any) -> str:
    if type(value) is str and (name := value.strip()) and (name.isprintable() or not _BROKEN.search(name)):
        return name
    if type(value) is int:
        return str(value)
    raise ValueError(f"expected a model's name, but found {shown(value)}.")


def _one_column(left: Any, right: Any, winner: Any) -> Outcome:
    """Read a winner that is a side, a tie, or the name of one of the two models."""
    left, right = _name(left), _name(right)
    if type(winner) is not str:
        return left, right, winner_of(winner)
    if side := _SIDES.get(winner) or _SIDES.get(column_name(winner)):
        return left, right, side
    if (name := winner.strip()) not in (left, right) or name.isdigit():  # 1 may be a model or a side.
        return left, right, winner_of(winner)
    side = "left" if name == left else "right"
    if left != right and _spelt(name) not in (side, None):
        raise ValueError(f"the winner {shown(name)} may be a side or a model's name. Write left or right.")
    return left, right, side


def _one_hot(left: Any, right: Any, *values: Any) -> Outcome:
    """Read a column each for the left model's win, the right one's and a tie, of which one is marked."""
    marks = [_MARKS.get(_code(value)) for value in values]
    if None in marks or marks.count(True) != 1:
        found = ", ".join(map(shown, values))
        raise ValueError(f"one of the winner's three columns must be 1 and the others 0, but found {found}.")
    return _name(left), _name(right), ("left", "right", "tie")[marks.index(True)]


def _both_orders(left: Any, right: Any, first: Any, second: Any) -> Outcome:
    """Read a judge's verdicts with each model shown first. It is a tie unless they agree."""
    first, second = winner_of(first), winner_of(second)
    return _name(left), _name(right), first if first == second else "tie"


def _annotated(pair: Any, *values: Any) -> Outcome:
    """Read two names joined by `_`, and three people's votes. It is a tie unless two of them agree."""
    if len(names := _name(pair).split("_")) != 2:
        raise ValueError(
            f"cmp_key must be two models' names with one _ between them, but found {shown(pair)}."
        )
    votes = [_ANNOTATIONS.get(_code(value)) for value in values]
    if None in votes:
        raise ValueError(
            f"each annotator's vote must be 0, 1 or 2, but found {', '.join(map(shown, values))}."
        )
    winner = next((side for side in ("left", "right") if votes.count(side) > 1), "tie")
    return _name(names[0]), _name(names[1]), winner


def _code(value: Any) -> str:
    """Spell a small number or a truth value the same, whether JSON, pandas or a spreadsheet wrote it."""
    return re.sub(r"(?<=\d)([.,]0+)?(e\+?0+)?$", "", str(value).strip().lower())


_LAYOUTS = (
    Layout(("left", "right", "winner"), _one_column),
    Layout(("model_a", "model_b", "winner"), _one_column),
    Layout(("model_1", "model_2", "winner"), _one_column),
    Layout(("left_model", "right_model", "vote_type"), _one_column),
    Layout(("model_a", "model_b", "winner_model_a", "winner_model_b", "winner_tie"), _one_hot),
    Layout(("model_1", "model_2", "g1_winner", "g2_winner"), _both_orders),
    Layout(("cmp_key", "annotator1", "annotator2", "annotator3"), _annotated),
)
