"""A model in one commit of a Hugging Face repo."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from huggingface_hub import (
    HfApi,
    errors,
    get_hf_file_metadata,
    get_session,
    hf_hub_download,
    hf_hub_url,
    hf_raise_for_status,
    try_to_load_from_cache,
)
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from quantizer.downloads import DOWNLOADS_VARIABLE, Downloading, folder_of, read_range
from quantizer.errors import HubUnavailable, UnusableModel
from quantizer.hub_waiting import Refused, is_rate_limit, patiently, status_of
from quantizer.listing import is_of_model

HUB_TIMEOUT_SECONDS = 15


class HubRepo:
    """A repo whose fetched files are kept. The token is that of Hugging Face's library (`HF_TOKEN`).

    Files go under the folder that QUANTIZER_DOWNLOADS names or, without one, into the Hugging Face cache.
    What that cache has is used either way.
    """

    keeps_downloads = True

    def __init__(self, repo: str, revision: str | None = None) -> None:
        with _hub_errors(repo, revision):
            ask = HfApi().model_info
            info = patiently(ask, repo, retries=is_rate_limit, revision=revision, timeout=HUB_TIMEOUT_SECONDS)
        self.name = info.id  # In the owner's letter case, however it was typed.
        self.version = str(info.sha)
        self.files = frozenset(file.rfilename for file in info.siblings or () if is_of_model(file.rfilename))
        self._locations: dict[str, str] = {}
        self._resolving = {file: threading.Lock() for file in self.files}

    def read(self, file: str, offset: int, length: int) -> bytes:
        if path := self._on_disk(file):
            return read_range(path, offset, length)
        with _hub_errors(self.name):
            return patiently(self._read_remote, file, offset, length)

    def size(self, file: str) -> int:
        if path := self._on_disk(file):
            return path.stat().st_size
        with _hub_errors(self.name):
            return patiently(get_hf_file_metadata, self._url(file), timeout=HUB_TIMEOUT_SECONDS).size or 0

    def fetch(self, file: str) -> Path:
        folder = self._folder
        if folder and (found := self._on_disk(file)):
            if found != folder / file:  # It is linked, since a tokenizer's files must be in one folder.
                _link(folder / file, found.resolve())
            return folder / file
        if folder:  # It may be a link to a file that the cache has lost, or be empty after a power cut.
            _remove_if_unusable(folder / file)
        with _hub_errors(self.name):
            return Path(hf_hub_download(self.name, file, revision=self.version, local_dir=folder))

    @property
    def _folder(self) -> Path | None:
        root = os.environ.get(DOWNLOADS_VARIABLE)
        return folder_of(Path(root), self.name, self.version) if root else None

    def _on_disk(self, file: str) -> Path | None:
        if self._folder and _is_usable(self._folder / file):
            return self._folder / file
        cached = try_to_load_from_cache(self.name, file, revision=self.version)
        return Path(cached) if isinstance(cached, str) else None

    def _url(self, file: str) -> str:
        return hf_hub_url(self.name, file, revision=self.version)

    def _read_remote(self, file: str, offset: int, length: int) -> bytes:
        """Read a range from where the file's bytes are served. Only its first range goes through the Hub.

        The Hub limits how often it is asked, and redirects to an address that takes ranges until it expires.
        """
        with self._resolving[file]:
            if (location := self._locations.get(file)) is None:
                data, self._locations[file] = self._request(self._url(file), file, offset, length)
                return data
        try:
            return self._request(location, file, offset, length)[0]
        except Refused as error:
            if error.response.is_client_error and not is_rate_limit(error):
                with self._resolving[file]:
                    if self._locations.get(file) == location:  # Or another thread has renewed it.
                        del self._locations[file]
            raise

    def _request(self, url: str, file: str, offset: int, length: int) -> tuple[bytes, str]:
        """Return a range of a file, and the address that served it."""
        is_hub = urlsplit(url)[:2] == urlsplit(self._url(file))[:2]  # The token goes to no other host.
        headers = build_hf_headers(token=None if is_hub else False)
        headers |= {"range": f"bytes={offset}-{offset + length - 1}", "accept-encoding": "identity"}
        with get_session().stream(
            "GET", url, headers=headers, timeout=HUB_TIMEOUT_SECONDS, follow_redirects=True
        ) as response:
            served_at = str(response.url)
            if response.status_code == HTTPStatus.PARTIAL_CONTENT:
                return response.read(), served_at
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return b"", served_at
            if response.is_client_error and url == served_at == self._url(file):
                hf_raise_for_status(response)  # It tells a gated repo from an absent one.
        if response.is_success:  # A mirror that ignores ranges.
            return read_range(self.fetch(file), offset, length), served_at
        raise Refused(f"{self.name}/{file}", response)


class UncachedHubRepo(HubRepo, Downloading):
    """Uses what the Hugging Face cache has, but downloads the rest to where it can be released."""

    keeps_downloads = False

    @property
    def _folder(self) -> Path:
        return self.downloads


def _is_usable(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _remove_if_unusable(path: Path) -> None:
    if not _is_usable(path):
        path.unlink(missing_ok=True)


def _link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_if_unusable(path)
    with suppress(FileExistsError):  # Another stage was first.
        path.symlink_to(target)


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
    if isinstance(error, errors.DisabledRepoError):
        return UnusableModel(f"{repo} has been disabled on the Hub.", "Use another copy of the model.")
    status = status_of(error)
    if status == HTTPStatus.NOT_FOUND and revision and not isinstance(error, errors.RepositoryNotFoundError):
        return UnusableModel(f"{repo} has no revision {revision!r}.", "Name a branch, a tag or a commit.")
    if status == HTTPStatus.BAD_REQUEST:
        return UnusableModel(f"The Hub refuses the name or revision of {repo}.", "Check the spelling.")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        return UnusableModel(
            f"{repo} was not found on the Hub, or is private (HTTP {status}).",
            "Check the spelling; a private repo needs a token that can read it.",
        )
    return HubUnavailable(f"The Hugging Face Hub did not answer for {repo}: {error}")
