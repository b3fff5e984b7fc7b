"""Choose where services run."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from paddock.connections import AMBIENT, Connections
from paddock.serving.local import LocalServices
from paddock.serving.spec import Services
from paddock.store.folder import path_of

if TYPE_CHECKING:
    from paddock.cluster.manifests import Blueprint


def open_services(
    uri: str, connections: Connections = AMBIENT, blueprint: "Blueprint | None" = None
) -> Services:
    """Open a folder's URI, or kserve://NAMESPACE/INSTALLATION."""
    place = urlsplit(uri)
    if place.scheme != "kserve":
        return LocalServices(path_of(uri))
    from paddock.cluster.api import Namespace  # The local mode needs no Kubernetes client.
    from paddock.cluster.kserve import KServeServices

    return KServeServices(Namespace(place.netloc, connections.kubernetes), place.path.strip("/"), blueprint)
