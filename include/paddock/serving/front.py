"""The chat front: format, truncate, sample candidates, cut them, and return the best."""

from threading import Lock
from typing import Protocol

from paddock.serving.conversation import Candidate, Conversation, Reply
from paddock.serving.prompts import Prompter, any_of, special_tokens
from paddock.submission.model import GenerationParams


class Engine(Protocol):
    def is_ready(self) -> bool: ...

    def generate(self, tokens: list[int], params: GenerationParams) -> list[str]:
        """Sample `params.candidates` continuations, with special tokens left in as text.

        Each ends before the model's end token. It may run on past a stopping word: the front cuts it.
        """


class RewardModel(Protocol):
    def score(self, conversation: Conversation, replies: list[str]) -> list[float]: ...


class ChatFront:
    def __init__(
        self, prompter: Prompter, engine: Engine, params: GenerationParams, reward: RewardModel | None
    ) -> None:
        self._prompter = prompter
        self._engine = engine
        self._params = params
        self._reward = reward
        self._stopping_word = any_of(params.stopping_words)
        self._special_token = any_of(list(special_tokens(prompter.tokenizer)))
        # A tokenizer changes its own settings as it encodes, so threads take turns with each.
        self._prompting, self._rewarding = Lock(), Lock()

    def is_ready(self) -> bool:
        return self._engine.is_ready()

    def reply(self, conversation: Conversation) -> Reply:
        with self._prompting:
            prompt = self._prompter.prompt(conversation)
        texts = [self._cut(text) for text in self._engine.generate(prompt.tokens, self._params)]
        choices = list(dict.fromkeys(filter(None, texts)))  # An empty reply never wins.
        rewards = {}
        if self._reward and len(choices) > 1:
            with self._rewarding:
                rewards = dict(zip(choices, self._reward.score(conversation, choices), strict=True))
        return Reply(
            model_input=prompt.text,
            model_output=max(choices, key=lambda text: rewards.get(text, 0), default=""),
            input_tokens=len(prompt.tokens),
            candidates=[Candidate(text=text, reward=rewards.get(text)) for text in texts],
        )

    def _cut(self, text: str) -> str:
        # Stopping words first, since one may be a special token. U+FFFD is a character cut in two.
        text = self._stopping_word.split(text, maxsplit=1)[0]
        return self._special_token.sub("", text).rstrip("\ufffd").strip()
