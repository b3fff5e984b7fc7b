"""The checks of a cluster. They make one short-lived pod, and nothing else."""

import secrets
from importlib.metadata import version

from paddock.contracts.deployment import Checkup, CheckupRequest
from paddock.contracts.gpus import Sizing
from paddock.contracts.reports import Unwatched
from paddock.contracts.request import Needs
from paddock.contracts.service import ServiceSpec
from paddock.doctor.findings import Findings
from paddock.errors import Failure
from paddock.runners.interface import Order
from paddock.runners.pods import PodRunner, pod_manifest
from paddock.services import manifests
from paddock.settings import Settings
from paddock.store import Store
from paddock.submission.formatter import PYGMALION
from paddock.submission.model import GenerationParams
from paddock.system.connections import Connections
from paddock.system.kubernetes import rights
from paddock.system.kubernetes.api import Namespace, Object


class ClusterChecks:
    _checkup: Checkup  # Once the pod has run.

    def __init__(self, settings: Settings, connections: Connections, store: Store) -> None:
        self._settings = settings
        self._namespace = Namespace(settings.namespace, connections.kubernetes)
        self._name = f"doctor-{secrets.token_hex(3)}"
        self._documents = store.at("stages", self._name)
        self._runner = PodRunner(settings, lambda: store, connections)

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
        """Check that the cluster accepts a pod for each of the three service accounts.

        Kubernetes checks a dry run as it would a real pod: its account, the quota and the security policy.
        """
        gpus = min(1, self._settings.quantize_gpus)
        as_a_service = self._manifest("inspect", Needs(hub=True, judge_key=True))
        as_a_service["spec"]["serviceAccountName"] = self._settings.service_account
        quantize, deploy = (
            self._manifest("quantize", Needs(gpus=gpus)),
            self._manifest("deploy", Needs(kubernetes=True)),
        )
        for pod in (quantize, deploy, as_a_service):
            self._namespace.create("pods", pod, dry_run=True)
        return "the cluster accepts the template, and has all three accounts"

    def _pod(self) -> str:
        request = CheckupRequest(namespace=self._namespace.name, service=self._example_service())
        try:
            outcome = self._runner.run(request, Order(self._name, request.stage))
        finally:
            self._runner.stop(self._name, [request.stage], Unwatched())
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


def _granted(missing: list[str]) -> str:
    if missing:
        raise Failure("platform", f"Missing: {', '.join(missing)}.", "Grant each, as deploy/rbac.yaml does.")
    return "every verb is granted"
