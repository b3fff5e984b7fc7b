"""A small client for one Kubernetes namespace. Objects are plain JSON, as kubectl prints them."""

import json
import time
from collections.abc import Callable
from functools import cached_property
from http import HTTPStatus
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

from paddock.errors import Failure

if TYPE_CHECKING:  # The package is imported only to make a request: the local mode does not have it.
    from kubernetes.client import ApiClient

Object = dict[str, Any]
Resource = Literal["pods", "events", "services", "inferenceservices"]

KSERVE_GROUP = "serving.kserve.io"
TIMEOUT_SECONDS = 30
DELETION_SECONDS = 300
QUOTA_ADVICE = "Deactivate a model, or raise the namespace's ResourceQuota."

_KSERVE = f"/apis/{KSERVE_GROUP}/v1beta1"


def is_over_quota(refusal: str) -> bool:
    """Say whether a pod was refused only because its namespace's ResourceQuota has no room for it now."""
    return "exceeded quota" in refusal or "status unknown for quota" in refusal


class Rejected(Failure):
    """The API server answered with an error."""

    def __init__(self, status: int, action: str, body: str) -> None:
        try:
            cause = json.loads(body)["message"]
        except (ValueError, KeyError, TypeError):
            cause = body.strip()[:300]
        self.status = status
        transient = status >= 500 or status in (HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
        transient &= "typed patch object" not in cause  # An invalid manifest that is applied gets a 500.
        if is_over_quota(cause):
            advice, transient = QUOTA_ADVICE, True
        elif "failed quota" in cause:
            advice = (
                "The namespace's quota wants these set: do so in PADDOCK_RESOURCES, or with a LimitRange."
            )
        elif status == HTTPStatus.FORBIDDEN and " cannot " in cause:  # Admission answers 403 too.
            advice = "Grant it, as deploy/rbac.yaml does. `paddock doctor` lists every right that is missing."
        else:
            advice = "Try again." if transient else "Run `paddock doctor`, and check settings and templates."
        message = f"Kubernetes answered {status} to {action}: {cause.rstrip('.')}."
        super().__init__("platform", message, advice, transient=transient)


class QuotaFull(Rejected):
    """The namespace's ResourceQuota has no room for a pod now."""


def rejection(status: int, action: str, body: str) -> Rejected:
    return (QuotaFull if is_over_quota(body) else Rejected)(status, action, body)


class Namespace:
    def __init__(self, name: str, connect: "Callable[[], ApiClient] | None" = None) -> None:
        self.name = name
        self._connect = connect or _ambient_client

    def get(self, resource: Resource, name: str) -> Object | None:
        return self._unless_absent("GET", self._path(resource, name), f"get {resource}")

    def find(self, resource: Resource, **selectors: str) -> list[Object]:
        found: list[Object] = self._json("GET", self._path(resource), f"list {resource}", selectors)["items"]
        return found

    def create(self, resource: Resource, manifest: Object, *, dry_run: bool = False) -> Object:
        return self._json("POST", self._path(resource), f"create {resource}", _strictly(dry_run), manifest)

    def try_pod(self, manifest: Object) -> None:
        """Raise `Rejected` if the cluster would refuse this pod, once it has dropped any unknown field."""
        query = {"fieldValidation": "Ignore", "dryRun": "All"}
        self._json("POST", self._path("pods"), "create pods", query, manifest)

    def apply(self, resource: Resource, manifest: Object, *, dry_run: bool = False) -> Object:
        query = _strictly(dry_run) | {"fieldManager": "paddock", "force": "true"}
        path = self._path(resource, manifest["metadata"]["name"])
        return self._json("PATCH", path, f"apply {resource}", query, manifest)

    def delete(self, resource: Resource, name: str) -> None:
        """Delete the object, and wait until it and everything that it owns are gone."""
        query = {"propagationPolicy": "Foreground"} if resource == "inferenceservices" else {}
        self._unless_absent("DELETE", self._path(resource, name), f"delete {resource}", query)
        deadline = time.monotonic() + DELETION_SECONDS
        while self.get(resource, name):
            if time.monotonic() > deadline:
                raise Failure(
                    "platform",
                    f"{resource}/{name} is still there {DELETION_SECONDS} s after it was deleted.",
                    "Look for a finalizer on it, or a node that does not answer.",
                    transient=True,
                )
            time.sleep(0.3)

    def log(self, pod: str, container: str, **options: str) -> str:
        """Return a container's log, or "" if the container has not started or its pod is gone."""
        path, query = self._path("pods", pod, "log"), {"container": container, **options}
        try:
            return self._send("GET", path, "get pods/log", query)
        except Rejected as error:
            if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND):
                return ""
            raise

    def allows(self, verb: str, resource: str) -> bool:
        kind, _, part = resource.partition("/")
        group = KSERVE_GROUP if kind == "inferenceservices" else ""
        asked = {"namespace": self.name, "verb": verb, "group": group, "resource": kind, "subresource": part}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        review = self._json("POST", path, "review access", body={"spec": {"resourceAttributes": asked}})
        return bool(review["status"]["allowed"])

    def has_kserve(self) -> bool:
        served = self._unless_absent("GET", _KSERVE, "discover KServe") or {"resources": []}
        return any(resource["name"] == "inferenceservices" for resource in served["resources"])

    def _path(self, resource: Resource, *parts: str) -> str:
        root = _KSERVE if resource == "inferenceservices" else "/api/v1"
        return "/".join([root, "namespaces", self.name, resource, *(quote(part, safe="") for part in parts)])

    def _unless_absent(self, *arguments: Any) -> Object | None:
        try:
            return self._json(*arguments)
        except Rejected as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def _json(
        self, method: str, path: str, action: str, query: Object | None = None, body: Object | None = None
    ) -> Object:
        answer: Object = json.loads(self._send(method, path, action, query, body))
        return answer

    def _send(
        self, method: str, path: str, action: str, query: Object | None, body: Object | None = None
    ) -> str:
        from kubernetes.client import ApiException
        from urllib3.exceptions import HTTPError

        kind = "application/apply-patch+yaml" if method == "PATCH" else "application/json"
        request = self._client.param_serialize(
            method,
            path,
            query_params=list((query or {}).items()),
            header_params={"Content-Type": kind},
            body=body,
            auth_settings=["BearerToken"],
        )
        try:
            response = self._client.call_api(*request, _request_timeout=TIMEOUT_SECONDS)
            text: str = response.read().decode(errors="replace")
        except (HTTPError, ApiException) as error:
            raise Failure(
                "platform",
                f"Kubernetes at {self._client.configuration.host} did not answer to {action}: {error}",
                "Check the cluster and the connection, then try again.",
                transient=True,
            ) from error
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise rejection(response.status, f"{action} in {self.name}", text)
        return text

    @cached_property
    def _client(self) -> "ApiClient":
        from kubernetes import config

        try:
            return self._connect()
        except config.ConfigException as error:
            raise Failure(
                "platform",
                f"There is no way to reach Kubernetes: {error}",
                "Set KUBECONFIG, or make the connection that PADDOCK_KUBERNETES_CONNECTION names.",
            ) from error


def _strictly(dry_run: bool) -> dict[str, str]:
    """Return the query parameters that make the cluster reject an unknown field instead of dropping it."""
    return {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})


def _ambient_client() -> "ApiClient":
    from kubernetes import client, config

    configuration = client.Configuration()
    try:
        config.load_incluster_config(configuration)
    except config.ConfigException:
        config.load_kube_config(client_configuration=configuration)
    return client.ApiClient(configuration)
