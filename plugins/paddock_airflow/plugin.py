"""The plugin, which Airflow finds through the `airflow.plugins` entry point."""

from contextlib import suppress

from airflow.plugins_manager import AirflowPlugin

from paddock.errors import Refusal

# Imported before the workers fork, these cost no task its start-up time.
from paddock.pipeline import battling, promoting, reconciling, retiring  # noqa: F401
from paddock.settings import Settings
from paddock_airflow import form, tasks  # noqa: F401

with suppress(Refusal, ImportError):  # The DAG files report these, where an operator will look.
    if Settings.load().on_cluster:
        import airflow.providers.amazon.aws.hooks.s3  # noqa: F401

        import paddock_airflow.pod_operator  # noqa: F401


class PaddockPlugin(AirflowPlugin):
    name = "paddock"
