import json
import runpy
from pathlib import Path

import pytest
import yaml

from paddock.contracts.gpus import Sizing
from paddock.contracts.service import ServiceSpec
from paddock.errors import Failure
from paddock.runners.pods import pod_manifest
from paddock.services import manifests
from paddock.settings import Settings
from paddock.submission.formatter import PYGMALION
from paddock.submission.model import GenerationParams
from paddock.system.kubernetes import rights
from tests.paddock.runners import requests

ROOT = Path(__file__).parents[3]
SIZING = Sizing(gpu="L4", gpus=2, tensor_parallel=2, max_model_len=1088, weight_bytes=1, kv_cache_bytes=1)
SPEC = ServiceSpec(
    name="a-v1",
    model_uri="s3://bucket/artifacts/x",
    reward_uri="s3://bucket/rewards/y",
    end_tokens=[1],
    formatter=PYGMALION.model_copy(update={"response_template": "$(HOME)\n- x: '"}),
    generation_params=GenerationParams(),
)


def stage_pod(request, **settings):
    settings = Settings(image="image", **settings)
    labels = manifests.labels(settings, "a_v1")
    return pod_manifest(settings, request.stage, request.needs, "s3://bucket/x", labels)


def test_only_a_pod_with_a_gpu_goes_to_gpu_nodes():
    placing = {
        "node_selector": {"team": "no"},
        "gpu_node_selector": {"gpu": "l4"},
        "gpu_tolerations": [{"key": "gpu"}],
    }
    quantize = stage_pod(requests.quantize(device="cuda"), **placing)["spec"]
    upload = stage_pod(requests.upload(), **placing)["spec"]
    assert (quantize["nodeSelector"], quantize["tolerations"]) == (
        {"team": "no", "gpu": "l4"},
        [{"key": "gpu"}],
    )
    assert quantize["containers"][0]["resources"]["limits"] == {"nvidia.com/gpu": "1", "memory": "8Gi"}
    assert (upload["nodeSelector"], upload["tolerations"]) == ({"team": "no"}, [])
    assert "gpu" not in json.dumps(upload)


@pytest.mark.parametrize("stage", ["inspect", "quantize", "upload", "stress_check", "deploy", "remove"])
def test_only_deploy_and_remove_have_rights(stage):
    pod, has_rights = stage_pod(getattr(requests, stage)())["spec"], stage in ("deploy", "remove")
    assert (pod["serviceAccountName"] == "paddock-deploy", pod["automountServiceAccountToken"]) == (
        has_rights,
    ) * 2


def test_credentials_are_references_and_the_hubs_token_goes_only_where_it_is_used():
    def references(request):
        pod = stage_pod(request, s3_secret="s3", hf_secret="hub", judge_secret="judge", secrets="proxy")
        (container,) = pod["spec"]["containers"]
        assert container["envFrom"] == [{"secretRef": {"name": "proxy"}}]
        return {each["name"] for each in container["env"] if "valueFrom" in each}

    least = references(requests.stress_check())
    assert references(requests.inspect()) - least == {"HF_TOKEN"}
    assert references(requests.battle("http://judge/v1")) - least == {"JUDGE_API_KEY"}
    assert "AWS_SECRET_ACCESS_KEY" in least
    assert "AWS_" not in json.dumps(
        stage_pod(requests.inspect())
    )  # A workload identity must not be overridden.


def test_an_own_template_cannot_lose_the_labels_and_a_broken_one_is_named(tmp_path):
    own = tmp_path / "stage-pod.yaml.j2"
    own.write_text("metadata:\nspec: {containers: [{name: base, image: {{ image }} }]}")
    pod = stage_pod(requests.inspect(), templates=tmp_path)
    assert (pod["metadata"]["labels"]["paddock/submission"], pod["spec"]["containers"][0]["image"]) == (
        "a_v1",
        "image",
    )
    own.write_text("spec: {{ imgae }}")
    with pytest.raises(Failure, match=r"stage-pod\.yaml\.j2 cannot be used: 'imgae' is undefined"):
        stage_pod(requests.inspect(), templates=tmp_path)


