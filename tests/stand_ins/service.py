"""A stand-in for a chat service. `python -m tests.stand_ins.service SECONDS` runs one of fixed latency."""

import json
import sys
import time
from contextlib import contextmanager

from tests.stand_ins.http import serving


@contextmanager
def chat_service(say):
    """`say(conversation)` returns a reply's text, or an HTTP status. Yields the URL and the requests."""
    received = []

    def answer(request):
        if request.command == "GET" and request.path.startswith("/v1/models/"):
            return 200, {}, json.dumps({"name": request.path.rpartition("/")[2], "ready": True}).encode()
        received.append(request)
        request.conversation = json.loads(request.body)["instances"][0]
        if isinstance(said := say(request.conversation), int):
            return said, {}, b"no"
        reply = {"model_input": "", "model_output": said, "input_tokens": 1, "candidates": []}
        return 200, {}, json.dumps({"predictions": [reply]}).encode()

    with serving(answer) as url:
        yield url, received


def last_message(conversation):
    return conversation["chat_history"][-1]["message"]


def _echo(conversation):
    """About as long as a reply, and different for every chat."""
    time.sleep(float(sys.argv[1]))
    return " ".join(turn["message"] for turn in conversation["chat_history"])


if __name__ == "__main__":
    with chat_service(_echo) as (url, _):
        print(url, flush=True)
        sys.stdin.read()
