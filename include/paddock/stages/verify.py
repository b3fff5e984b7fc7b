"""Compare an unsealed artifact with the model that it was made from."""

import logging
from dataclasses import asdict
from functools import partial

from paddock.contracts.artifacts import Fidelity
from paddock.contracts.build import Verified, VerifyRequest
from paddock.contracts.reports import Reporter
from paddock.errors import Diagnosis
from paddock.stages.devices import usable
from paddock.stages.pinned import read_pinned
from paddock.store.folder import path_of
from quantizer.errors import Unfaithful
from quantizer.verification import compare

log = logging.getLogger(__name__)


def run(request: VerifyRequest, progress: Reporter) -> Verified:
    original = read_pinned(request.source, keep_downloads=request.keep_downloads)
    device, uri = usable(request.device), request.artifact_uri
    artifact = uri if uri.startswith("s3://") else str(path_of(uri))
    try:
        found = compare(original, artifact, request.limit, device, partial(progress, "comparing"))
    except Unfaithful as damage:
        failure = Diagnosis(fault="platform", message=damage.cause, advice="Check the store, then resubmit.")
        return Verified(fidelity=None, failure=failure, device=device)
    log.info("%s", found)
    excess = found.excess(request.scheme)
    return Verified(
        fidelity=Fidelity.model_validate(asdict(found)),
        failure=Diagnosis(fault="submitter", message=excess.cause, advice=excess.advice) if excess else None,
        device=device,
    )
