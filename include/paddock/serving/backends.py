"""Choose where services run."""

from paddock.serving.local import LocalServices
from paddock.serving.spec import Services
from paddock.store.folder import path_of


def open_services(uri: str) -> Services:
    return LocalServices(path_of(uri))
