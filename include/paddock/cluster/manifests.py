"""From the settings to the manifest of a stage's pod or of a service. None holds a secret."""

from typing import Any

from pydantic import BaseModel

from paddock.cluster.settings import ClusterSettings
from paddock.cluster.templates import SERVICE, STAGE_POD, read_templates, render
from paddock.errors import Failure
from paddock.hub_environment import QUIET_HUB
from paddock.serving.sizing import Sizing
from paddock.serving.spec import SPEC_VARIABLE, ServiceSpec
from paddock.serving.vllm import SERVE_ENVIRONMENT, serve_arguments

INSTALLATION_LABEL = "app.kubernetes.io/instance"
SUBMISSION_LABEL = "paddock/submission"
STEP_LABEL = "paddock/step"
RUN_LABEL = "paddock/run"

MODEL_FOLDER, REWARD_FOLDER = "/mnt/models/model", "/mnt/models/reward"

_WITH_RIGHTS = ("deploy", "remove", "route", "checkup")
_MAX_VARIABLE_BYTES = 120 * 1024  # Linux allows 128 KiB.


def labels(settings: ClusterSettings, submission_id: str) -> dict[str, str]:
    return {
        "app.kubernetes.io/managed-by": "paddock",
        INSTALLATION_LABEL: settings.installation,
        SUBMISSION_LABEL: submission_id,
    }


def stage_pod(
    settings: ClusterSettings,
    stage: str,
    documents_uri: str,
    own_labels: dict[str, str],
    *,
    gpus: int = 0,
    reads_the_hub: bool = False,
    asks_a_judge: bool = False,
) -> dict[str, Any]:
    values = _placed(settings, gpus) | {
        "stage": stage,
        "documents_uri": documents_uri,
        "account": settings.deploy_account if stage in _WITH_RIGHTS else settings.stage_account,
        "has_rights": stage in _WITH_RIGHTS,
        "hf_secret": settings.hf_secret if reads_the_hub else None,
        "judge_secret": settings.judge_secret if asks_a_judge else None,
        "secrets": settings.secrets,
        "resources": _resources(settings, stage, gpus),
    }
    manifest = render(read_templates(settings.templates), STAGE_POD, values)
    name = f"{own_labels[SUBMISSION_LABEL]}-{stage}".replace("_", "-")
    return _identified(manifest, name, settings.namespace, own_labels)


class Blueprint(BaseModel):
    """All that `deploy` needs to render a service. Its pod has neither the settings nor their templates."""

    templates: dict[str, str]
    values: dict[str, Any]
    labels: dict[str, str]

    @classmethod
    def of(cls, settings: ClusterSettings, submission_id: str, sizing: Sizing | None) -> "Blueprint":
        """Without a sizing, the engine is transformers, on the CPU and in the front's own container."""
        gpus = sizing.gpus if sizing else 0
        named = {"vllm_image", "front_port", "engine_port", "min_replicas", "max_replicas"}
        values = _placed(settings, gpus) | settings.model_dump(include=named)
        values |= {
            "account": settings.service_account,
            "engine": "vllm" if sizing else "transformers",
            "engine_resources": _resources(settings, "engine", gpus),
            "front_resources": _resources(settings, "front", 0),
            "vllm_arguments": serve_arguments(sizing, settings.gpu_memory_utilization) if sizing else [],
            "vllm_environment": SERVE_ENVIRONMENT,
        }
        if (
            sizing
        ):  # The weights are downloaded to the node's disk, which evicts a pod that did not ask for it.
            requests = values["engine_resources"].setdefault("requests", {})
            requests.setdefault("ephemeral-storage", f"{sizing.weight_bytes // 2**30 + 2}Gi")
        return cls(
            templates=read_templates(settings.templates),
            values=values,
            labels=labels(settings, submission_id),
        )

    def render(self, spec: ServiceSpec) -> dict[str, Any]:
        folders = {MODEL_FOLDER: spec.model_uri, REWARD_FOLDER: spec.reward_uri}
        in_pod = {
            "model_uri": f"file://{MODEL_FOLDER}",
            "reward_uri": spec.reward_uri and f"file://{REWARD_FOLDER}",
        }
        packed = spec.model_copy(update=in_pod).pack()
        if len(packed) > _MAX_VARIABLE_BYTES:
            raise Failure("submitter", "The formatters are too large for a pod's manifest.", "Shorten them.")
        values = self.values | {
            "name": spec.name,
            "model_folder": MODEL_FOLDER,
            # Without its last slash, a prefix would match its longer neighbours too.
            "storage": [{"uri": f"{uri}/", "mountPath": folder} for folder, uri in folders.items() if uri],
            "spec_variable": {"name": SPEC_VARIABLE, "value": packed},
        }
        manifest = render(self.templates, SERVICE, values)
        return _identified(manifest, spec.name, self.values["namespace"], self.labels)


def _placed(settings: ClusterSettings, gpus: int) -> dict[str, Any]:
    """The values that both templates have."""
    return settings.model_dump(include={"namespace", "image", "s3_secret"}) | {
        "image_pull_secrets": [{"name": name} for name in settings.image_pull_secrets],
        "node_selector": settings.node_selector | (settings.gpu_node_selector if gpus else {}),
        "tolerations": settings.tolerations + (settings.gpu_tolerations if gpus else []),
        "gpus": gpus,
        "environment": QUIET_HUB | {"DO_NOT_TRACK": "1", "HOME": "/tmp"},
    }


def _resources(settings: ClusterSettings, name: str, gpus: int) -> dict[str, dict[str, str]]:
    resources: dict[str, dict[str, str]] = {
        kind: {resource: str(amount) for resource, amount in amounts.items()}
        for kind, amounts in settings.resources_of(name).items()
    }
    if gpus:
        resources.setdefault("limits", {})[settings.gpu_resource] = str(gpus)
    return resources


def _identified(manifest: dict[str, Any], name: str, namespace: str, marks: dict[str, str]) -> dict[str, Any]:
    """No template can leave these out: they are how Paddock finds what it made."""
    metadata = manifest["metadata"] or {}
    ours = {"name": name, "namespace": namespace, "labels": (metadata.get("labels") or {}) | marks}
    return manifest | {"metadata": metadata | ours}
