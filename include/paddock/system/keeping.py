"""Keep a process running: start it, and start it again whenever it dies."""

import logging
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from paddock.system import logs
from paddock.system.clock import now
from paddock.system.processes import ProcessId, describe_exit

FIRST_PAUSE, LONGEST_PAUSE = 1, 60  # Seconds before a restart. The pause doubles each time.

log = logging.getLogger(__name__)


class KeptProcess:
    """A kept process starts at once, and `tend` restarts it whenever it has died.

    `command` is called again for each start. The process's output goes to `log_file`.
    """

    def __init__(
        self,
        name: str,
        command: Callable[[], list[str]],
        log_file: Path,
        *,
        environment: Mapping[str, str] | None = None,
        own_session: bool = False,
    ) -> None:
        self.name = name
        self.log_file = log_file
        self.last_exit: int | None = None  # How it last ended, unless it has recovered since.
        self._command, self._environment, self._own_session = command, environment, own_session
        self._pause = FIRST_PAUSE
        self._restart_at: float | None = None
        self._start()

    @property
    def is_running(self) -> bool:
        return self._restart_at is None

    def tend(self) -> bool:
        """Rotate the log, and restart the process when due. Return whether it just died or just restarted."""
        logs.rotate(self.log_file)
        if self._restart_at is None and (code := self.popen.poll()) is not None:
            log.warning("%s %s; starting it again in %g s", self.name, describe_exit(code), self._pause)
            self.last_exit, self._restart_at = code, time.monotonic() + self._pause
            self._pause = min(2 * self._pause, LONGEST_PAUSE)
            return True
        if self._restart_at is not None and time.monotonic() >= self._restart_at:
            self._start()
            return True
        return False

    def note_recovery(self) -> None:
        """Forget the last exit code and reset the restart pause, now that the process works again."""
        self.last_exit, self._pause = None, FIRST_PAUSE

    def _start(self) -> None:
        self.popen = start(self._command(), self.log_file, self._environment, own_session=self._own_session)
        self.identity, self.started_at = ProcessId.of(self.popen.pid), now()
        self._restart_at = None


def start(
    command: list[str],
    log_file: Path,
    environment: Mapping[str, str] | None = None,
    *,
    own_session: bool = False,
) -> subprocess.Popen[bytes]:
    """Start a process that appends its output to a log."""
    with log_file.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=environment,
            start_new_session=own_session,
        )
