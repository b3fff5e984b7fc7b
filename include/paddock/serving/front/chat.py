"""The chat front formats and truncates a chat, draws generations, cuts them, and returns the best."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Protocol

from paddock.contracts.conversation import Candidate, Conversation, Reply
from paddock.serving.engines.call import Call, PeopleFirst
from paddock.serving.engines.generations import Generation
from paddock.serving.front.cutting import Cutter
from paddock.serving.front.guard import Prompt, special_tokens
from paddock.serving.front.prompts import Prompter
from paddock.submission.model import GenerationParams
from paddock.submission.stopping import with_names


class Engine(Protocol):
    def is_ready(self) -> bool: ...

    def generate(self, tokens: list[int], params: GenerationParams, call: Call) -> list[Generation]:
        """Draw `params.candidates` generations, with special tokens left in as text.

        Each ends before the model's end token. It may run on past a stopping word: the front cuts it.
        """


class RewardModel(Protocol):
    def score(self, conversation: Conversation, replies: list[str]) -> list[float]: ...


@dataclass(frozen=True)
class Completion:
    prompt: Prompt
    generations: list[Generation]  # Cut, and in the order drawn.
    rewards: dict[str, float]

    def best(self, count: int) -> list[Generation]:
        """Return the `count` best candidates, with empty ones last.

        Greedy sampling draws only one, which is then repeated.
        """
        ranked = sorted(self.generations, key=lambda each: (not each.text, -self.rewards.get(each.text, 0)))
        return (ranked * count)[:count]

    def reply(self) -> Reply:
        return Reply(
            model_input=self.prompt.text,
            model_output=self.best(1)[0].text if self.generations else "",
            input_tokens=len(self.prompt.tokens),
            candidates=[
                Candidate(text=each.text, reward=self.rewards.get(each.text)) for each in self.generations
            ],
        )


class ChatFront:
    def __init__(
        self, prompter: Prompter, engine: Engine, params: GenerationParams, reward: RewardModel | None
    ) -> None:
        self.params = params.for_formatter(prompter.formatter)
        self.has_reward = reward is not None
        self._prompter = prompter
        self._end_markers = prompter.end_markers()
        self._engine = engine
        self._reward = reward
        special = list(special_tokens(prompter.tokenizer))
        self._cutter = lru_cache(16)(lambda *words: Cutter(list(words), special))
        # A tokenizer changes its own settings as it encodes, so threads take turns with each.
        self._prompting, self._rewarding = PeopleFirst(), PeopleFirst()

    def is_ready(self) -> bool:
        return self._engine.is_ready()

    def reply(self, conversation: Conversation) -> Reply:
        return self.complete(conversation, self.params, Call()).reply()

    def complete(
        self, conversation: Conversation, params: GenerationParams, call: Call, *, may_cut_newest: bool = True
    ) -> Completion:
        words = [*(params.stopping_words or []), *self._end_markers]
        words = with_names(words, user_name=conversation.user_name, bot_name=conversation.bot_name)
        params, cutter = params.model_copy(update={"stopping_words": words}), self._cutter(*words)
        if listener := call.on_text:
            call = replace(call, on_text=lambda text: listener(cutter.settled(text)))
        with self._prompting.turn(call):
            prompt = self._prompter.prompt(conversation, may_cut_newest=may_cut_newest)
        drawn = self._engine.generate(prompt.tokens, params, call)
        generations = [replace(each, text=cutter.cut(each.text)) for each in drawn]
        choices = list(dict.fromkeys(each.text for each in generations if each.text))
        rewards = {}
        if self._reward and len(choices) > 1:
            with self._rewarding.turn(call):
                rewards = dict(zip(choices, self._reward.score(conversation, choices), strict=True))
        return Completion(prompt, generations, rewards)
