"""The quantize stage from S3 to S3, beside its download, its quantizing and its upload, each alone.

One SeaweedFS on this machine holds both. A relay gives the link a speed, as a network would: without one,
the server and all three parts compete for the same cores. Each figure is of a whole process.
"""

import argparse
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from quantizer_peers import PADDOCK, make_checkpoint
from upload import EMPTY, UPLOAD, URI, seaweedfs
from whole_process import measure

SOURCE, DOCUMENTS = "s3://benchmark/source", "s3://benchmark/documents"
LINKS = [(125, 125), (125, 70), (250, 250), (None, None)]  # MB/s down and up.

DOWNLOAD = """
import sys
from quantizer.checkpoint import Checkpoint
from quantizer.downloads import release
from quantizer.sources import open_source
source = open_source(sys.argv[1])
for file in Checkpoint.read(source).files:
    source.fetch(file)
    release(source, file)
"""
REQUEST = """
import sys
from paddock.stages.contracts import REQUEST, QuantizeRequest
from paddock.stages.pinned import open_source, pin
from paddock.store import open_store
request = QuantizeRequest(source=pin(open_source(sys.argv[1])), scheme="fp8", artifact_uri=sys.argv[2])
open_store(sys.argv[3]).save(REQUEST, request)
"""


class Direction:
    """One way of a link, which all connections share."""

    def __init__(self, megabytes_a_second: float) -> None:
        self._rate, self._free_at, self._lock = megabytes_a_second * 1e6, 0.0, threading.Lock()

    def carry(self, source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(2**18):
                with self._lock:
                    self._free_at = arrival = max(self._free_at, time.monotonic()) + len(data) / self._rate
                time.sleep(max(0, arrival - time.monotonic()))
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)


@contextmanager
def link(endpoint: str, down: int | None, up: int | None) -> Iterator[str]:
    if down is None or up is None:
        yield endpoint
        return
    downward, upward = Direction(down), Direction(up)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", urlsplit(endpoint).port)) as server:
                for each in (server, self.request):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=upward.carry, args=(self.request, server), daemon=True).start()
                downward.carry(server, self.request)

    socketserver.ThreadingTCPServer.request_queue_size = 64
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_address[1]}"
        relay.shutdown()


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch, seaweedfs() as direct:

        def python(code: str, *arguments: str | Path) -> None:
            subprocess.run([sys.executable, "-c", code, *arguments], env=direct, check=True)

        model, out = make_checkpoint(Path(scratch, "model")), Path(scratch, "out")
        python(EMPTY, SOURCE)
        python(UPLOAD, model, SOURCE)
        python(REQUEST, SOURCE, URI, DOCUMENTS)
        quantizing, _ = measure(PADDOCK, "quantize", model, out)
        print("MB/s down, up   download quantize   upload    stage  of slowest  peak MiB")
        for down, up in LINKS:
            with link(direct["AWS_ENDPOINT_URL"], down, up) as endpoint:
                linked = direct | {"AWS_ENDPOINT_URL": endpoint}
                download, _ = measure(sys.executable, "-c", DOWNLOAD, SOURCE, environment=linked)
                python(EMPTY, URI)
                upload, _ = measure(sys.executable, "-c", UPLOAD, out, URI, environment=linked)
                python(EMPTY, URI)
                stage, peak = measure(sys.executable, "-m", "paddock.stages", DOCUMENTS, environment=linked)
            name, parts = f"{down}, {up}" if down else "no limit", (download, quantizing, upload)
            seconds = "".join(f"{each:>9.1f}" for each in (*parts, stage))
            print(f"{name:<15}{seconds}{stage / max(parts):>12.2f}{peak:>10.0f}", flush=True)


if __name__ == "__main__":
    main()
