"""Settings, from `PADDOCK_*` environment variables and then from `$PADDOCK_HOME/paddock.env`."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import psutil
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from paddock.errors import Refusal

_MEMORY_PER_SERVICE = 3 * 2**30


def _home() -> Path:
    return Path(os.environ.get("PADDOCK_HOME") or "~/.paddock").expanduser().resolve()


def _by_mode(*, local: float, kubernetes: float) -> Any:
    return lambda settings: local if settings["mode"] == "local" else kubernetes


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PADDOCK_", env_ignore_empty=True, extra="ignore")

    home: Path = Field(default_factory=_home)
    mode: Literal["local", "kubernetes"] = "local"
    model_roots: Annotated[list[str], NoDecode] = []
    hf_connection: str = "huggingface"
    default_reward_repo: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    max_services: PositiveInt = Field(
        default_factory=lambda: max(2, psutil.virtual_memory().total // _MEMORY_PER_SERVICE)
    )
    ready_timeout: PositiveFloat = 600
    stress_requests: PositiveInt = Field(default_factory=_by_mode(local=5, kubernetes=30))
    stress_timeout: PositiveFloat = Field(default_factory=_by_mode(local=120, kubernetes=20))
    stress_rounds: PositiveInt = 3
    stress_p95_limit: PositiveFloat | None = None

    @classmethod
    def load(cls) -> "Settings":
        try:
            return cls(home=_home(), _env_file=_home() / "paddock.env")
        except ValidationError as error:
            problems = [item for item in error.errors() if item["type"] != "default_factory_not_called"]
            raise Refusal(
                *(f"PADDOCK_{str(item['loc'][0]).upper()}: {item['msg']}" for item in problems)
            ) from None

    @field_validator("model_roots", mode="before")
    @classmethod
    def _split_roots(cls, roots: str | list[str]) -> list[str]:
        names = re.split(r",|:(?!//)", roots) if isinstance(roots, str) else roots
        names = [name.strip() for name in names if name.strip()]
        return [name if "://" in name else str(Path(name).expanduser().resolve()) for name in names]

    @property
    def registry_url(self) -> str:
        return f"sqlite:///{self.home / 'registry.db'}"

    @property
    def store_uri(self) -> str:
        return (self.home / "store").as_uri()

    @property
    def services_uri(self) -> str:
        return (self.home / "services").as_uri()
