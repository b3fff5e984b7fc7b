"""Complete an artifact with the source's other files, verify it and seal it."""

import logging

from paddock.stages.contracts import Reporter, Uploaded, UploadRequest
from paddock.stages.pinned import open_pinned, read_pinned
from paddock.store import open_store
from paddock.store.draft import Draft
from quantizer.downloads import release

log = logging.getLogger(__name__)


def run(request: UploadRequest, progress: Reporter) -> Uploaded:
    checkpoint = read_pinned(request.source, keep_downloads=request.keep_downloads)
    artifact = open_store(request.artifact_uri)
    draft = Draft(artifact, request.source, request.scheme)
    names = checkpoint.files if request.scheme == "none" else checkpoint.companion_files

    files = dict(request.quantized)
    for done, name in enumerate(names):
        progress("copying files", done, len(names))
        files[name] = draft.finished(name) or draft.add(name, checkpoint.source.fetch(name))
        release(checkpoint.source, name)
    open_pinned(request.source)  # A folder or prefix must not have been written to while it was read.

    progress("verifying checksums")
    draft.seal(files)
    log.info("Sealed %d files at %s", len(files), artifact.uri)
    return Uploaded(files=len(files), bytes=sum(entry.size for entry in files.values()))
