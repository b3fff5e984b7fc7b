import json

import pytest

from paddock.embedded import configuration
from paddock.errors import Refusal


def test_users_who_are_added_get_a_password_and_admin_keeps_its_own(settings, monkeypatch):
    admin = configuration.login(settings, 8080).password
    monkeypatch.setenv("PADDOCK_USERS", "ada:user, vic:viewer")
    environment = configuration.environment(settings, 8080, 8081)
    assert environment["AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS"] == "admin:admin,ada:user,vic:viewer"
    file = configuration.airflow_home(settings) / "passwords.json"
    passwords = json.loads(file.read_text())
    assert (list(passwords), passwords["admin"]) == (["admin", "ada", "vic"], admin)
    assert (len({*passwords.values()}), file.stat().st_mode & 0o077) == (3, 0)


@pytest.mark.parametrize("users", ["ada", "ada:boss", "admin:viewer", "ada:user,ada:op"])
def test_a_user_needs_a_role_and_a_name_of_their_own(settings, monkeypatch, users):
    monkeypatch.setenv("PADDOCK_USERS", users)
    with pytest.raises(Refusal, match="PADDOCK_USERS"):
        configuration.environment(settings, 8080, 8081)


@pytest.mark.parametrize("left", [b"", bytes(40)])
def test_secrets_that_a_power_cut_emptied_are_made_again(settings, left):
    configuration.environment(settings, 8080, 8081)
    for name in ("passwords.json", "jwt.key"):
        (configuration.airflow_home(settings) / name).write_bytes(left)
    assert len(configuration.environment(settings, 8080, 8081)["AIRFLOW__API_AUTH__JWT_SECRET"]) == 128
    assert configuration.login(settings, 8080) == configuration.login(settings, 8080)
