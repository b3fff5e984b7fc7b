"""Every right that Paddock uses in its namespace. A test holds deploy/rbac.yaml to these."""

from paddock.system.kubernetes.api import Namespace

Rights = dict[str, tuple[str, ...]]

# Airflow's workers and triggerer.
AIRFLOW: Rights = {
    "pods": ("create", "delete", "get", "list"),
    "pods/log": ("get",),
    "events": ("list",),
    "services": ("list",),
    "inferenceservices": ("delete", "get", "list"),
}
# The pods of `deploy`, `remove` and `route`. No other stage, and no service, has any.
DEPLOY: Rights = {
    "inferenceservices": ("create", "delete", "get", "patch"),
    "pods": ("list",),
    "services": ("create", "delete", "get", "patch"),
}


def missing(namespace: Namespace, rights: Rights) -> list[str]:
    needed = [(verb, resource) for resource, verbs in rights.items() for verb in verbs]
    return [f"{verb} {resource}" for verb, resource in needed if not namespace.allows(verb, resource)]
