"""A stand-in for KServe's controller, as version 0.20 acts in its Standard mode.

It runs an InferenceService's own containers in a Deployment, behind a downloader unless it has its own, and
writes its status.
The test node has no pod network, so it also moves the pod's ports to free ones on loopback.
"""

import json
import os
import re
import threading
from contextlib import contextmanager
from pathlib import Path

from kubernetes import client

from tests.servers.running import free_ports

KIND = {"group": "serving.kserve.io", "version": "v1beta1", "plural": "inferenceservices"}
NAME_LABEL = "serving.kserve.io/inferenceservice"

_OWN_FIELDS = ("minReplicas", "maxReplicas", "deploymentStrategy", "storageUris")
_SECRET_KEYS = {"AWS_ENDPOINT_URL": "S3_ENDPOINT"} | {
    name: name for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION")
}


@contextmanager
def controlling(api, namespace):
    stopping, controller = threading.Event(), _Controller(api, namespace)

    def loop():
        while not stopping.wait(1):
            for service in controller.services.list_namespaced_custom_object(namespace=namespace, **KIND)[
                "items"
            ]:
                try:
                    controller.reconcile(service)
                except client.ApiException as error:  # It was deleted meanwhile, most likely.
                    print("KServe's stand-in:", error.status, error.body)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


class _Controller:
    def __init__(self, api, namespace):
        self.api, self.namespace, self.ports = api, namespace, {}
        self.services = client.CustomObjectsApi(api)

    def reconcile(self, service):
        metadata = service["metadata"]
        if "deletionTimestamp" in metadata:
            return
        if metadata["uid"] not in self.ports:
            port = self.ports[metadata["uid"]] = free_ports(2)
            client.AppsV1Api(self.api).create_namespaced_deployment(
                self.namespace, _deployment(service, port)
            )
        found = client.CoreV1Api(self.api).list_namespaced_pod(
            self.namespace, label_selector=f"{NAME_LABEL}={metadata['name']}"
        )
        status = _status(self.api.sanitize_for_serialization(found.items), self.ports[metadata["uid"]])
        deployment = client.AppsV1Api(self.api).read_namespaced_deployment(
            f"{metadata['name']}-predictor", self.namespace
        )
        for each in deployment.status.conditions or ():
            if (each.type, each.status) == ("ReplicaFailure", "True"):
                status["conditions"][0] |= {"status": "False", "reason": each.reason, "message": each.message}
        if status != service.get("status"):
            self.services.replace_namespaced_custom_object_status(
                name=metadata["name"], namespace=self.namespace, body=service | {"status": status}, **KIND
            )


def _deployment(service, port):
    metadata, predictor = service["metadata"], service["spec"]["predictor"]
    text = json.dumps({key: value for key, value in predictor.items() if key not in _OWN_FIELDS})
    for old, new in (("8080", port), ("8000", port + 1), (r"0\.0\.0\.0", "127.0.0.1")):
        text = re.sub(rf'(?<=[ ":]){old}(?=[",}}])', str(new), text)
    pod = json.loads(text)

    if all(each["name"] != "storage-initializer" for each in pod.get("initContainers", [])):
        root = os.path.commonpath([each["mountPath"] for each in predictor["storageUris"]])
        pod["initContainers"] = [_downloader(service, like=pod["containers"][-1], root=root)]
        pod["volumes"].append({"name": "models", "emptyDir": {}})
        for container in pod["containers"]:
            container["volumeMounts"].append({"name": "models", "mountPath": root, "readOnly": True})
    for container in pod["containers"]:
        container["readinessProbe"]["httpGet"]["host"] = "127.0.0.1"

    labels = metadata["labels"] | {NAME_LABEL: metadata["name"], "component": "predictor"}
    owner = {key: service[key] for key in ("apiVersion", "kind")} | {
        key: metadata[key] for key in ("name", "uid")
    }
    return {
        "metadata": {
            "name": f"{metadata['name']}-predictor",
            "ownerReferences": [owner | {"controller": True, "blockOwnerDeletion": True}],
        },
        "spec": {
            "replicas": predictor["minReplicas"],
            "strategy": predictor["deploymentStrategy"],
            "selector": {"matchLabels": {NAME_LABEL: metadata["name"]}},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    }


def _downloader(service, like, root):
    secret = service["metadata"]["annotations"]["serving.kserve.io/storageSecretName"]
    keys = [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}
        for name, key in _SECRET_KEYS.items()
    ]
    return {
        "name": "storage-initializer",
        "image": like["image"],
        "securityContext": like["securityContext"],
        "command": ["python", "-P", str(Path(__file__).with_name("storage_initializer.py"))],
        "args": [
            each[key] for each in service["spec"]["predictor"]["storageUris"] for key in ("uri", "mountPath")
        ],
        "env": [*(each for each in like["env"] if "value" in each), *keys],
        "volumeMounts": [*like["volumeMounts"], {"name": "models", "mountPath": root}],
    }


def _status(pods, port):
    statuses = [pod["status"] for pod in pods]
    ready = any(
        (each["type"], each["status"]) == ("Ready", "True")
        for status in statuses
        for each in status.get("conditions", [])
    )
    model = {"transitionStatus": "UpToDate" if ready else "InProgress"}
    for status in statuses[:1]:
        for container in (*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])):
            end = container["state"].get("terminated") or container["lastState"].get("terminated", {})
            watched = container["name"] in (
                "storage-initializer",
                "kserve-container",
            )  # Never the transformer.
            if watched and not ready and "running" not in container["state"] and end.get("exitCode"):
                failure = {"reason": "ModelLoadFailed", "exitCode": end["exitCode"]}
                model = {"transitionStatus": "BlockedByFailedLoad", "lastFailureInfo": failure}
    return {
        "conditions": [{"type": kind, "status": str(ready)} for kind in ("PredictorReady", "Ready")],
        "modelStatus": model,
        "deploymentMode": "Standard",
        **({"address": {"url": f"http://127.0.0.1:{port}"}} if ready else {}),
    }
