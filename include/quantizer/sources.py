"""Where a model's files come from: a folder, an S3 prefix, or one commit of a Hugging Face repo."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Protocol

import httpx2
from huggingface_hub import HfApi, errors, get_session, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from quantizer.downloads import Downloading
from quantizer.errors import HubUnavailable, UnusableModel

HUB_TIMEOUT_SECONDS = 15


class Source(Protocol):
    name: str
    version: str  # Changes whenever the files do.
    files: frozenset[str]  # The top level only: subfolders hold exports for other runtimes.

    def read(self, file: str, offset: int, length: int) -> bytes:
        """Read part of a file without fetching the rest. Past the end, the result is short."""

    def fetch(self, file: str) -> Path:
        """Return the path of the whole file on this machine."""


def open_source(name: str, revision: str | None = None, *, keep_downloads: bool = True) -> Source:
    """Open an absolute path as a folder, s3:// as a prefix, and anything else as a repo at `revision`."""
    if name.startswith("s3://"):
        from quantizer.s3_source import S3Prefix  # boto3 is slow to import.

        return S3Prefix(name)
    if Path(name).is_absolute():
        return Folder(Path(name))
    return HubRepo(name, revision) if keep_downloads else UncachedHubRepo(name, revision)


class Folder:
    def __init__(self, path: Path) -> None:
        try:
            stats = {file.name: file.stat() for file in sorted(path.iterdir()) if file.is_file()}
        except OSError as error:
            raise UnusableModel(
                f"The folder {path} cannot be read: {error.strerror}.", "Check the path."
            ) from error
        # Hashing the contents would read every weight. The change time cannot be set back as mtime can.
        listing = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats.items()]
        self.name = str(path)
        self.version = hashlib.sha256(repr((self.name, listing)).encode()).hexdigest()[:40]
        self.files = frozenset(stats)

    def read(self, file: str, offset: int, length: int) -> bytes:
        return _read(self.fetch(file), offset, length)

    def fetch(self, file: str) -> Path:
        return Path(self.name, file)


class HubRepo:
    """Files are kept in the standard Hugging Face cache; the token is that library's (`HF_TOKEN`)."""

    def __init__(self, repo: str, revision: str | None = None) -> None:
        with _hub_errors(repo, revision):
            info = HfApi().model_info(repo, revision=revision, timeout=HUB_TIMEOUT_SECONDS)
        self.name = info.id  # In the owner's letter case, however it was typed.
        self.version = str(info.sha)
        self.files = frozenset(file.rfilename for file in info.siblings or () if "/" not in file.rfilename)

    def read(self, file: str, offset: int, length: int) -> bytes:
        if isinstance(cached := try_to_load_from_cache(self.name, file, revision=self.version), str):
            return _read(Path(cached), offset, length)
        url = hf_hub_url(self.name, file, revision=self.version)
        headers = build_hf_headers() | {"range": f"bytes={offset}-{offset + length - 1}"}
        with _hub_errors(self.name):
            response = get_session().get(url, headers=headers, timeout=HUB_TIMEOUT_SECONDS)
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return b""
            hf_raise_for_status(response)
        ranged = response.status_code == HTTPStatus.PARTIAL_CONTENT
        return response.content if ranged else response.content[offset : offset + length]

    def fetch(self, file: str) -> Path:
        with _hub_errors(self.name):
            return Path(hf_hub_download(self.name, file, revision=self.version))


class UncachedHubRepo(HubRepo, Downloading):
    """Uses what the Hugging Face cache has, but downloads the rest to where it can be released."""

    def fetch(self, file: str) -> Path:
        path = self.downloads / file
        if path.exists():
            return path
        if isinstance(cached := try_to_load_from_cache(self.name, file, revision=self.version), str):
            path.symlink_to(Path(cached).resolve())
            return path
        with _hub_errors(self.name):
            return Path(hf_hub_download(self.name, file, revision=self.version, local_dir=self.downloads))


def _read(path: Path, offset: int, length: int) -> bytes:
    if offset >= path.stat().st_size:
        return b""
    with path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(length)


@contextmanager
def _hub_errors(repo: str, revision: str | None = None) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise UnusableModel(f"{repo} is neither a folder nor a repo.", "Name it as owner/name.") from error
    except (
        httpx2.HTTPError,
        errors.LocalEntryNotFoundError,
        errors.OfflineModeIsEnabled,
    ) as error:
        # A download that was refused is reported as a cache miss, with the refusal as its cause.
        answer = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else error
        raise _explain(answer or error, repo, revision) from error


def _explain(error: BaseException, repo: str, revision: str | None) -> Exception:
    if isinstance(error, errors.GatedRepoError):
        return UnusableModel(
            f"{repo} is gated.", "Accept its terms on the Hub, and use the token of the account that did."
        )
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if status == HTTPStatus.NOT_FOUND and revision and not isinstance(error, errors.RepositoryNotFoundError):
        return UnusableModel(f"{repo} has no revision {revision!r}.", "Name a branch, a tag or a commit.")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        return UnusableModel(
            f"{repo} was not found on the Hub, or is private (HTTP {status}).",
            "Check the spelling; a private repo needs a token that can read it.",
        )
    return HubUnavailable(f"The Hugging Face Hub did not answer for {repo}: {error}")
