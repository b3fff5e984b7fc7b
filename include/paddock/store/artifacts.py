"""An artifact in the store: one model's files in one scheme, and the manifest that seals them."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel

from paddock.errors import Failure
from paddock.store.base import Store
from quantizer.schemes import FORMAT_VERSION, SCHEMES, SchemeName

MANIFEST = "paddock-manifest.json"


class Pinned(BaseModel):
    """A repo at a commit, or a folder with the fingerprint of its files."""

    name: str
    version: str


class FileEntry(BaseModel):
    size: int
    sha256: str

    @classmethod
    def of(cls, stream: BinaryIO) -> "FileEntry":
        digest, size = hashlib.sha256(), 0
        while block := stream.read(2**20):
            digest.update(block)
            size += len(block)
        return cls(size=size, sha256=digest.hexdigest())


class Manifest(BaseModel):
    format: Literal[1] = 1
    source: Pinned
    scheme: SchemeName
    quantizer_format: int = FORMAT_VERSION
    files: dict[str, FileEntry]


def address(source: Pinned, scheme: SchemeName) -> str:
    """The key of an artifact: a digest of everything that decides its bytes."""
    recipe = [asdict(SCHEMES[scheme]), FORMAT_VERSION] if scheme in SCHEMES else None
    return hashlib.sha256(json.dumps([source.name, source.version, recipe]).encode()).hexdigest()[:24]


def add_file(artifact: Store, name: str, file: Path, *, move: bool = False) -> FileEntry:
    with file.open("rb") as stream:
        entry = FileEntry.of(stream)
    artifact.put(name, file, move=move)
    return entry


def is_whole(artifact: Store) -> bool:
    """Whether the manifest is there, with every file it lists at its size."""
    manifest = artifact.load(MANIFEST, Manifest)
    sizes = artifact.sizes()
    return manifest is not None and all(
        sizes.get(name) == entry.size for name, entry in manifest.files.items()
    )


def seal(artifact: Store, manifest: Manifest) -> None:
    """Read every file back, and write the manifest last. No manifest, no artifact."""
    present = artifact.sizes()
    for name, expected in manifest.files.items():
        if name in present:
            with artifact.open(name) as stream:
                if FileEntry.of(stream) == expected:
                    continue
        problem = "does not match its checksum" if name in present else "is missing"
        raise Failure("platform", f"{name} in {artifact.uri} {problem}.", "Check the store, then resubmit.")
    artifact.save(MANIFEST, manifest)
