"""How a process reaches S3 and Kubernetes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kubernetes.client import ApiClient
    from types_boto3_s3 import S3Client


@dataclass(frozen=True)
class Connections:
    """Airflow's tasks fill these from its connections. Left empty, each library finds its own."""

    s3: "Callable[[], S3Client] | None" = None
    kubernetes: "Callable[[], ApiClient] | None" = None


AMBIENT = Connections()
