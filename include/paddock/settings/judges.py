"""The settings of the judge of battles, and of the default reward."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings

from paddock.contracts.judges import BattleJudge
from paddock.submission.formatter import stock_formatter


class JudgeSettings(BaseSettings, use_attribute_docstrings=True):
    battle_judge: str | None = None
    """A reward model, or an endpoint's name for its model. Unset, the default reward model."""
    battle_judge_formatter: Literal["chat_template", "chatml", "pygmalion", "vicuna"] | None = None
    """How a reward model is shown a battle's chat."""
    # The URL is recorded, so the pattern keeps keys out of it.
    battle_judge_url: str | None = Field(None, pattern=r"^https?://[^@?#\s]+$")
    """An OpenAI-compatible base URL of a judge of battles."""
    default_reward_repo: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The reward model of submissions without `reward_repo`."""

    @field_validator("default_reward_repo")
    @classmethod
    def _expanded(cls, repo: str) -> str:
        return str(Path(repo).expanduser()) if repo.startswith("~") else repo

    def judge_of_battles(self, mode: Literal["local", "kubernetes"]) -> BattleJudge:
        """Return the judge that the settings name, or else the mode's default."""
        formatter = self.battle_judge_formatter
        return BattleJudge(
            model=self.battle_judge or self.default_reward_repo,
            url=self.battle_judge_url,
            formatter=stock_formatter(formatter) if formatter else None,
        )
