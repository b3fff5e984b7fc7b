"""`make test-images`: build both images, and take a model from S3 to a reply in pods of the stages' one.

Nothing of the checkout is mounted in those pods. STAGES_TAR names an archive to use instead of building.
"""

import json
import os
import subprocess
from pathlib import Path

import boto3
import httpx
import pytest
from kubernetes import config

from paddock.contracts.build import Inspection, QuantizeRequest, UploadRequest, VerifyRequest
from paddock.contracts.service import ServiceSpec, predict_url
from paddock.runners.interface import Order
from paddock.runners.pods import PodRunner
from paddock.services import open_services
from paddock.settings import Settings
from paddock.store import open_store
from paddock.system.connections import Connections
from tests.cluster.conftest import shared_node  # noqa: F401
from tests.cluster.node import SMALL
from tests.end_to_end.installation import until
from tests.paddock.runners import requests

IMAGE = "localhost/paddock-stages:test"
ON_THE_HOSTS_NETWORK = """{{% extends "paddock/{name}" %}}
{{% block pod %}}
{indent}hostNetwork: true
{{% endblock %}}"""
COMPILE = """
echo '#include <Python.h>' >/tmp/a.c
headers=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
gcc -shared -fPIC -I"$headers" -o /tmp/a.so /tmp/a.c
"""


class Printing:
    def log(self, *lines, routine=False):
        for line in () if routine else lines:
            print(line)

    def progress(self, progress):
        pass


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    if given := os.environ.get("STAGES_TAR"):
        yield Path(given)
        return
    folder = tmp_path_factory.mktemp("images")
    subprocess.run([Path(__file__).with_name("build.sh"), folder], check=True)
    yield folder / "stages.tar"
    (folder / "stages.tar").unlink()


@pytest.fixture(scope="module")
def node(archive, shared_node):  # noqa: F811
    shared_node.load_image(archive)
    return shared_node


def test_the_image_compiles_c_against_its_python(node):
    pod = [
        "compile",
        "--image",
        IMAGE,
        "--restart",
        "Never",
        "--overrides",
        json.dumps({"spec": {"hostNetwork": True}}),
    ]
    node.kubectl("run", *pod, "--command", "--", "sh", "-ec", COMPILE)
    phase = ["get", "pod", "compile", "--output", "jsonpath={.status.phase}"]
    until(lambda: node.kubectl(*phase) in ("Succeeded", "Failed"))
    assert node.kubectl(*phase) == "Succeeded", node.kubectl("logs", "compile")


def test_a_model_is_built_and_served_by_the_image(node, s3, s3_server, tiny, tmp_path):
    for name, indent in (("stage-pod.yaml.j2", "  "), ("inference-service.yaml.j2", "    ")):
        (tmp_path / name).write_text(ON_THE_HOSTS_NETWORK.format(name=name, indent=indent))
    node.set_secret("s3", S3_ENDPOINT=s3_server["AWS_ENDPOINT_URL"], **s3_server)
    settings = Settings(
        image=IMAGE,
        engine="transformers",
        s3_secret="s3",
        templates=tmp_path,
        resources=dict.fromkeys(("stages", "engine"), SMALL),
    )
    store = open_store(f"s3://{s3}/paddock")
    store.prepare()
    for file in tiny.iterdir():
        boto3.Session().client("s3").upload_file(str(file), s3, f"tiny/{file.name}")
    as_airflow = Connections(kubernetes=lambda: config.new_client_from_config(str(node.kubeconfig)))

    def run(request):
        outcome = PodRunner(settings, lambda: store, as_airflow).run(
            request, Order("a_v1", request.stage, Printing())
        )
        assert outcome.failure is None
        return outcome.result

    inspect = requests.inspect(f"s3://{s3}/tiny", generation_params={"best_of": 1, "max_output_tokens": 8})
    inspection = Inspection.model_validate(run(inspect))
    build = {
        "source": inspection.source,
        "scheme": "fp8",
        "artifact_uri": store.at("a").uri,
        "keep_downloads": False,
    }
    files = run(QuantizeRequest(**build))["files"]
    assert run(VerifyRequest(**build, limit=1))["failure"] is None
    run(UploadRequest(**build, quantized=files))

    services = open_services("kserve://paddock/paddock", Connections(kubernetes=lambda: node.api))
    served = inspection.model_dump(include={"end_tokens", "formatter", "generation_params"})
    spec = ServiceSpec(name="a-v1", model_uri=build["artifact_uri"], **served)
    services.deploy(spec, services.blueprint(settings, "a_v1", None))
    state = until(lambda: (state := services.state("a-v1")).phase != "starting" and state, seconds=600)
    assert state.phase == "ready", (state.trouble, services.log("a-v1", 30))
    chat = {"chat_history": [{"sender": "You", "message": "Hello"}]}
    answer = httpx.post(predict_url(state.url, "a-v1"), json={"instances": [chat]}, timeout=300)
    assert (answer.status_code, "model_output" in answer.text) == (200, True), answer.text
