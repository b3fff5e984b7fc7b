"""Remove a service, and return once it is gone."""

import logging

from paddock.serving.backends import open_services
from paddock.stages.contracts import Removed, RemoveRequest, Reporter

log = logging.getLogger(__name__)


def run(request: RemoveRequest, progress: Reporter) -> Removed:
    progress("removing the service")
    open_services(request.services_uri).remove(request.service_name)
    log.info("%s is gone", request.service_name)
    return Removed()
