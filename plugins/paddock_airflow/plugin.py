"""The plugin, which Airflow finds through the `airflow.plugins` entry point."""

from airflow.plugins_manager import AirflowPlugin

# Imported before the workers fork, these cost no task its start-up time.
import paddock.pipeline.settling  # noqa: F401
import paddock_airflow.form
import paddock_airflow.tasks  # noqa: F401


class PaddockPlugin(AirflowPlugin):
    name = "paddock"
