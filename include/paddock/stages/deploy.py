"""Start a service, without waiting for it."""

import logging

from paddock.contracts.build import UploadRequest
from paddock.contracts.deployment import Deployed, DeployRequest
from paddock.contracts.reports import Reporter
from paddock.services import open_services
from paddock.stages import upload
from paddock.store import open_store
from paddock.store.artifacts import is_whole

log = logging.getLogger(__name__)


def run(request: DeployRequest, progress: Reporter) -> Deployed:
    # A service has no Hub token and no network, so its reward model is a pinned copy in the store.
    # Two deployments that make the copy at once write the same bytes.
    reward_uri = request.spec.reward_uri
    if request.reward and reward_uri and not is_whole(open_store(reward_uri)):
        log.info("Copying the reward model %s", request.reward.name)
        copy = UploadRequest(
            source=request.reward,
            scheme="none",
            artifact_uri=reward_uri,
            quantized={},
            keep_downloads=request.blueprint is None,
        )
        upload.run(copy, progress)
    url = open_services(request.services_uri).deploy(request.spec, request.blueprint)
    log.info("%s is starting", request.spec.name)
    return Deployed(url=url)
