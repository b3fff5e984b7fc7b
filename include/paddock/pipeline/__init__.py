"""What each task of a DAG means for the registry, apart from how Airflow runs it."""
