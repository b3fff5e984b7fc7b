"""The plugin, which Airflow finds through the `airflow.plugins` entry point."""

from airflow.plugins_manager import AirflowPlugin

# Imported before the workers fork, these cost no task its start-up time.
from paddock_airflow import form, tasks  # noqa: F401


class PaddockPlugin(AirflowPlugin):
    name = "paddock"
