"""Resolve the name in a submission to the checkpoint that will be served."""

import logging
from contextlib import suppress

from paddock.contracts.build import InspectRequest
from paddock.stages import servable
from paddock.submission import location
from quantizer import families
from quantizer.adapters import read_model, with_base
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.sources import Source, open_source

log = logging.getLogger(__name__)

_DIMENSIONS = ("model_type", "hidden_size", "num_hidden_layers", "vocab_size")


def open_model(name: str, revision: str | None, roots: list[str]) -> Source:
    """Open a model, with its base if it is an adapter.

    The submitter names the base too, so it is held to the same roots.
    """

    def open_base(base: str, base_revision: str | None) -> Source:
        try:
            location.check_roots(base := location.normalize(base), roots)
        except ValueError as error:
            raise UnusableModel(f"{error}.", "Name another.") from None
        return open_source(base, base_revision)

    return with_base(open_source(name, revision), open_base)


def read_submitted(request: InspectRequest) -> Checkpoint:
    submission = request.submission
    return read_model(open_model(submission.model_repo, submission.revision, request.model_roots))


def published_fp8(request: InspectRequest, original: Checkpoint) -> Checkpoint | None:
    """Return the owner's `<repo>-FP8` checkpoint, if it may be served in the original's place.

    It is tied to no commit of the original, so it is never used when a revision is named.
    """
    submission, name = request.submission, original.source.name
    if not request.use_published_fp8 or submission.quantization != "fp8" or submission.revision:
        return None
    if location.is_folder(name) or location.is_s3(name) or "/" not in name or original.quantized_with:
        return None
    with suppress(UnusableModel):
        copy = read_model(open_source(f"{name}-FP8"))
        ours, theirs = families.text_config(original.config), families.text_config(copy.config)
        is_fp8 = copy.quantized_with and any(tensor.dtype == "F8_E4M3" for tensor in copy.tensors)
        if is_fp8 and all(ours.get(key) == theirs.get(key) for key in _DIMENSIONS):
            servable.require_loadable_weights(copy, None, in_vllm=request.gpus is not None)
            return copy
    log.info("No usable %s-FP8 is published, so it will be quantized", name)
    return None
