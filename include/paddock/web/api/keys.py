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
    """For admins. Only the key's digest is kept."""
    return me.create_key(naming.name)


@router.get("/keys")
def list_keys(me: Me, paging: Paging) -> list[AppKey]:
    """For admins. Newest first, with those that were revoked."""
    paging.announce(len(found := me.list_keys()))
    return found[paging.offset :][: paging.limit]


@router.post("/keys/{name}/revoke")
def revoke_key(me: Me, name: str) -> AppKey:
    """For admins. The key is refused from the next request on."""
    return me.revoke_key(name)
