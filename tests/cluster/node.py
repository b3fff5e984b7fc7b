"""A real Kubernetes node with the real InferenceService CRD and the shipped RBAC."""

import base64
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import yaml
from kubernetes import client, config

from tests.end_to_end.installation import until
from tests.servers.compose import ROOT
from tests.servers.running import TOOLS

NAMESPACE = "paddock"
IMAGE = "localhost/busybox:1"
SMALL = {"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "4Gi"}}

# The node has one image and no pod network, so Python and Paddock come from the host, as an operator's own
# templates arrange. `extra` takes a test's own lines for the container.
_OVERLAY = """{{% extends "paddock/{name}" %}}
{{% block env %}}{env}{{% endblock %}}
{{% block mounts %}}{mounts}{{% endblock %}}
{{% block container %}}{extra}{{% endblock %}}
{{% block engine_env %}}{env}{{% endblock %}}
{{% block engine_mounts %}}{mounts}{{% endblock %}}
{{% block downloader_env %}}{env}{{% endblock %}}
{{% block downloader_mounts %}}{mounts}{{% endblock %}}
{{% block volumes %}}{volumes}{{% endblock %}}
{{% block pod %}}{pod}{{% endblock %}}
"""
_PASSED_ON = (
    "HF_ENDPOINT",
    "HF_HUB_DISABLE_XET",
    "SSL_CERT",
    "HTTPS_PROXY",
    "NO_PROXY",
    "AWS_EC2_METADATA_DISABLED",
    "PYTHONPATH",
)


class Node:
    def __init__(self, server, crd, folder):
        self.folder, self.port, self._admin = folder, server["PORT"], server["KUBECONFIG"]
        self._state = Path(server["STATE"])
        self.api = config.new_client_from_config(self._admin)
        self.kubectl("create", "namespace", NAMESPACE)
        self.kubectl("apply", "--server-side", "--filename", crd)
        self._has_rights = False
        self.grant_rights()
        until(lambda: "inferenceservices" in self.kubectl("api-resources"))
        self.kubeconfig = self._kubeconfig_of("paddock-airflow")
        self.templates = folder / "templates"
        self.templates.mkdir()
        self.write_templates()

    def kubectl(self, *arguments, stdin=None):
        command = [TOOLS / "conda/bin/kubectl", "--kubeconfig", self._admin, "--namespace", NAMESPACE]
        command += ["--cache-dir", self.folder / "cache"]
        return subprocess.check_output([*command, *arguments], input=stdin, text=True)

    def load_image(self, archive):
        """containerd's socket is in the node's own /run, so the import runs among the node's mounts."""
        pid = (self._state / "pids/node").read_text().split()[0]
        ctr = [TOOLS / "deb/usr/bin/ctr", "--namespace", "k8s.io", "images", "import", archive]
        subprocess.run(["nsenter", "--mount", "--target", pid, *ctr], check=True)

    def get(self, kind, *arguments):
        return json.loads(self.kubectl("get", kind, *arguments, "--output", "json"))["items"]

    def names(self, kind, *arguments):
        return [each["metadata"]["name"] for each in self.get(kind, *arguments)]

    def running_pod(self, step):
        selectors = {"label_selector": f"paddock/step={step}", "field_selector": "status.phase=Running"}
        pods = client.CoreV1Api(self.api)
        return until(lambda: pods.list_namespaced_pod(NAMESPACE, **selectors).items, pause=0.3)[
            0
        ].metadata.name

    def grant_rights(self):
        if not self._has_rights:
            self.kubectl("apply", "--filename", ROOT / "deploy/rbac.yaml")
            self._has_rights = True

    def revoke(self, role, resource, verb):
        self._has_rights = False
        (manifest,) = self.get("roles", "--field-selector", f"metadata.name={role}")
        next(rule for rule in manifest["rules"] if resource in rule["resources"])["verbs"].remove(verb)
        manifest["rules"] = [rule for rule in manifest["rules"] if rule["verbs"]]
        self.kubectl("replace", "--filename", "-", stdin=json.dumps(manifest))

    @contextmanager
    def restricted(self):
        """Pod Security's strictest level, which the host's network and folders do not meet."""
        label = "pod-security.kubernetes.io/enforce"
        self.kubectl("label", "namespace", NAMESPACE, f"{label}=restricted")
        try:
            until(lambda: self._refuses_a_pod("PodSecurity"))
            yield
        finally:
            self.kubectl("label", "namespace", NAMESPACE, f"{label}-")
            until(lambda: not self._refuses_a_pod("PodSecurity"))

    @contextmanager
    def full_quota(self):
        """The node runs no controller of quotas, so the test writes the status that admission reads."""
        pods = {"pods": "1"}
        self.kubectl("create", "quota", "full", "--hard", "pods=1")
        try:
            status = json.dumps({"status": {"hard": pods, "used": pods}})
            self.kubectl("patch", "quota", "full", "--subresource", "status", "--patch", status)
            until(lambda: self._refuses_a_pod("exceeded quota"))
            yield
        finally:
            self.kubectl("delete", "quota", "full")
            until(lambda: not self._refuses_a_pod("quota"))

    def set_secret(self, name, **values):
        data = {key: base64.b64encode(value.encode()).decode() for key, value in values.items()}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}
        self.kubectl("apply", "--filename", "-", stdin=json.dumps(secret))

    def write_templates(self, stage="", service=""):
        """Each argument is one more line for the container, such as a command in place of its own."""
        env = {name: value for name, value in os.environ.items() if name.startswith(_PASSED_ON)} | {
            "PATH": f"{ROOT}/tests/stand_ins/bin:{Path(sys.prefix).resolve()}/bin:/bin",
            "KUBERNETES_SERVICE_HOST": "127.0.0.1",
            "KUBERNETES_SERVICE_PORT": self.port,
        }
        paths = dict(enumerate(_host_paths()))
        pod = {
            "hostNetwork": True,
            "securityContext": {"runAsUser": 65534},
            "terminationGracePeriodSeconds": 3,
        }
        parts = {
            "env": [f"- {json.dumps({'name': name, 'value': value})}" for name, value in env.items()],
            "mounts": [
                f"- {{name: host-{n}, mountPath: {path}, readOnly: true}}" for n, path in paths.items()
            ],
            "volumes": [f"- {{name: host-{n}, hostPath: {{path: {path}}} }}" for n, path in paths.items()],
            "pod": [f"{key}: {json.dumps(value)}" for key, value in pod.items()],
        }
        depths = {"env": 8, "mounts": 8, "extra": 6, "volumes": 4, "pod": 2}
        for name, deeper, extra in (
            ("stage-pod.yaml.j2", 0, stage),
            ("inference-service.yaml.j2", 2, service),
        ):
            blocks = {
                key: "".join(f"\n{' ' * (depths[key] + deeper)}{line}" for line in lines) + "\n"
                for key, lines in (parts | {"extra": [extra]}).items()
            }
            (self.templates / name).write_text(_OVERLAY.format(name=name, **blocks))

    def _refuses_a_pod(self, reason):
        pod = {"metadata": {"name": "trial"}, "spec": {"containers": [{"name": "a", "image": IMAGE}]}}
        try:
            client.CoreV1Api(self.api).create_namespaced_pod(NAMESPACE, pod, dry_run="All")
        except client.ApiException as error:
            return reason in error.body
        return False

    def _kubeconfig_of(self, account):
        kubeconfig = yaml.safe_load(Path(self._admin).read_text())
        kubeconfig["users"][0]["user"] = {
            "token": self.kubectl("create", "token", account, "--duration=3h").strip()
        }
        (self.folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        return self.folder / "kubeconfig"


def _host_paths():
    wanted = ["/usr", "/lib", "/lib64", "/etc/ssl/certs", "/etc/resolv.conf", "/etc/hosts"]
    # A venv's python is a link, possibly through a folder that is itself a link.
    wanted += [sys.base_prefix, Path(sys.prefix).resolve(), Path(sys._base_executable).parents[1], ROOT]
    found = {Path(path).absolute() for path in wanted if Path(path).exists()} - {Path("/")}
    return sorted(path for path in found if not found.intersection(path.parents))
