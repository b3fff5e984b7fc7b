"""App keys, and who the caller is."""

from fastapi import APIRouter

from paddock.contracts.api import AppKey, Identity, NewAppKey
from paddock.web.access import Me
from paddock.web.api.paging import Paging
from paddock.web.api.strictness import Naming

router = APIRouter(tags=["Access"])


@router.get("/me")
def who_am_i(me: Me) -> Identity:
    return Identity.model_validate({"name": me.caller.name, "role": me.caller.role.name.lower()})


@router.post("/keys")
def create_key(me: Me, naming: Naming) -> NewAppKey:
    """Make a key, of which only the digest is kept. It is for admins."""
    return me.create_key(naming.name)


@router.get("/keys")
def list_keys(me: Me, paging: Paging) -> list[AppKey]:
    """List the keys, newest first and with those that were revoked. It is for admins."""
    paging.announce(len(found := me.list_keys()))
    return found[paging.offset :][: paging.limit]


@router.post("/keys/{name}/revoke")
def revoke_key(me: Me, name: str) -> AppKey:
    """Refuse a key from the next request on. It is for admins."""
    return me.revoke_key(name)
