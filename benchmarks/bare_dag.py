"""The peer of `overhead.py`: a chain of ten tasks that do nothing, of which one defers."""

from datetime import timedelta

from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.time_delta import WaitSensor
from airflow.sdk import DAG, chain

with DAG(dag_id="bare", schedule=None) as dag:
    tasks = [PythonOperator(task_id=f"task_{number}", python_callable=lambda: None) for number in range(9)]
    chain(*tasks[:7], WaitSensor(task_id="wait", time_to_wait=timedelta(0), deferrable=True), *tasks[7:])
