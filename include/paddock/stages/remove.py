"""Remove a service, after copying the end of its log into the submission's."""

import logging

from paddock.serving.backends import open_services
from paddock.stages.contracts import Removed, RemoveRequest, Reporter

SAVED_LOG_LINES = 200

log = logging.getLogger(__name__)


def run(request: RemoveRequest, progress: Reporter) -> Removed:
    services = open_services(request.services_uri)
    for line in services.log(request.service_name, SAVED_LOG_LINES):
        log.info("service | %s", line)
    progress("removing the service")
    services.remove(request.service_name)
    log.info("%s is gone", request.service_name)
    return Removed()
