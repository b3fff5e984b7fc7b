"""What DAG files make their tasks with. Only here does the mode decide on an operator."""

from typing import Any

from airflow.sdk import BaseOperator

from paddock.pipeline.registration import Register
from paddock.pipeline.step import Step
from paddock.settings import Settings
from paddock_airflow.operators import RegisterOperator, StepOperator, StepSensor, SubprocessStageOperator


def dag_id(name: str) -> str:
    return Settings.load().dag_prefix + name


def register() -> BaseOperator:
    return RegisterOperator(task_id=Register.name, step_class=Register)


def stage(step: type[Step], **kwargs: Any) -> BaseOperator:
    """A task whose work runs apart from Airflow's worker."""
    return stage_operator()(task_id=step.name, step_class=step, **kwargs)


def sensor(step: type[Step], **kwargs: Any) -> BaseOperator:
    return StepSensor(task_id=step.name, step_class=step, **kwargs)


def bookkeeping(step: type[Step]) -> BaseOperator:
    return StepOperator(task_id=step.name, step_class=step)


def stage_operator() -> type[StepOperator]:
    if not Settings.load().on_cluster:
        return SubprocessStageOperator
    from paddock_airflow.pod_operator import PodStageOperator  # Its provider takes seconds to import.

    return PodStageOperator
