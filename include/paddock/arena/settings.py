"""The settings of battles and retirement. Those whose default depends on the mode are in `Settings`."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings


class ArenaSettings(BaseSettings):
    battle_judge: str | None = None  # None for the default reward model.
    battle_judge_formatter: Literal["chat_template", "chatml", "pygmalion", "vicuna"] | None = None
    battle_judge_url: str | None = Field(
        None, pattern=r"^https?://[^@?#\s]+$"
    )  # It is recorded, so holds no key.
    battle_chats: str | None = None

    deciding_pool: Literal["judged", "people"] = "judged"
    control_length: bool = False
    keep: PositiveInt = 3
    min_battles: PositiveInt = 100
    battle_quota: PositiveInt = 5000

    idle_hours: PositiveFloat = 72
    teardown_after_hours: NonNegativeFloat = 7 * 24
    orphan_hours: NonNegativeFloat = 1

    battles_every: PositiveFloat = 600
    retire_every: PositiveFloat = 600
    reconcile_every: PositiveFloat = 900
