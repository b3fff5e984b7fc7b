"""A model in one commit of a Hugging Face repo."""

import os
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
    try_to_load_from_cache,
)
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_chain, wait_fixed

from quantizer.downloads import DOWNLOADS_VARIABLE, Downloading, folder_of, read_range
from quantizer.errors import HubUnavailable, UnusableModel
from quantizer.sources import is_of_model

HUB_TIMEOUT_SECONDS = 15

_RETRY_SECONDS = (0.2, 1, 4)


class HubRepo:
    """A repo whose fetched files are kept. The token is that of Hugging Face's library (`HF_TOKEN`).

    Files go under the folder that QUANTIZER_DOWNLOADS names or, without one, into the Hugging Face cache.
    What that cache has is used either way.
    """

    keeps_downloads = True

    def __init__(self, repo: str, revision: str | None = None) -> None:
        with _hub_errors(repo, revision):
            info = HfApi().model_info(repo, revision=revision, timeout=HUB_TIMEOUT_SECONDS)
        self.name = info.id  # In the owner's letter case, however it was typed.
        self.version = str(info.sha)
        self.files = frozenset(file.rfilename for file in info.siblings or () if is_of_model(file.rfilename))
        self._locations: dict[str, str] = {}

    def read(self, file: str, offset: int, length: int) -> bytes:
        if path := self._on_disk(file):
            return read_range(path, offset, length)
        retrying = Retrying(  # A large model takes thousands of requests.
            retry=retry_if_exception_type((httpx2.TransportError, HubUnavailable)),
            stop=stop_after_attempt(len(_RETRY_SECONDS) + 1),
            wait=wait_chain(*map(wait_fixed, _RETRY_SECONDS)),
            reraise=True,
        )
        with _hub_errors(self.name):
            return retrying(self._request, file, offset, length)

    def size(self, file: str) -> int:
        if path := self._on_disk(file):
            return path.stat().st_size
        with _hub_errors(self.name):
            return get_hf_file_metadata(self._url(file), timeout=HUB_TIMEOUT_SECONDS).size or 0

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

    def _request(self, file: str, offset: int, length: int) -> bytes:
        """The Hub limits how often it is asked, so it is asked once where a file's bytes are served."""
        url = self._url(file)
        if (location := self._locations.get(file)) is None:
            location = self._locations[file] = get_hf_file_metadata(url, timeout=HUB_TIMEOUT_SECONDS).location
        is_hub = urlsplit(location)[:2] == urlsplit(url)[:2]  # The token goes to no other host.
        headers = build_hf_headers(token=None if is_hub else False)
        headers["range"] = f"bytes={offset}-{offset + length - 1}"
        with get_session().stream("GET", location, headers=headers, timeout=HUB_TIMEOUT_SECONDS) as response:
            if response.status_code == HTTPStatus.PARTIAL_CONTENT:
                return response.read()
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return b""
        if response.is_success:  # A mirror that ignores ranges.
            return read_range(self.fetch(file), offset, length)
        self._locations.pop(file, None)  # It is signed, so it expires, and no message may quote it.
        raise HubUnavailable(f"The Hugging Face Hub answered {response.status_code} for {self.name}/{file}.")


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
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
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
