"""Start a service, without waiting for it."""

import logging

from paddock.contracts.deployment import Deployed, DeployRequest
from paddock.contracts.reports import Reporter
from paddock.services import open_services
from paddock.stages.rewards import copy_reward

log = logging.getLogger(__name__)


def run(request: DeployRequest, progress: Reporter) -> Deployed:
    copy_reward(request, progress)
    url = open_services(request.services_uri).deploy(request.spec, request.blueprint)
    log.info("%s is starting", request.spec.name)
    return Deployed(url=url)
