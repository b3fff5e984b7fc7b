"""What a real cluster reports only rarely, from statuses of the same shape."""

from datetime import UTC, datetime, timedelta

import pytest

from paddock.services.kserve import state_of

NOW = datetime(2026, 1, 1, 12, tzinfo=UTC)


def ago(minutes):
    return (NOW - timedelta(minutes=minutes)).isoformat()


def container(name, **state):
    return {"name": name, "ready": False, "restartCount": 0, "state": state, "lastState": {}}


def pod(**status):
    spec = {
        "initContainers": [{"name": "storage-initializer", "image": "i"}],
        "containers": [{"name": "main", "image": "vllm"}],
    }
    return {
        "metadata": {"name": "pod", "creationTimestamp": ago(30)},
        "spec": spec,
        "status": {"phase": "Pending", "startTime": ago(30)} | status,
    }


@pytest.mark.parametrize(("evictions", "phase"), [(1, "starting"), (2, "died")])
def test_a_service_that_keeps_being_evicted_is_given_up(evictions, phase):
    evicted = pod(phase="Failed", reason="Evicted", message="The node was low on ephemeral-storage.")
    state = state_of({}, [*[evicted] * evictions, pod()], NOW)
    assert state.phase == phase
    assert phase == "starting" or "was evicted: The node was low" in state.trouble.message


@pytest.mark.parametrize(("downloaded", "phase"), [(1, "starting"), (5, "died")])
def test_a_failed_pull_is_given_its_time_from_the_end_of_the_download(downloaded, phase):
    pulling = pod(
        initContainerStatuses=[
            container("storage-initializer", terminated={"exitCode": 0, "finishedAt": ago(downloaded)})
        ],
        containerStatuses=[container("main", waiting={"reason": "ImagePullBackOff", "message": "429"})],
    )
    state = state_of({}, [pulling], NOW)
    assert (state.phase, state.trouble.message) == (phase, "The image vllm cannot be pulled: 429.")


def test_a_spec_that_kserve_rejects_fails_at_once_with_its_reason():
    status = {
        "modelStatus": {"transitionStatus": "InvalidSpec", "lastFailureInfo": {"message": "No runtime"}}
    }
    state = state_of({"status": status}, [], NOW)
    assert (state.phase, state.trouble.message) == ("died", "KServe made no pod for the service: No runtime.")


@pytest.mark.parametrize(
    ("message", "minutes", "phase"),
    [
        ("failed to sync secret cache: timed out waiting for the condition", 10, "starting"),
        ('secret "s3" not found', 0.1, "starting"),
        ('secret "s3" not found', 1, "died"),
    ],
)
def test_a_container_that_cannot_be_made_yet_is_waited_for(message, minutes, phase):
    waiting = container("main", waiting={"reason": "CreateContainerConfigError", "message": message})
    assert state_of({}, [pod(startTime=ago(minutes), containerStatuses=[waiting])], NOW).phase == phase


@pytest.mark.parametrize(
    ("message", "phase"),
    [
        ('admission webhook "policy" denied the request: no GPUs here', "died"),
        ('pods "a" is forbidden: maximum memory usage per Container is 8Gi, but limit is 64Gi', "died"),
        ('pods "a" is forbidden: exceeded quota: gpus', "starting"),
        ('Internal error occurred: failed calling webhook "policy"', "starting"),
    ],
)
def test_a_pod_that_is_refused_for_good_fails_its_service_at_once(message, phase):
    status = {"conditions": [{"type": "PredictorReady", "status": "False", "message": message}]}
    assert state_of({"status": status}, [], NOW).phase == phase
