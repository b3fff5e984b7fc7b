"""App keys, and who the caller is."""

from fastapi import APIRouter

from paddock.web.access import AsAdmin, AsViewer
from paddock.web.api.paging import Paging
from paddock.web.api.strictness import Naming
from paddock.web.bodies import AppKey, Identity, NewAppKey

router = APIRouter(tags=["Access"])


@router.get("/me")
def who_am_i(me: AsViewer) -> Identity:
    return Identity.model_validate({"name": me.caller.name, "role": me.caller.role.name.lower()})


@router.post("/keys")
def create_key(me: AsAdmin, naming: Naming) -> NewAppKey:
    """For admins. Only the key's digest is kept."""
    return me.keyring.create_key(naming.name)


@router.get("/keys")
def list_keys(me: AsAdmin, paging: Paging) -> list[AppKey]:
    """For admins. Newest first, with those that were revoked."""
    paging.announce(len(found := me.keyring.list_keys()))
    return found[paging.offset :][: paging.limit]


@router.post("/keys/{name}/revoke")
def revoke_key(me: AsAdmin, name: str) -> AppKey:
    """For admins. The key is refused from the next request on."""
    return me.keyring.revoke_key(name)
