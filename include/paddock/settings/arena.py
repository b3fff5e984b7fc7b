"""The settings of battles and retirement. Those whose default depends on the mode are in `Settings`."""

from typing import Literal

from pydantic import Field, PositiveInt
from pydantic_settings import BaseSettings

from paddock.settings.durations import Hours, Seconds


class ArenaSettings(BaseSettings, use_attribute_docstrings=True):
    battle_chats: str | None = None
    """A JSONL file of chats for battles, in place of the built-in set."""

    deciding_pool: Literal["judged", "people"] = "judged"
    """Whose votes decide ranks and retirement."""
    control_length: bool = False
    """Rate as if replies were equally long."""
    keep: PositiveInt = 3
    """How many models of a group stay."""
    min_battles: PositiveInt = 100
    """No model is retired on fewer, counted from its last deployment."""
    battle_quota: PositiveInt = 5000
    """After so many battles, a model needs a place among the best."""

    idle_hours: Hours = Field(72, gt=0)
    """A model with no battle and no chat for so long is retired."""
    teardown_after_hours: Hours = 7 * 24
    """An inactive or failed submission is torn down after so long."""
    orphan_hours: Hours = 1
    """`reconcile` removes what belongs to nothing once it is so old."""

    battles_every: Seconds = 600
    """Seconds between runs of `run_battles`."""
    retire_every: Seconds = 600
    """Seconds between runs of `deactivate_models`."""
    reconcile_every: Seconds = 900
    """Seconds between runs of `reconcile`."""
