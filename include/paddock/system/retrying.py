"""Try something again after each of a few pauses."""

from collections.abc import Callable, Sequence

from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed


def retrying(pauses: Sequence[float], may_pass: Callable[[BaseException], bool]) -> Retrying:
    """Return a retrier that calls a function again after each pause, while `may_pass` accepts its error.

    When the pauses run out, it raises the last error unchanged.
    """
    return Retrying(
        retry=retry_if_exception(may_pass),
        stop=stop_after_attempt(len(pauses) + 1),
        wait=wait_chain(*map(wait_fixed, [*pauses, 0])),
        reraise=True,
    )
