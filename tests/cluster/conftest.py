"""One node and one Airflow, shared by the tests here. Airflow has only the rights of deploy/rbac.yaml."""

import json
import os
import secrets
from pathlib import Path

import pytest

from tests.cluster.node import IMAGE, NAMESPACE, SMALL, Node
from tests.end_to_end.installation import AT_REST
from tests.servers.compose import ROOT, Stack
from tests.servers.running import running
from tests.stand_ins.kserve import controlling

CRD = Path(
    os.environ.get("KSERVE_CRD")
    or ROOT.parent / "shared/cluster/kserve/serving.kserve.io_inferenceservices.yaml"
)


@pytest.fixture(scope="session")
def shared_node(tmp_path_factory):
    if os.geteuid():
        pytest.skip("a Kubernetes node needs root")
    if not CRD.exists():
        pytest.skip(
            "needs KServe's InferenceService CRD, which is not part of the repository: set KSERVE_CRD"
        )
    with running("cluster", GPUS="3") as server:
        node = Node(server, CRD, tmp_path_factory.mktemp("node"))
        with controlling(node.api, NAMESPACE):
            yield node


@pytest.fixture
def node(shared_node):
    yield shared_node
    shared_node.grant_rights()
    shared_node.write_templates()


class Cluster(Stack):
    dag_prefix = "team."

    def set(self, **settings):
        usual = {
            "image": IMAGE,
            "engine": "transformers",
            "quantize_gpus": 0,
            "measure": "none",
            "verify": False,
            "stress_requests": 2,
            "stress_timeout": 120,
            "resources": json.dumps(dict.fromkeys(("stages", "engine", "front"), SMALL)),
            "default_reward_repo": "s3://training/runs/reward",
        }
        super().set(**usual | settings)

    def _environment(self, name):
        return super()._environment(name) | AT_REST

    def publish(self, folder, name=None):
        """As a training job leaves a checkpoint."""
        s3, prefix = self.s3(), f"runs/{name or secrets.token_hex(3)}"
        for file in folder.iterdir():
            s3.upload_file(str(file), "training", f"{prefix}/{file.name}")
        return f"s3://training/{prefix}"


@pytest.fixture(scope="session")
def shared_cluster(shared_node, tmp_path_factory, tiny, tiny_reward):
    example = (ROOT / "deploy/cluster.env.example").read_text().splitlines()
    settings = [line for line in example if not line.startswith(("PADDOCK_IMAGE", "PADDOCK_MAX_GPUS"))] + [
        f"PADDOCK_KUBECONFIG={shared_node.kubeconfig}",
        f"PADDOCK_TEMPLATES={shared_node.templates}",
        f"PADDOCK_DAG_PREFIX={Cluster.dag_prefix}",
        "PADDOCK_MODEL_ROOTS=s3://training/runs",
        "PADDOCK_S3_CONNECTION=paddock_s3",
        f"PADDOCK_VLLM_IMAGE={IMAGE}",
    ]
    cluster = Cluster(tmp_path_factory.mktemp("compose"), "\n".join(settings))
    cluster.set()
    with cluster.running():
        access = cluster.s3_access
        key, secret = access.pop("aws_access_key_id"), access.pop("aws_secret_access_key")
        connection = {"conn_type": "aws", "login": key, "password": secret, "extra": json.dumps(access)}
        cluster.rest("POST", "connections", {"connection_id": "paddock_s3", **connection})
        shared_node.set_secret(
            "paddock-s3",
            AWS_ACCESS_KEY_ID=key,
            AWS_SECRET_ACCESS_KEY=secret,
            AWS_DEFAULT_REGION=access["region_name"],
            S3_ENDPOINT=access["endpoint_url"],
        )
        cluster.s3().create_bucket(Bucket="training")
        cluster.publish(tiny_reward, "reward")
        cluster.tiny = cluster.publish(tiny, "tiny")
        yield cluster


@pytest.fixture
def paddock(shared_cluster, node):
    """It fails a test that leaves a pod or a service behind."""
    yield shared_cluster
    node.grant_rights()
    node.write_templates()
    shared_cluster.set()
    for record in shared_cluster.records("deployed"):
        shared_cluster.run("deactivate", record["submission_id"], "--wait")
    assert node.names("pods,inferenceservices") == []
