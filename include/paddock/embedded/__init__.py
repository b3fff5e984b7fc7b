"""The embedded installation: Airflow and the service supervisor as processes on this machine."""
