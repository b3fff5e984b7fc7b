"""The base of every stage's request: the stage's name, and what the stage needs in order to run."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic import BaseModel

from paddock.submission import location

REQUEST = "request.json"


@dataclass(frozen=True)
class Needs:
    """The secrets, rights and resources that a stage needs.

    A runner gives the stage these and nothing else, except that every pod can reach the store.
    """

    hub: bool = False  # The token for the Hugging Face Hub.
    s3: bool = False  # The keys to S3.
    judge_key: bool = False
    kubernetes: bool = False  # The right to make and remove services.
    gpus: int = 0
    cpu: str = "250m"  # This and the next three size a pod, unless PADDOCK_RESOURCES overrides them.
    memory: str = "512Mi"
    most_memory: str = "2Gi"
    disk: str = "1Gi"
    is_long: bool = False  # Whether the stage takes too long for a worker to wait on its pod.

    def reading(self, *locations: str | None) -> Self:
        """Return these needs plus the credentials for reading the given repos, folders and URIs."""
        given = [each for each in locations if each]
        is_repo = ("://" not in each and not location.is_folder(each) for each in given)
        return replace(self, hub=self.hub or any(is_repo), s3=self.s3 or any(map(location.is_s3, given)))


class Request(BaseModel):
    stage: str  # The name of its module in `paddock.stages`.

    @property
    def needs(self) -> Needs:
        return Needs()
