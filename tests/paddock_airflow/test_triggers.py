import asyncio

import pytest

from paddock.errors import Failure


@pytest.mark.parametrize(("transient", "polls"), [(True, 3), (False, 1)])
def test_a_wait_outlasts_a_passing_fault_and_leaves_any_other_to_its_task(
    transient, polls, tmp_path, monkeypatch
):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from paddock_airflow.triggers import StepTrigger

    trigger, made = StepTrigger("", "some_v1"), []

    def is_over():
        made.append(None)
        if len(made) < 3:
            raise Failure("platform", "The registry cannot be used.", "Wait.", transient=transient)
        return True

    async def fire():
        return await anext(trigger.run())

    monkeypatch.setattr(trigger, "is_over", is_over)
    assert (asyncio.run(fire()).payload, len(made)) == ({"submission_id": "some_v1"}, polls)


@pytest.mark.parametrize("pod", [{}, {"pod_name": "a-v1-quantize"}], ids=["StepTrigger", "PodTrigger"])
def test_a_wait_under_a_steps_old_path_hands_back_to_its_task(pod, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from paddock_airflow.triggers import PodTrigger, StepTrigger

    stored = {"step_class": "paddock.pipeline.building.Quantize", "submission_id": "a_v1", **pod}

    async def fire():
        return await anext((PodTrigger if pod else StepTrigger)(**stored).run())

    assert asyncio.run(fire()).payload == {"submission_id": "a_v1"}
