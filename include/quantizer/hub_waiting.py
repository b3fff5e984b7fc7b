"""Ask the Hugging Face Hub again after a failure, when its answer says to."""

import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

import httpx2
from huggingface_hub import errors
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]
from tenacity import RetryCallState, Retrying, retry_if_exception

from quantizer.errors import HubUnavailable

log = logging.getLogger(__name__)

MAX_WAIT_SECONDS = 660  # For one request, in all. The Hub counts requests in windows of five minutes.

_RETRY_SECONDS = (0.2, 1, 4, 10)  # Where the Hub does not say how long to wait.

Answer = TypeVar("Answer")


class Refused(HubUnavailable):
    """A request for a range failed. No message quotes its address, which is signed."""

    def __init__(self, what: str, response: httpx2.Response) -> None:
        super().__init__(f"The Hugging Face Hub answered {response.status_code} for {what}.")
        self.response = response


def status_of(error: BaseException) -> int | None:
    return error.response.status_code if isinstance(error, Refused | errors.HfHubHTTPError) else None


def is_rate_limit(error: BaseException) -> bool:
    return status_of(error) == HTTPStatus.TOO_MANY_REQUESTS


def _may_pass(error: BaseException) -> bool:
    is_servers_fault = (status_of(error) or 0) >= HTTPStatus.INTERNAL_SERVER_ERROR
    return isinstance(error, httpx2.TransportError | Refused) or is_servers_fault or is_rate_limit(error)


def patiently(
    ask: Callable[..., Answer],
    *arguments: Any,
    retries: Callable[[BaseException], bool] = _may_pass,
    **options: Any,
) -> Answer:
    """Ask again after a failure that may pass, since a large model takes thousands of requests."""

    def gives_up(state: RetryCallState) -> bool:
        waited = state.idle_for + state.upcoming_sleep
        return state.attempt_number > len(_RETRY_SECONDS) or waited > MAX_WAIT_SECONDS

    def announce(state: RetryCallState) -> None:
        if state.upcoming_sleep > max(_RETRY_SECONDS):
            log.warning("Waiting %.0f s, as the Hugging Face Hub asks", state.upcoming_sleep)

    retrying = Retrying(
        retry=retry_if_exception(retries), wait=_pause, stop=gives_up, before_sleep=announce, reraise=True
    )
    return retrying(ask, *arguments, **options)


def _pause(state: RetryCallState) -> float:
    """Return the seconds that the Hub's answer says to wait, and one to spare, or else a growing pause."""
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, Refused | errors.HfHubHTTPError):
        limit, after = (
            parse_ratelimit_headers(error.response.headers),
            error.response.headers.get("retry-after"),
        )
        if limit and limit.remaining == 0:
            return limit.reset_in_seconds + 1
        if after and after.isdecimal():
            return int(after) + 1
    return _RETRY_SECONDS[min(state.attempt_number, len(_RETRY_SECONDS)) - 1]
