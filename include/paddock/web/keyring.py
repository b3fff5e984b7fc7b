"""App keys, as the API and the command line both give them out and take them back."""

from dataclasses import dataclass

from paddock.registry import keys
from paddock.registry.database import Registry
from paddock.web.bodies import AppKey, NewAppKey


@dataclass(frozen=True)
class Keyring:
    registry: Registry
    actor: str

    def create_key(self, name: str) -> NewAppKey:
        with self.registry.transaction() as session:
            row, key = keys.create(session, name, self.actor)
        return NewAppKey(**dict(AppKey.model_validate(row)), key=key)

    def list_keys(self) -> list[AppKey]:
        with self.registry.reading() as session:
            return [*map(AppKey.model_validate, keys.newest_first(session))]

    def revoke_key(self, name: str) -> AppKey:
        with self.registry.transaction() as session:
            return AppKey.model_validate(keys.revoke(session, name))
