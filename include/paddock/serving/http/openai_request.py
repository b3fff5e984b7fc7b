"""Parse a request to OpenAI's chat completions into a conversation and generation parameters."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from paddock.contracts.conversation import MAX_TEXT_CHARS, Conversation, TooLong
from paddock.errors import Refusal
from paddock.formats.documents import explain
from paddock.submission.model import GenerationParams

# Each is refused unless it has one of these values, which ask for nothing.
_UNSUPPORTED: dict[str, list[Any]] = {
    "audio": [],
    "function_call": ["none", "auto"],
    "functions": [[]],
    "logit_bias": [{}],
    "logprobs": [False],
    "modalities": [["text"]],
    "prediction": [],
    "reasoning_effort": ["none"],
    "response_format": [{"type": "text"}],
    "seed": [],
    "tool_choice": ["none", "auto"],
    "tools": [[]],
    "top_logprobs": [0],
    "verbosity": ["medium"],
    "web_search_options": [],
}
# These have no bearing on the reply.
_IGNORED = {
    *("metadata", "parallel_tool_calls", "prompt_cache_key", "prompt_cache_retention"),
    *("safety_identifier", "service_tier", "store", "user"),
}
_PENALTIES = ("presence_penalty", "frequency_penalty", "repetition_penalty")
_SAMPLING = {"temperature", "top_p", "top_k", "min_p", *_PENALTIES}
_Count = Annotated[int, Field(ge=1, strict=True)]


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant"]
    content: str
    name: str | None = None
    tool_calls: Any = None
    function_call: Any = None

    @field_validator("content", mode="before")
    @classmethod
    def _text(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        texts = [part.get("text") if isinstance(part, dict) else None for part in content]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError('only text is supported: each part must be {"type": "text", "text": "…"}')
        return "\n".join(map(str, texts))

    @field_validator("tool_calls", "function_call")
    @classmethod
    def _no_calls(cls, calls: Any) -> None:
        if calls:
            raise ValueError("is not supported; leave it out")


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str = Field("", max_length=256)  # Any name will do: an alias may have led the caller here.
    messages: list[_Message] = Field(min_length=1, max_length=10_000)
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()
    n: _Count = 1
    best_of: _Count | None = None
    max_tokens: _Count | None = None
    max_completion_tokens: _Count | None = None
    stop: list[Annotated[str, Field(min_length=1, max_length=128)]] = []
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = None
    top_k: int | None = None
    min_p: float | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    repetition_penalty: float | None = None

    @field_validator("stop", mode="before")
    @classmethod
    def _one_word(cls, stop: Any) -> Any:
        return [stop] if isinstance(stop, str) else stop

    @classmethod
    def parse(cls, document: Any) -> "ChatRequest":
        if not isinstance(document, dict):
            raise Refusal('The body must be JSON, such as {"messages": [{"role": "user", "content": "Hi"}]}.')
        given = {key: value for key, value in document.items() if value is not None and key not in _IGNORED}
        if asked := [
            key for key, idle in _UNSUPPORTED.items() if key in given and given.pop(key) not in idle
        ]:
            raise Refusal(*(f"{key}: is not supported; leave it out" for key in asked))
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise Refusal(*explain(error, {(): list(cls.model_fields)})) from None

    def conversation(self) -> Conversation:
        """Convert the messages to a conversation.

        System messages become the memory. The last `name` of each side is its name throughout.
        """
        names = {"assistant": Conversation().bot_name, "user": Conversation().user_name}
        names |= {each.role: each.name for each in self.messages if each.name and each.role in names}
        if names["assistant"] == names["user"]:
            raise Refusal("messages: the user and the assistant have the same name; change one")
        memory = "\n\n".join(each.content for each in self.messages if each.role not in names)
        if max(len(memory), *(len(each.content) for each in self.messages)) > MAX_TEXT_CHARS:
            raise TooLong(f"messages: one is over the limit of {MAX_TEXT_CHARS:,} characters; shorten it")
        return Conversation.parse(
            {
                "memory": memory,
                "chat_history": [
                    {"sender": names[each.role], "message": each.content}
                    for each in self.messages
                    if each.role in names
                ],
                "bot_name": names["assistant"],
                "user_name": names["user"],
            }
        )

    def params(self, service: GenerationParams, *, has_reward: bool) -> GenerationParams:
        """Return the service's parameters, overridden by those of the request.

        No request may cost more than the service was sized for.
        """
        best_of = self.best_of or service.best_of
        if best_of > service.best_of:
            raise Refusal(f"best_of: must be at most {service.best_of}, the service's own")
        if self.n > best_of:
            raise Refusal(f"n: must be at most best_of, which is {best_of}")
        asked = self.model_dump(include=_SAMPLING, exclude_none=True)
        if self.top_p == 0:  # To OpenAI the likeliest token; to a submission, no limit.
            asked["top_k"] = 1
        longest = self.max_completion_tokens or self.max_tokens or service.max_output_tokens
        asked |= {
            "best_of": best_of if has_reward else self.n,
            "max_output_tokens": min(longest, service.max_output_tokens),
            "stopping_words": list(dict.fromkeys((service.stopping_words or []) + self.stop)),
        }
        try:
            return GenerationParams.model_validate(dict(service) | asked)
        except ValidationError as error:
            causes = explain(error, {})
            raise Refusal(
                *(c.replace("stopping_words", "stop, with the service's own") for c in causes)
            ) from None
