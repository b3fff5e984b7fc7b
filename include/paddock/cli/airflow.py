"""The Airflow that commands talk to: the one that `up` started, unless a setting names another."""

import os
from importlib.metadata import entry_points
from importlib.util import find_spec

from paddock.airflow_client import AirflowClient, Login
from paddock.connections import AMBIENT, Connections
from paddock.errors import Refusal
from paddock.local import instance
from paddock.local.configuration import USERNAME
from paddock.settings import Settings


def is_embedded(settings: Settings) -> bool:
    return not settings.on_cluster and not (settings.url or settings.airflow_url)


def user_of(settings: Settings) -> str:
    return USERNAME if is_embedded(settings) else settings.airflow_username


def require_running(settings: Settings) -> None:
    """Another Airflow is taken to be up until a call to it fails."""
    if is_embedded(settings):
        instance.require_running(settings)


def connect(settings: Settings) -> AirflowClient:
    if is_embedded(settings):
        return instance.connect(settings)
    url = settings.url or settings.airflow_url
    password, token = settings.airflow_password.get_secret_value(), settings.token.get_secret_value()
    token = token if settings.url else ""
    if not (url and (password or token)):
        raise Refusal("PADDOCK_AIRFLOW_URL and PADDOCK_AIRFLOW_PASSWORD: this command needs Airflow's login.")
    login = Login(url=url.rstrip("/"), username=settings.airflow_username, password=password)
    advice = "Check it, and the PADDOCK_AIRFLOW_… and PADDOCK_DAG_PREFIX settings."
    return AirflowClient(login, settings.dag_prefix, advice, token=token)


def connections_of(settings: Settings) -> Connections:
    """Airflow's own, by an entry point since the domain never imports Airflow. Without it, this shell's."""
    if not (settings.on_cluster and find_spec("airflow")):
        return AMBIENT
    os.environ.setdefault("_AIRFLOW_PROCESS_CONTEXT", "server")  # Or it would not look in its database.
    os.environ["AIRFLOW__LOGGING__LOGGING_LEVEL"] = "CRITICAL"  # It logs to standard output.
    connections: Connections = entry_points(group="paddock")["connections"].load()(settings)
    return connections
