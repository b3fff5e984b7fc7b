import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddock.contracts.conversation import Conversation, Message
from paddock.serving.front import prompts
from paddock.submission.formatter import PYGMALION
from tests.tiny_models import make_tokenizer

TOKENIZER = make_tokenizer()
TEXTS = ["", "the door", "🙂" * 9, " the" * 30]  # From far fewer characters a token than guessed, to more.


@pytest.mark.parametrize("guesses", [1, 6])
@settings(max_examples=30)
@given(texts=st.lists(st.sampled_from(TEXTS), min_size=1, max_size=20), limit=st.integers(80, 300))
def test_guessing_keeps_every_message_that_fits(guesses, texts, limit):
    chat = Conversation(chat_history=[Message(sender="You", message=text) for text in texts])
    whole = prompts.Prompter(TOKENIZER, PYGMALION, 10_000)
    shorter = (whole.prompt(chat.with_history(chat.chat_history[start:])) for start in range(len(texts)))
    expected = next(prompt for prompt in shorter if len(prompt.tokens) <= limit)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prompts, "_GUESSES", guesses)
        assert prompts.Prompter(TOKENIZER, PYGMALION, limit).prompt(chat) == expected
