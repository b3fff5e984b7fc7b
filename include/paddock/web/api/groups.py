"""Ranking groups' own settings, and the chat sets that they name."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from fastapi import APIRouter, Request

from paddock.chats.sets import MAX_BYTES
from paddock.contracts.groups import Group, GroupSettings, StoredChats
from paddock.web.access import Me
from paddock.web.limits import CHATS_ROUTE
from paddock.web.uploads import TAKES_A_FILE, received

router = APIRouter(tags=["Ranking groups"])


@router.get("/groups/{name:path}")
def get_group(me: Me, name: str) -> Group:
    """Return the group's chats, judge, `keep` and quota, with the record of the judge that rates it."""
    return me.group(name)


@router.post("/groups/{name:path}")
def set_group(me: Me, name: str, change: GroupSettings) -> Group:
    """Change the settings that the body names. It is for admins, and refuses a judge that does not answer."""
    return me.set_group(name, change)


@router.post(CHATS_ROUTE, openapi_extra=TAKES_A_FILE)
def upload_chats(me: Me, request: Request) -> StoredChats:
    """Check and keep a chat set in JSON Lines, a JSON array or CSV. It is for admins."""

    @contextmanager
    def body() -> Iterator[BinaryIO]:
        with received(request, MAX_BYTES) as file, file.open("rb") as stream:
            yield stream

    return me.upload_chats(body)
