"""The Airflow that commands talk to: the one that `up` started, unless a setting names another."""

from paddock.airflow_client import AirflowClient, Login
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
