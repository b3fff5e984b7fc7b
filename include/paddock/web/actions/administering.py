"""What only an admin can do: give out app keys, and take them back."""

from paddock.web.actions.changing import Changing
from paddock.web.callers import Role
from paddock.web.keyring import Keyring


class Administering(Changing):
    role = Role.ADMIN

    @property
    def keyring(self) -> Keyring:
        return Keyring(self.registry, self.caller.name)
