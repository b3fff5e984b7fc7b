"""The checks of a cluster. They make one short-lived pod, and nothing else."""

import secrets
import time
from importlib.metadata import version

from paddock.cluster import manifests, rights
from paddock.cluster.api import Namespace, Object
from paddock.cluster.stage_pod import StagePod
from paddock.connections import Connections
from paddock.doctor.findings import Findings
from paddock.errors import Failure
from paddock.reports import Unwatched
from paddock.serving.sizing import Sizing
from paddock.serving.spec import ServiceSpec
from paddock.settings import Settings
from paddock.stages.contracts import REQUEST, Checkup, CheckupRequest
from paddock.store import Store
from paddock.submission.formatter import PYGMALION
from paddock.submission.model import GenerationParams


class ClusterChecks:
    _checkup: Checkup  # Once the pod has run.

    def __init__(self, settings: Settings, connections: Connections, store: Store) -> None:
        self._settings = settings
        self._namespace = Namespace(settings.namespace, connections.kubernetes)
        self._name = f"doctor-{secrets.token_hex(3)}"
        self._documents = store.at("doctor", self._name)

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

    def _reachable(self) -> str:
        self._namespace.allows("get", "pods")
        return f"it answers; the namespace is {self._namespace.name}"

    def _kserve(self) -> str:
        if not self._namespace.has_kserve():
            raise Failure("platform", "The InferenceService CRD is not installed.", "Install KServe.")
        return "the InferenceService CRD is installed"

    def _stage_pods(self) -> str:
        """Admission checks a dry run as it would a real pod: its account, the quota, the security policy."""
        gpus = min(1, self._settings.quantize_gpus)
        as_a_service = self._manifest("inspect")
        as_a_service["spec"]["serviceAccountName"] = self._settings.service_account
        for pod in (self._manifest("quantize", gpus), self._manifest("deploy"), as_a_service):
            self._namespace.create("pods", pod, dry_run=True)
        return "the cluster accepts the template, and has all three accounts"

    def _pod(self) -> str:
        request = CheckupRequest(namespace=self._namespace.name, service=self._example_service())
        self._documents.save(REQUEST, request)
        name = self._namespace.create("pods", self._manifest(request.stage))["metadata"]["name"]
        pod = StagePod(self._namespace, name, self._documents, Unwatched(), self._settings.start_timeout)
        try:
            while not pod.follow():
                time.sleep(0.5)
            outcome = pod.collect(request.stage)
        finally:
            self._namespace.delete("pods", name)
            self._documents.clear()
        if outcome.failure:
            raise Failure.of(outcome.failure)
        self._checkup = Checkup.model_validate(outcome.result)
        if self._checkup.version != version("paddock"):
            message = f"The image has Paddock {self._checkup.version}, and this is {version('paddock')}."
            raise Failure("platform", message, "Build PADDOCK_IMAGE from this release.")
        return f"{self._settings.image} starts, has its Secrets and reaches the store"

    def _service(self) -> str:
        if self._checkup.service_problem:
            raise Failure.of(self._checkup.service_problem)
        return f"the cluster accepts the template, for the {self._settings.engine} engine"

    def _manifest(self, stage: str, gpus: int = 0) -> Object:
        labels = manifests.labels(self._settings, self._name)
        return manifests.stage_pod(
            self._settings,
            stage,
            self._documents.uri,
            labels,
            gpus=gpus,
            reads_the_hub=True,
            asks_a_judge=True,
        )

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
        return manifests.Blueprint.of(
            settings, self._name, sizing if settings.serves_on_gpus else None
        ).render(spec)


def _granted(missing: list[str]) -> str:
    if missing:
        raise Failure("platform", f"Missing: {', '.join(missing)}.", "Grant each, as deploy/rbac.yaml does.")
    return "every verb is granted"
