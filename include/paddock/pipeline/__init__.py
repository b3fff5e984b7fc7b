"""What each task of `submit_model` means for the registry, apart from how Airflow runs it."""
