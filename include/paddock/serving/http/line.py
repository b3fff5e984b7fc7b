"""Pass a caller's hang-up on to the services that are answering for them."""

import socket
import threading
from contextlib import suppress
from typing import Any

from paddock.errors import Refusal


class Line:
    """A line holds the connections opened for one caller.

    Closing one stops that service's work on the call.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []
        self._is_open = True

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """Record each new connection. httpx calls this as a request's `trace` extension."""
        if event == "connection.connect_tcp.complete":
            with self._lock:
                self._sockets.append(details["return_value"].get_extra_info("socket"))
            if not self._is_open:
                self.hang_up()

    def hang_up(self) -> None:
        """Close every connection, which also wakes the threads that wait on them."""
        with self._lock:
            self._is_open = False
            for connection in self._sockets:
                with suppress(OSError):  # Its reply is in, and it is closed already.
                    connection.shutdown(socket.SHUT_RDWR)

    def require_open(self) -> None:
        if not self._is_open:
            raise Refusal("The caller hung up.")
