"""What only an admin can do: give out app keys, and take them back."""

from paddock.registry import keys
from paddock.web.actions.changing import Changing
from paddock.web.bodies import AppKey, NewAppKey
from paddock.web.callers import Role


class Administering(Changing):
    role = Role.ADMIN

    def create_key(self, name: str) -> NewAppKey:
        with self.registry.transaction() as session:
            row, key = keys.create(session, name, self.caller.name)
        return NewAppKey(**dict(AppKey.model_validate(row)), key=key)

    def list_keys(self) -> list[AppKey]:
        with self.registry.reading() as session:
            return [*map(AppKey.model_validate, keys.newest_first(session))]

    def revoke_key(self, name: str) -> AppKey:
        with self.registry.transaction() as session:
            return AppKey.model_validate(keys.revoke(session, name))
