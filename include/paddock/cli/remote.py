"""With PADDOCK_URL set, commands work through that Paddock's API, and open no registry."""

from functools import cache
from typing import TYPE_CHECKING

from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock import client
    from paddock.registry.record import Record


def remote() -> "client.Client | None":
    from paddock.settings import Settings

    return _client(url) if (url := Settings.load().url) else None


@cache
def _client(url: str) -> "client.Client":
    from paddock.client import Client

    return Client(url)


def refuse_remote(what: str) -> None:
    from paddock.settings import Settings

    if Settings.load().url:
        raise Refusal(
            f"PADDOCK_URL: {what} is not in the API. Run it where the registry is, without that setting."
        )


def whole(record: "client.Record") -> "Record":
    from paddock.registry.record import Record

    return Record.model_validate(record.model_dump())
