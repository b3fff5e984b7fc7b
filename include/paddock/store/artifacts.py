"""An artifact in the store: one model's files in one scheme, and the manifest that seals them."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from paddock.errors import Failure
from paddock.store.base import FileEntry as FileEntry
from paddock.store.base import Store
from quantizer.schemes import FORMAT_VERSION, SCHEMES, SchemeName

MANIFEST = "paddock-manifest.json"


class Pinned(BaseModel):
    """A repo at a commit, or a folder or S3 prefix with the fingerprint of its files."""

    name: str
    version: str
    base: "Pinned | None" = Field(None, exclude_if=lambda base: base is None)  # Of an adapter.


class Fidelity(BaseModel):
    """How closely a quantized model follows its original, on a fixed chat."""

    kl: float  # The mean divergence of the next token's distribution, in nats.
    top_token_agreement: float
    tokens: int
    limit: float  # The most that `kl` was allowed to be.


class Manifest(BaseModel):
    format: Literal[1] = 1
    source: Pinned
    scheme: SchemeName
    quantizer_format: int = FORMAT_VERSION
    files: dict[str, FileEntry]
    fidelity: Fidelity | None = None  # None where it was not verified.


def address(source: Pinned, scheme: SchemeName) -> str:
    """The key of an artifact: a digest of everything that decides its bytes."""
    recipe = [SCHEMES[scheme].recipe, FORMAT_VERSION] if scheme in SCHEMES else None
    base = [source.base.name, source.base.version] if source.base else []
    return hashlib.sha256(json.dumps([source.name, source.version, recipe, *base]).encode()).hexdigest()[:24]


def add_file(artifact: Store, name: str, file: Path, *, move: bool = False) -> FileEntry:
    entry = FileEntry.of_file(file)
    artifact.put(name, file, move=move, sha256=entry.sha256)
    return entry


def is_whole(artifact: Store) -> bool:
    """Whether the manifest is there, with every file it lists at its size."""
    manifest = artifact.load(MANIFEST, Manifest)
    sizes = artifact.sizes()
    return manifest is not None and all(
        sizes.get(name) == entry.size for name, entry in manifest.files.items()
    )


def seal(artifact: Store, manifest: Manifest) -> None:
    """Check every file's size and checksum, and write the manifest last. No manifest, no artifact."""
    for name, expected in manifest.files.items():
        if (found := artifact.entry(name)) == expected:
            continue
        problem = "does not match its checksum" if found else "is missing"
        raise Failure("platform", f"{name} in {artifact.uri} {problem}.", "Check the store, then resubmit.")
    artifact.sweep()
    artifact.save(MANIFEST, manifest)
