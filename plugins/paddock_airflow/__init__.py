"""All of Paddock that imports Airflow."""
