"""A model in one commit of a Hugging Face repo."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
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

from quantizer.downloads import Downloading, read_range
from quantizer.errors import HubUnavailable, UnusableModel

HUB_TIMEOUT_SECONDS = 15

_RETRY_SECONDS = (0.5, 2)
_EXPIRED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.GONE)


class HubRepo:
    """Files are kept in the standard Hugging Face cache; the token is that library's (`HF_TOKEN`)."""

    keeps_downloads = True

    def __init__(self, repo: str, revision: str | None = None) -> None:
        with _hub_errors(repo, revision):
            info = HfApi().model_info(repo, revision=revision, timeout=HUB_TIMEOUT_SECONDS)
        self.name = info.id  # In the owner's letter case, however it was typed.
        self.version = str(info.sha)
        self.files = frozenset(file.rfilename for file in info.siblings or () if "/" not in file.rfilename)
        self._locations: dict[str, str] = {}

    def read(self, file: str, offset: int, length: int) -> bytes:
        if isinstance(cached := try_to_load_from_cache(self.name, file, revision=self.version), str):
            return read_range(Path(cached), offset, length)
        with _hub_errors(self.name):
            response = self._get(file, offset, length)
            if response.status_code in _EXPIRED:
                self._locations.pop(file, None)
                response = self._get(file, offset, length)
            if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return b""
            if response.is_error:  # Not hf_raise_for_status: its message would quote the signed address.
                raise HubUnavailable(f"The Hub answered HTTP {response.status_code} for {self.name}/{file}.")
        ranged = response.status_code == HTTPStatus.PARTIAL_CONTENT
        return response.content if ranged else response.content[offset : offset + length]

    def _get(self, file: str, offset: int, length: int) -> httpx2.Response:
        """The Hub limits how often it is asked, so it is asked once where the file's bytes are served."""
        url = hf_hub_url(self.name, file, revision=self.version)
        if (location := self._locations.get(file)) is None:
            location = self._locations[file] = get_hf_file_metadata(url, timeout=HUB_TIMEOUT_SECONDS).location
        is_hub = urlsplit(location)[:2] == urlsplit(url)[:2]  # The token goes to no other host.
        headers = build_hf_headers(token=None if is_hub else False)
        headers["range"] = f"bytes={offset}-{offset + length - 1}"
        get = partial(get_session().get, location, headers=headers, timeout=HUB_TIMEOUT_SECONDS)
        for pause in _RETRY_SECONDS:  # A large model takes thousands of requests.
            with suppress(httpx2.TransportError):
                if not (response := get()).is_server_error:
                    return response
            time.sleep(pause)
        return get()

    def size(self, file: str) -> int:
        url = hf_hub_url(self.name, file, revision=self.version)
        with _hub_errors(self.name):
            return get_hf_file_metadata(url, timeout=HUB_TIMEOUT_SECONDS).size or 0

    def fetch(self, file: str) -> Path:
        with _hub_errors(self.name):
            return Path(hf_hub_download(self.name, file, revision=self.version))


class UncachedHubRepo(HubRepo, Downloading):
    """Uses what the Hugging Face cache has, but downloads the rest to where it can be released."""

    keeps_downloads = False

    def fetch(self, file: str) -> Path:
        path = self.downloads / file
        if path.exists():
            return path
        if isinstance(cached := try_to_load_from_cache(self.name, file, revision=self.version), str):
            path.symlink_to(Path(cached).resolve())
            return path
        with _hub_errors(self.name):
            return Path(hf_hub_download(self.name, file, revision=self.version, local_dir=self.downloads))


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
