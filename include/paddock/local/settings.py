"""The settings that only `paddock up` reads."""

import re

from pydantic import Field, field_validator

from paddock.separated import Words
from paddock.settings import Settings

USERNAME = "admin"
MARK = "PADDOCK_INSTANCE"  # In the environment of every process that `up` starts, however deep.


class LocalSettings(Settings, use_attribute_docstrings=True):
    users: Words = Field([])
    """Logins beside `admin`, each as `NAME:ROLE`. Airflow's roles are `viewer`, `user`, `op` and `admin`."""

    @field_validator("users")
    @classmethod
    def _are_logins(cls, users: list[str]) -> list[str]:
        names = [USERNAME]
        for user in users:
            if not (login := re.fullmatch(r"([\w.@-]+):(viewer|user|op|admin)", user)):
                raise ValueError(f"{user} is not NAME:ROLE, with the role viewer, user, op or admin")
            if login[1] in names:
                raise ValueError(f"there is already a user {login[1]}")
            names.append(login[1])
        return users
