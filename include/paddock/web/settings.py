"""The settings of the API, and of what it promises: limits, retention and the webhook."""

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings


class WebSettings(BaseSettings):
    url: str | None = Field(
        None,
        pattern=r"^https?://[^@?#\s]+$",
        description="A remote Paddock's Airflow. Commands then work through its API, and need no registry.",
    )
    token: SecretStr = Field(
        SecretStr(""), description="An Airflow token or app key for PADDOCK_URL, in place of a password."
    )
    max_live_per_user: PositiveInt | None = Field(
        None, description="How many submissions one user may have pending or deployed."
    )
    max_pending_per_user: PositiveInt | None = Field(
        None, description="How many submissions one user may have pending."
    )
    chat_retention_days: PositiveFloat | None = Field(
        None,
        le=36500,
        description="How long the chats and replies of people's battles are kept. Their votes always stay.",
    )
    chat_timeout: PositiveFloat = Field(120, description="Seconds that the API waits for a model's reply.")
    web_threads: PositiveInt = Field(
        64, description="How many requests one process works on at once. Others wait their turn."
    )
    webhook_url: SecretStr | None = Field(None, description="Where each change of status is posted.")
    webhook_secret: SecretStr | None = Field(None, description="The key with which those posts are signed.")

    @field_validator("webhook_url")
    @classmethod
    def _is_http(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("must start with http:// or https://")
        return url
