"""Pin a model's version, so that later stages open the same files that `inspect` saw."""

from paddock.contracts.artifacts import Pinned
from paddock.errors import Failure
from quantizer.adapters import Adapted, read_model
from quantizer.checkpoint import Checkpoint
from quantizer.sources import Source, open_source


def pin(source: Source) -> Pinned:
    base = pin(source.base) if isinstance(source, Adapted) else None
    return Pinned(name=source.name, version=source.version, base=base)


def open_pinned(pinned: Pinned, *, keep_downloads: bool = True) -> Source:
    source = open_source(pinned.name, pinned.version, keep_downloads=keep_downloads)
    if source.version != pinned.version:
        raise Failure(
            "submitter",
            f"{pinned.name} changed after it was inspected.",
            "Resubmit once it is fully written.",
        )
    return Adapted(source, open_pinned(pinned.base, keep_downloads=keep_downloads)) if pinned.base else source


def read_pinned(pinned: Pinned, *, keep_downloads: bool = True) -> Checkpoint:
    return read_model(open_pinned(pinned, keep_downloads=keep_downloads))
