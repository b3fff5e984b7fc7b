"""Keep a subprocess's keys to S3 fresh. An assumed role's last an hour, and a stage may take twelve."""

import json
import logging
import time
from collections.abc import Callable
from functools import reduce
from pathlib import Path

from paddock.system.connections import Variables
from paddock.system.processes import masked
from quantizer.downloads import S3_KEYS_VARIABLE

log = logging.getLogger(__name__)

RENEW_SECONDS = 120  # The keys of an EC2 machine's role may have only five minutes left.


class LentKeys:
    """The secrets in a stage's environment, and the newer keys to S3 that it is later given in a file.

    The file is written only if the keys change, in a folder that no other user can read.
    """

    def __init__(self, variables: Variables, fetch: Callable[[], Variables] | None, folder: Path) -> None:
        self._lent, self._fetch, self._file = [variables], fetch, folder / "s3-keys.json"
        self._fetched = time.monotonic()
        self.variables = variables | ({S3_KEYS_VARIABLE: str(self._file)} if fetch else {})

    def mask(self, text: str) -> str:
        return reduce(masked, self._lent, text)

    def renew(self) -> None:
        """Hand the stage new keys if it is time to. If that fails, its keys last until the next try."""
        if self._fetch is None or time.monotonic() - self._fetched < RENEW_SECONDS:
            return
        self._fetched = time.monotonic()
        try:
            if not (keys := self._fetch()).items() <= self._lent[-1].items():
                unfinished = self._file.with_suffix(".new")
                unfinished.write_text(json.dumps(keys))
                unfinished.replace(self._file)
                self._lent.append(keys)
        except Exception as error:
            log.warning("The stage's keys to S3 were not renewed (%s)", type(error).__name__)