def test_a_service_is_vllm_behind_the_front_with_whole_prefixes_and_no_text_of_the_submitters():
    settings = Settings(image="image", min_replicas=2, front_port=9000)
    service = manifests.inference_service(manifests.blueprint_of(settings, "a_v1", SIZING), SPEC)
    predictor = service["spec"]["predictor"]
    engine, front = predictor["containers"]
    assert (predictor["minReplicas"], predictor["maxReplicas"], front["ports"][0]["containerPort"]) == (
        2,
        2,
        9000,
    )
    assert {"--tensor-parallel-size=2", "--max-model-len=1088"} <= set(engine["args"])
    assert engine["resources"]["limits"]["nvidia.com/gpu"] == "2"
    assert [each["uri"] for each in predictor["storageUris"]] == [
        "s3://bucket/artifacts/x/",
        "s3://bucket/rewards/y/",
    ]
    assert "$(" not in json.dumps(service)
    assert ServiceSpec.unpack(front["env"][0]["value"]).formatter == SPEC.formatter


def test_a_judge_gets_its_gpu_although_none_is_set_aside_for_quantizing():
    request = requests.battle()
    request.dockets[0].judge.gpus = 1
    pod = stage_pod(request, quantize_gpus=0, battle_judge_gpus=1, gpu_node_selector={"gpu": "l4"})["spec"]
    assert (pod["containers"][0]["resources"]["limits"]["nvidia.com/gpu"], pod["nodeSelector"]) == (
        "1",
        {"gpu": "l4"},
    )


@pytest.mark.parametrize(
    ("resources", "disk"),
    [
        ({}, "1Gi"),
        ({"stages": {"limits": {"memory": "1Gi"}}}, "1Gi"),
        ({"stages": {"requests": {"ephemeral-storage": "9Gi"}}}, "9Gi"),
        ({"stages": {"limits": {"ephemeral-storage": "9Mi"}}}, None),  # A request would exceed it.
    ],
)
def test_a_stage_requests_disk_and_is_not_moved(resources, disk):
    pod = stage_pod(requests.remove(), resources=resources)
    assert pod["spec"]["containers"][0]["resources"].get("requests", {}).get("ephemeral-storage") == disk
    assert pod["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"] == "true"


def test_the_downloader_has_the_engines_memory_and_reaches_s3_as_a_stage_does():
    access = {"s3_secret": "s3", "s3_ca_config_map": "own-ca"}
    blueprint = manifests.blueprint_of(Settings(image="image", **access), "a_v1", SIZING)
    service = manifests.inference_service(blueprint, SPEC)["spec"]["predictor"]
    stage = stage_pod(requests.upload(), **access)["spec"]
    (downloader,) = service["initContainers"]
    assert downloader["resources"]["limits"] == {"cpu": "8", "memory": "64Gi"}
    assert downloader["args"][:2] == ["s3://bucket/artifacts/x/", "/mnt/models/model"]
    for pod, container in ((service, downloader), (stage, stage["containers"][0])):
        variables = {each["name"]: each.get("value") for each in container["env"]}
        mounts = {each["name"]: each["mountPath"] for each in container["volumeMounts"]}
        assert "AWS_SECRET_ACCESS_KEY" in variables
        assert variables["AWS_CA_BUNDLE"] == f"{mounts['s3-ca']}/cabundle.crt"
        assert {"name": "s3-ca", "configMap": {"name": "own-ca"}} in pod["volumes"]
    assert "AWS_" not in json.dumps(service["containers"])


def test_the_shipped_roles_grant_just_the_rights_that_are_used():
    roles = {
        each["metadata"]["name"]: {rule["resources"][0]: tuple(rule["verbs"]) for rule in each["rules"]}
        for each in yaml.safe_load_all((ROOT / "deploy/rbac.yaml").read_text())
        if each["kind"] == "Role"
    }
    assert roles == {"paddock-airflow": rights.AIRFLOW, "paddock-deploy": rights.DEPLOY}


def test_requirements_txt_is_what_the_cluster_extra_brings_and_has_no_torch():
    pinned = (ROOT / "requirements.txt").read_text().splitlines()[1:]
    assert pinned == runpy.run_path(ROOT / "deploy/pin_requirements.py")["pins"]()
    assert not [pin for pin in pinned if pin.startswith(("torch", "transformers"))]


def test_a_reward_with_a_gpu_has_it_in_the_fronts_container():
    sizing = SIZING.model_copy(update={"gpus": 3, "reward_gpus": 1, "reward_bytes": 16 * 2**30})
    blueprint = manifests.blueprint_of(Settings(image="image"), "a_v1", sizing)
    containers = manifests.inference_service(blueprint, SPEC)["spec"]["predictor"]["containers"]
    engine, front = (each["resources"]["limits"] for each in containers)
    assert (engine["nvidia.com/gpu"], front["nvidia.com/gpu"], front["memory"]) == ("2", "1", "24Gi")
