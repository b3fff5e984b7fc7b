"""What DAG files make their tasks with. Only here does the mode decide anything."""

from typing import Any

from airflow.sdk import BaseOperator

from paddock.errors import Refusal
from paddock.pipeline.registration import Register
from paddock.pipeline.step import Step
from paddock.settings import Settings
from paddock_airflow.operators import RegisterOperator, StepOperator, StepSensor, SubprocessStageOperator

_STAGE_OPERATORS: dict[str, type[StepOperator]] = {"local": SubprocessStageOperator}


def register() -> BaseOperator:
    return RegisterOperator(task_id=Register.name, step_class=Register)


def stage(step: type[Step], **kwargs: Any) -> BaseOperator:
    """A task whose work runs apart from Airflow's worker."""
    mode = Settings.load().mode
    if mode not in _STAGE_OPERATORS:
        raise Refusal(f"PADDOCK_MODE: this version has no {mode} back end.")
    return _STAGE_OPERATORS[mode](task_id=step.name, step_class=step, **kwargs)


def sensor(step: type[Step], **kwargs: Any) -> BaseOperator:
    return StepSensor(task_id=step.name, step_class=step, **kwargs)


def bookkeeping(step: type[Step]) -> BaseOperator:
    return StepOperator(task_id=step.name, step_class=step)
