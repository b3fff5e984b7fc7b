"""Give out the keys with which apps chat and vote, and take them back."""

from paddock.actions.actor import Actor
from paddock.actions.callers import Role
from paddock.contracts.api import AppKey, NewAppKey
from paddock.registry import keys


def create_key(me: Actor, name: str) -> NewAppKey:
    me.caller.require(Role.ADMIN)
    with me.registry.transaction() as session:
        row, key = keys.create(session, name, me.caller.name)
    return NewAppKey(**dict(AppKey.model_validate(row)), key=key)


def list_keys(me: Actor) -> list[AppKey]:
    me.caller.require(Role.ADMIN)
    with me.registry.reading() as session:
        return [*map(AppKey.model_validate, keys.newest_first(session))]


def revoke_key(me: Actor, name: str) -> AppKey:
    me.caller.require(Role.ADMIN)
    with me.registry.transaction() as session:
        return AppKey.model_validate(keys.revoke(session, name))
