from datetime import timedelta
from unittest.mock import Mock

import pytest

from paddock.runners.interface import Order
from paddock.runners.pods import PodRunner
from paddock.system.clock import now
from paddock.system.connections import AMBIENT
from paddock.system.kubernetes.api import rejection
from tests.paddock.runners import requests


def test_a_full_quota_frees_the_worker_until_the_start_timeout(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    from airflow.sdk.exceptions import TaskDeferred

    from paddock_airflow.pod_operator import PodStageOperator

    step = Mock(runner=PodRunner(settings, Mock(), AMBIENT), order=Order("a_v1", "upload"))
    step.runner.start = Mock(side_effect=rejection(403, "create pods", "forbidden: exceeded quota: full"))
    operator = PodStageOperator(task_id="upload", step_class=Mock())
    monkeypatch.setattr(operator, "execute", lambda *_: operator.run_stage(step, requests.upload()))

    with pytest.raises(TaskDeferred) as first:
        operator.execute({})
    resume = getattr(operator, first.value.method_name)
    with pytest.raises(TaskDeferred) as second:
        resume({}, event=now(), **first.value.kwargs)
    assert second.value.kwargs == first.value.kwargs

    long_ago = now() - timedelta(seconds=settings.start_timeout + 1)
    failure = resume({}, event=now(), first_asked=long_ago.isoformat()).failure
    assert ("exceeded quota" in failure.message, failure.transient) == (True, False)
