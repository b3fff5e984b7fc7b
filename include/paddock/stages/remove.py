"""Remove services, and return once they are gone."""

import logging

from paddock.contracts.deployment import Removed, RemoveRequest
from paddock.contracts.reports import Reporter
from paddock.services import open_services

log = logging.getLogger(__name__)


def run(request: RemoveRequest, progress: Reporter) -> Removed:
    services = open_services(request.services_uri)
    for name in request.service_names:
        progress(f"removing {name}")
        services.remove(name)
        log.info("%s is gone", name)
    return Removed()
