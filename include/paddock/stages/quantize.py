"""Quantize a model, moving each shard into the store as soon as it is made."""

import logging
import tempfile
from functools import partial
from pathlib import Path

from paddock.stages.contracts import Quantized, QuantizeRequest, Reporter
from paddock.stages.pinned import read_pinned
from paddock.store import open_store
from paddock.store.artifacts import add_file
from quantizer.convert import write_weights
from quantizer.plan import make_plan
from quantizer.schemes import SCHEMES

log = logging.getLogger(__name__)


def run(request: QuantizeRequest, progress: Reporter) -> Quantized:
    checkpoint = read_pinned(request.source)
    plan = make_plan(checkpoint, SCHEMES[request.scheme])
    artifact = open_store(request.artifact_uri)
    artifact.clear()

    progress("fetching the weights")
    files = {}
    with tempfile.TemporaryDirectory() as scratch:
        for file in write_weights(
            checkpoint, plan, Path(scratch), progress=partial(progress, request.scheme)
        ):
            files[file.name] = add_file(artifact, file.name, file, move=True)
            log.info("Stored %s, %s bytes", file.name, f"{files[file.name].size:,}")
    return Quantized(
        files=files,
        bytes_in=checkpoint.nbytes,
        bytes_out=sum(files[shard].size for shard in plan.shards),
        group_size=plan.group_size,
        unquantized_tensors=len(plan.unquantized),
    )
