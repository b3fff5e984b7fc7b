"""Complete an artifact with the source's other files, verify it and seal it."""

import logging
import tempfile
from pathlib import Path

from paddock.contracts.build import Uploaded, UploadRequest
from paddock.contracts.reports import Reporter
from paddock.stages.pinned import open_pinned, read_pinned
from paddock.store import open_store
from paddock.store.draft import Draft
from quantizer.downloads import release
from quantizer.sources import Folder
from quantizer.templates import template_files
from quantizer.weights import check_finite

log = logging.getLogger(__name__)


def run(request: UploadRequest, progress: Reporter) -> Uploaded:
    checkpoint = read_pinned(request.source, keep_downloads=request.keep_downloads)
    artifact = open_store(request.artifact_uri)
    draft = Draft(artifact, request.source, request.scheme)
    as_it_is = request.scheme == "none" and not checkpoint.needs_rewriting
    names = checkpoint.files if as_it_is else checkpoint.companion_files
    templates = template_files(checkpoint.source) if request.source.mends else {}
    names = [name for name in names if name not in templates]

    files = dict(request.quantized)
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in templates.items():
            Path(scratch, name).write_bytes(content)
            files[name] = draft.add(name, Path(scratch, name))
    for done, name in enumerate(names):
        progress("copying files", done, len(names))
        if (entry := draft.finished(name)) is None:
            path = checkpoint.source.fetch(name)
            check_finite(Folder(path.parent), [each for each in checkpoint.tensors if each.file == name])
            entry = draft.add(name, path)
        files[name] = entry
        release(checkpoint.source, name)
    open_pinned(request.source)  # A folder or prefix must not have been written to while it was read.

    progress("verifying checksums")
    draft.seal(files, request.fidelity)
    log.info("Sealed %d files at %s", len(files), artifact.uri)
    return Uploaded(files=len(files), bytes=sum(entry.size for entry in files.values()))
