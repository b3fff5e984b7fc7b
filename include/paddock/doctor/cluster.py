"""The checks of a cluster. They make two short-lived pods, and nothing else."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from paddock.contracts.deployment import Checkup, CheckupRequest, Driver, DriverRequest
from paddock.contracts.gpus import Sizing
from paddock.contracts.reports import Unwatched
from paddock.contracts.request import Needs, Request
from paddock.contracts.service import ServiceSpec
from paddock.doctor.findings import Findings
from paddock.errors import Failure
from paddock.runners.interface import Order
from paddock.runners.pods import PodRunner, pod_manifest
from paddock.services import manifests
from paddock.settings import Settings
from paddock.stages.devices import MIN_DRIVER
from paddock.store import Store
from paddock.submission.formatter import PYGMALION
from paddock.submission.model import GenerationParams
from paddock.system.connections import Connections
from paddock.system.kubernetes import rights
from paddock.system.kubernetes.api import Namespace, Object, QuotaFull

GPU_SECONDS = 120  # How long to wait for a GPU and the image.


class ClusterChecks:
    _checkup: Checkup  # Once the pod has run.

    def __init__(self, settings: Settings, connections: Connections, store: Store) -> None:
        self._settings = settings
        self._namespace = Namespace(settings.namespace, connections.kubernetes)
        self._name = f"doctor-{secrets.token_hex(3)}"
        self._documents = store.at("stages", self._name)
        self._store, self._connections = store, connections
        self._quota_full: QuotaFull | None = None

    def run(self, findings: Findings, *, has_store: bool) -> None:
        if not findings.check("Kubernetes", self._reachable):
            return
        has_kserve = findings.check("KServe", self._kserve)
        findings.check("Airflow's rights", lambda: _granted(rights.missing(self._namespace, rights.AIRFLOW)))
        if (
            findings.check("stage pods", self._stage_pods)
            and has_store
            and findings.check("a real pod", self._pod)
        ):
            findings.check("deploy's rights", lambda: _granted(self._checkup.missing_rights))
            if has_kserve:
                findings.check("services", self._service)
            if self._uses_gpus and self._settings.gpu_resource.startswith("nvidia.com/"):
                self.check_driver(findings)
        if self._quota_full:
            findings.warn("quota", f"Some pods must wait for room. {self._quota_full.diagnosis.message}")

    def check_driver(self, findings: Findings) -> None:
        """Read the driver's version on one node with a GPU. Every GPU may be busy, which is no fault."""
        patience = min(self._settings.start_timeout, GPU_SECONDS)
        settings = self._settings.model_copy(update={"start_timeout": patience})
        try:
            version = Driver.model_validate(self._run(DriverRequest(), settings)).version
        except Failure as failure:
            return findings.warn("GPU driver", f"It was not checked. {failure.diagnosis.message}")
        if version is None:
            return findings.warn("GPU driver", "A pod that was given a GPU sees no driver of NVIDIA's.")
        found = f"a node with a GPU has NVIDIA's driver {version}"
        if int(version.partition(".")[0]) >= MIN_DRIVER:
            findings.check("GPU driver", lambda: found)
        elif settings.vllm_image == Settings.model_fields["vllm_image"].default:
            findings.check("GPU driver", lambda: _too_old(found))
        else:
            findings.warn("GPU driver", f"Your own images must not be built for CUDA 13, since {found}.")
        return None

    @property
    def _uses_gpus(self) -> bool:
        return self._settings.serves_on_gpus or self._settings.serving_gpus < self._settings.max_gpus

    def _reachable(self) -> str:
        self._namespace.allows("get", "pods")
        return f"it answers; the namespace is {self._namespace.name}"

    def _kserve(self) -> str:
        if not self._namespace.has_kserve():
            raise Failure("platform", "The InferenceService CRD is not installed.", "Install KServe.")
        return "the InferenceService CRD is installed"

    def _stage_pods(self) -> str:
        """Check that the cluster accepts a pod for each of the three service accounts.

        Kubernetes checks a dry run as it would a real pod: its account, the quota and the security policy.
        """
        gpus = min(1, self._settings.quantize_gpus + self._settings.battle_judge_gpus)
        as_a_service = self._manifest("inspect", Needs(hub=True, judge_key=True))
        as_a_service["spec"]["serviceAccountName"] = self._settings.service_account
        quantize, deploy = (
            self._manifest("quantize", Needs(gpus=gpus)),
            self._manifest("deploy", Needs(kubernetes=True)),
        )
        for pod in (deploy, as_a_service):
            self._namespace.create("pods", pod, dry_run=True)
        with self._unless_quota_full():
            self._namespace.create("pods", quantize, dry_run=True)
        return "the cluster accepts the template, and has all three accounts"

    def _pod(self) -> str:
        request = CheckupRequest(namespace=self._namespace.name, service=self._example_service())
        self._checkup = Checkup.model_validate(self._run(request, self._settings))
        if self._checkup.version != version("paddock"):
            message = f"The image has Paddock {self._checkup.version}, and this is {version('paddock')}."
            raise Failure("platform", message, "Build PADDOCK_IMAGE from this release.")
        return f"{self._settings.image} starts, has its Secrets and reaches the store"

    def _service(self) -> str:
        if self._checkup.service_problem:
            raise Failure.of(self._checkup.service_problem)
        # Pod Security and LimitRanges look only at the pod, which KServe makes long after `deploy`.
        with self._unless_quota_full():
            self._namespace.try_pod(manifests.pod_of(self._example_service()))
        return f"the cluster accepts the template and its pod, for the {self._settings.engine} engine"

    def _run(self, request: Request, settings: Settings) -> object:
        """Run a stage in a pod, leave nothing of it behind, and return its result."""
        runner = PodRunner(settings, lambda: self._store, self._connections)
        try:
            outcome = runner.run(request, Order(self._name, request.stage))
        finally:
            runner.stop(self._name, [request.stage], Unwatched())
            self._documents.clear()
        if outcome.failure:
            raise Failure.of(outcome.failure)
        return outcome.result

    @contextmanager
    def _unless_quota_full(self) -> Iterator[None]:
        """Keep a full quota for a warning. Kubernetes asks it last, so the pod has passed all else."""
        try:
            yield
        except QuotaFull as refusal:
            self._quota_full = refusal

    def _manifest(self, stage: str, needs: Needs) -> Object:
        labels = manifests.labels(self._settings, self._name)
        return pod_manifest(self._settings, stage, needs, self._documents.uri, labels)

    def _example_service(self) -> Object:
        settings, uri = self._settings, self._documents.uri
        sizing = Sizing(
            gpu=settings.gpu_type,
            gpus=1,
            tensor_parallel=1,
            max_model_len=1024,
            weight_bytes=0,
            kv_cache_bytes=0,
        )
        spec = ServiceSpec(
            name=self._name,
            model_uri=uri,
            reward_uri=uri,
            end_tokens=[],
            formatter=PYGMALION,
            generation_params=GenerationParams(),
        )
        blueprint = manifests.blueprint_of(settings, self._name, sizing if settings.serves_on_gpus else None)
        return manifests.inference_service(blueprint, spec)


def _too_old(found: str) -> str:
    message = f"The images are built for CUDA 13, which needs driver {MIN_DRIVER} or later, but {found}."
    raise Failure("platform", message, "Upgrade the driver on every node that has a GPU.")


def _granted(missing: list[str]) -> str:
    if missing:
        raise Failure("platform", f"Missing: {', '.join(missing)}.", "Grant each, as deploy/rbac.yaml does.")
    return "every verb is granted"
