"""Read a chat completion, and part the model's answer from its reasoning."""

import re

from pydantic import BaseModel, Field

# A template may open the thought in the prompt, so its end can come with no start.
_THOUGHT_END = re.compile(
    r"</(?:think|thinking|thought|reasoning)>|\[/think\]|<\|channel\|>final<\|message\|>|assistantfinal",
    re.IGNORECASE,
)
_THOUGHT_START = re.compile(
    r"\s*(?:<(?:think|thinking|thought|reasoning)>|\[think\]|<\|channel\|>analysis)", re.IGNORECASE
)


def after_thought(text: str) -> str:
    """Return what follows the model's reasoning, which is nothing if the reasoning never ended."""
    answer = _THOUGHT_END.split(text)[-1]
    return "" if _THOUGHT_START.match(answer) else answer


class Alternative(BaseModel):
    token: str
    logprob: float


class Token(Alternative):
    top_logprobs: list[Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[Token] | None = None


class _Part(BaseModel):
    type: str = "text"
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_Part | str] | None = None


class Answer(BaseModel):
    """An answer is one choice of a chat completion."""

    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        """Return the answer's text, without the reasoning, whether that came in tags or as a part."""
        content = self.message.content or ""
        if isinstance(content, list):
            parts = [_Part(text=part) if isinstance(part, str) else part for part in content]
            content = "".join(part.text or "" for part in parts if part.type in ("text", "output_text"))
        return after_thought(content)

    @property
    def tokens(self) -> list[Token]:
        return (self.logprobs and self.logprobs.content) or []

    @property
    def is_cut(self) -> bool:
        return self.finish_reason == "length"


class Completion(BaseModel):
    choices: list[Answer] = Field(min_length=1)
