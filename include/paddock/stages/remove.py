"""Remove services, and return once they are gone."""

import logging

from paddock.services import open_services
from paddock.stages.contracts import Removed, RemoveRequest, Reporter

SAVED_LOG_LINES = 200  # Of each service, by the step that asks for this stage.

log = logging.getLogger(__name__)


def run(request: RemoveRequest, progress: Reporter) -> Removed:
    services = open_services(request.services_uri)
    for name in (request.service_name, *request.others):
        progress(f"removing {name}")
        services.remove(name)
        log.info("%s is gone", name)
    return Removed()
