"""Quantize a model, moving each shard into the store as soon as it is made."""

import logging
import tempfile
from functools import partial
from pathlib import Path

from paddock.stages.contracts import Quantized, QuantizeRequest, Reporter
from paddock.stages.pinned import read_pinned
from paddock.store import open_store
from paddock.store.draft import Draft
from quantizer.convert import write_weights
from quantizer.plan import make_plan
from quantizer.schemes import SCHEMES

log = logging.getLogger(__name__)


def run(request: QuantizeRequest, progress: Reporter) -> Quantized:
    checkpoint = read_pinned(request.source, keep_downloads=request.keep_downloads)
    plan = make_plan(checkpoint, SCHEMES[request.scheme])
    artifact = open_store(request.artifact_uri)
    draft = Draft(artifact, request.source, request.scheme)
    if draft.is_begun:
        artifact.sweep()
    else:
        artifact.clear()
    kept = {shard: entry for shard in plan.shards if (entry := draft.finished(shard))}
    if kept:
        log.info("Resuming: %d of %d shards are already stored", len(kept), len(plan.shards))

    progress("fetching the weights")
    files, device = dict(kept), _usable(request.device)
    with tempfile.TemporaryDirectory() as scratch:
        for file in write_weights(
            checkpoint, plan, Path(scratch), device, partial(progress, request.scheme), skip=kept
        ):
            files[file.name] = draft.add(file.name, file, move=True)
            log.info("Stored %s, %s bytes", file.name, f"{files[file.name].size:,}")
    return Quantized(
        files=files,
        bytes_in=checkpoint.nbytes,
        bytes_out=sum(files[shard].size for shard in plan.shards),
        group_size=plan.group_size,
        unquantized_tensors=len(plan.unquantized),
        device=device,
    )


def _usable(device: str) -> str:
    import torch  # Refusals come first: importing torch takes seconds.

    if device.startswith("cuda") and not torch.cuda.is_available():
        log.warning("Warning: torch finds no CUDA device, so the CPU is used. Check the GPU and the image.")
        return "cpu"
    return device
