import json
from contextlib import ExitStack

import pytest

from tests.stand_ins.http import serving
from tests.stand_ins.service import chat_service


@pytest.fixture
def saying(live):
    """Makes deployed submissions whose stand-in services always say the same."""
    with ExitStack() as stack:
        yield lambda reply, **fields: live(
            predict_url=stack.enter_context(chat_service(lambda _: reply))[0], **fields
        )


@pytest.fixture
def preferring():
    """Makes stand-ins for a chat model as judge. Each picks the reply that has its word, and else the first.

    It gives the URL, and the list of the messages that the judge has been sent.
    """
    with ExitStack() as stack:

        def preferring(word):
            asked = []

            def answer(request):
                asked.append(messages := json.loads(request.body)["messages"])
                side = "B" if word in messages[1]["content"].partition("<candidate_B>")[2] else "A"
                content = f"I look for the word {word}.\nVerdict: {side}"
                return 200, {}, json.dumps({"choices": [{"message": {"content": content}}]}).encode()

            return stack.enter_context(serving(answer)), asked

        yield preferring


@pytest.fixture
def judge(settings, preferring):
    """The name of the installation's judge, which prefers "good"."""
    url, _ = preferring("good")
    settings.battle_judge, settings.battle_judge_url, settings.battles_per_run = "judge", url, 6
    return f"judge at {url}"
