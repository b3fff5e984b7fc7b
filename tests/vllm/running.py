"""Run vLLM or its stand-in on loopback, for as long as a block lasts."""

import os
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import uvicorn

from tests.stand_ins import vllm as stand_in

ROOT = Path(__file__).parents[2]
START_SECONDS = 900


@contextmanager
def stand_in_for(folder, arguments, environment):
    """Run the stand-in in this process, and yield its URL."""
    app = stand_in.create_app(stand_in.parse(["serve", str(folder), *arguments]), environment)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def started(command, folder, arguments, environment):
    """Run `COMMAND serve FOLDER ...` as a service's manifest does, and yield its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [*command, "serve", str(folder), "--host", "127.0.0.1", "--port", str(port), *arguments]
    with subprocess.Popen(words, env=outside() | environment, cwd=ROOT) as process:
        try:
            _wait(process, url := f"http://127.0.0.1:{port}")
            yield url
        finally:
            process.terminate()


def outside():
    """Return the environment for a program that has none of Paddock's code."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def _wait(process, url):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.HTTPError):
            if httpx.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.5)
    raise RuntimeError(f"{process.args[0]} did not start serving. Its output is above.")
