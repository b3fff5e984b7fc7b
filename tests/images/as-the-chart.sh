# Runs in the Airflow image. It loads what Airflow's Helm chart configures by default, and Paddock's DAGs.
export AIRFLOW__CORE__EXECUTOR=CeleryExecutor
export AIRFLOW__CORE__AUTH_MANAGER=airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager
export AIRFLOW__CORE__LOAD_EXAMPLES=false
export AIRFLOW__METRICS__STATSD_ON=true AIRFLOW__METRICS__STATSD_HOST=127.0.0.1
export AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST='[
  {"name": "paddock", "classpath": "paddock_airflow.bundle.PaddockBundle", "kwargs": {}}
]'
export PADDOCK_MODE=kubernetes PADDOCK_IMAGE=unused PADDOCK_STORE_URI=s3://unused
export PADDOCK_REGISTRY_URL=postgresql://unused@127.0.0.1/unused PADDOCK_AIRFLOW_URL=http://127.0.0.1:8080

pip check
pip list --format freeze | grep -E '^(apache-airflow|statsd)'
paddock --help >/dev/null
python -c 'import redis, statsd, airflow.providers.celery.executors.celery_executor'
airflow db migrate >/dev/null
airflow roles list | grep Viewer
airflow dags reserialize >/dev/null
airflow dags list-import-errors
airflow dags list --output plain | grep submit_model
