"""Paddock's domain. Nothing here imports Airflow; `paddock_airflow` does."""
