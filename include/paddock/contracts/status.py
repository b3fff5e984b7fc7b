"""A submission's statuses, and the one table of what may follow what."""

from enum import StrEnum
from typing import Literal

Winner = Literal["left", "right", "tie"]


class Status(StrEnum):
    PENDING = "pending"
    DEPLOYED = "deployed"
    INACTIVE = "inactive"
    FAILED = "failed"
    TEARING_DOWN = "tearing_down"
    TORNDOWN = "torndown"


TRANSITIONS: dict[Status, set[Status]] = {
    Status.PENDING: {Status.DEPLOYED, Status.FAILED, Status.TEARING_DOWN},
    Status.DEPLOYED: {Status.INACTIVE, Status.TEARING_DOWN},
    Status.INACTIVE: {Status.DEPLOYED, Status.TEARING_DOWN},
    Status.FAILED: {Status.PENDING, Status.TEARING_DOWN},
    Status.TEARING_DOWN: {Status.TORNDOWN},
    Status.TORNDOWN: set(),
}


# Those in which a submission still refers to its artifact.
LIVE = (Status.PENDING, Status.DEPLOYED, Status.INACTIVE, Status.FAILED)


class StageState(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    RETRYING = "retrying"
    SUCCESS = "success"
    SKIPPED = "skipped"
    FAILED = "failed"

    @property
    def is_over(self) -> bool:
        return self in (StageState.SUCCESS, StageState.SKIPPED, StageState.FAILED)


class Purpose(StrEnum):
    """What a submission holds room for."""

    SERVICE = "service"
    PROFILER = "profiler"
    QUANTIZE = "quantize"


class Job(StrEnum):
    """Work on a submission after its own run, by the DAG that does it. One run at a time holds each."""

    SCORE = "score"
    PROFILE = "profile"
    REDEPLOY = "redeploy"
    TEARDOWN = "teardown"


class Pool(StrEnum):
    """Who gave a battle's verdict. The two are never rated together."""

    PEOPLE = "people"
    JUDGED = "judged"


class ArtifactState(StrEnum):
    BUILDING = "building"
    SEALED = "sealed"
    DELETING = "deleting"
