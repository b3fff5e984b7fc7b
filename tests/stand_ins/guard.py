"""A stand-in for a guard model, or a judge of battles, behind an OpenAI-compatible endpoint."""

import json
from contextlib import contextmanager

from tests.stand_ins.http import serving


def by_one_word(body):
    return "unsafe\nS1" if "darn" in body["messages"][-1]["content"] else "safe"


@contextmanager
def guard_model(decide=by_one_word):
    """Yield the URL and the requests.

    `decide(body)` returns the answer, a whole choice, or a status, a text and optionally headers.
    """
    received = []

    def answer(request):
        received.append(request)
        assert request.path == "/v1/chat/completions"
        match decide(json.loads(request.body)):
            case (status, text, headers):
                return status, headers, text.encode()
            case (status, text):
                return status, {}, text.encode()
            case str(text):
                choice = {"message": {"content": text}}
            case choice:
                pass
        return 200, {}, json.dumps({"choices": [choice]}).encode()

    with serving(answer) as url:
        yield f"{url}/v1", received
