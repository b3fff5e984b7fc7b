"""The embedded installation as its users see it: its own settings, whether it runs, and its login."""

import json
import re
from datetime import datetime

from pydantic import BaseModel, Field, ValidationError, field_validator

from paddock.errors import Failure
from paddock.settings import Settings
from paddock.settings.separated import Words
from paddock.system.processes import ProcessId

USERNAME = "admin"
MARK = "PADDOCK_INSTANCE"  # In the environment of every process that `up` starts, however deep.
HOST = "127.0.0.1"
INSTANCE_FILE, PASSWORDS_FILE = "instance.json", "airflow/passwords.json"  # Under the home.


class EmbeddedSettings(Settings, use_attribute_docstrings=True):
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


class Login(BaseModel):
    url: str
    username: str
    password: str


class Instance(BaseModel):
    mark: str
    launcher: ProcessId
    port: int
    started: datetime
    model_roots: list[str]


def last_instance(settings: Settings) -> Instance | None:
    """Read the file in which `up` noted its processes. Return None if it is absent or damaged."""
    try:
        return Instance.model_validate_json((settings.home / INSTANCE_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def running(settings: Settings) -> Instance | None:
    instance = last_instance(settings)
    return instance if instance and instance.launcher.find() else None


def require_running(settings: Settings) -> Instance:
    if instance := running(settings):
        return instance
    raise Failure("platform", f"Paddock is not running from {settings.home}.", "Start it with `paddock up`.")


def login_at(settings: Settings, port: int) -> Login:
    password = json.loads((settings.home / PASSWORDS_FILE).read_bytes())[USERNAME]
    return Login(url=f"http://{HOST}:{port}", username=USERNAME, password=password)
