"""Parse a request to OpenAI's chat completions into a conversation and generation parameters."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from paddock.contracts.conversation import MAX_TEXT_CHARS, Conversation, TooLong
from paddock.errors import Refusal
from paddock.formats.documents import explain
from paddock.submission.model import MAX_OUTPUT_TOKENS, ChatPurpose, GenerationParams
from paddock.submission.texts import TemplateKwargs

# Each is refused unless it has one of these values, which ask for nothing.
_UNSUPPORTED: dict[str, list[Any]] = {
    "audio": [],
    "function_call": ["none", "auto"],
    "functions": [[]],
    "logit_bias": [{}],
    "logprobs": [False],
    "modalities": [["text"]],
    "moderation": [],
    "prediction": [],
    "tool_choice": ["none", "auto"],
    "tools": [[]],
    "top_logprobs": [0],
    "verbosity": ["medium"],
    "web_search_options": [],
}
# These have no bearing on the reply.
_IGNORED = {
    *("metadata", "parallel_tool_calls", "prompt_cache_key", "prompt_cache_options"),
    *("prompt_cache_retention", "safety_identifier", "service_tier", "store", "user"),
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


class _Schema(BaseModel):
    name: str
    description: str | None = None
    definition: dict[str, Any] = Field(alias="schema")
    strict: bool | None = None


class _Format(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _Schema | None = None

    @model_validator(mode="after")
    def _has_its_schema(self) -> "_Format":
        if self.type == "json_schema" and self.json_schema is None:
            raise ValueError("needs a json_schema, with a name and a schema")
        return self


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
    seed: int | None = Field(None, ge=-(2**63), lt=2**63, strict=True)
    response_format: _Format = _Format(type="text")
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    max_reasoning_tokens: int | None = Field(None, ge=0, strict=True)
    chat_template_kwargs: TemplateKwargs = {}

    @field_validator("chat_template_kwargs")
    @classmethod
    def _plain_values(cls, variables: dict[str, Any]) -> dict[str, Any]:
        if any(isinstance(value, dict | list) for value in variables.values()):
            raise ValueError("a request may set only texts, numbers, true and false")
        return variables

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

    def format(self) -> dict[str, Any] | None:
        """Return the `response_format`, unless it is plain text."""
        asked = self.response_format
        return None if asked.type == "text" else asked.model_dump(by_alias=True, exclude_none=True)

    def variables(self, template_reads: Callable[[str], bool]) -> dict[str, Any]:
        """Return the request's variables for the chat template, with those that stand for its effort."""
        effort: dict[str, Any] = {}
        if self.reasoning_effort == "none":
            effort = {name: False for name in ("enable_thinking", "thinking") if template_reads(name)}
        elif self.reasoning_effort:
            if not template_reads("reasoning_effort"):
                raise Refusal("reasoning_effort: this model's template has none; use max_reasoning_tokens")
            effort = {"reasoning_effort": self.reasoning_effort}
        return effort | self.chat_template_kwargs

    def params(
        self, service: GenerationParams, purpose: ChatPurpose, *, has_reward: bool
    ) -> GenerationParams:
        """Return the service's parameters, overridden by those of the request.

        No request may be longer than the service was sized for. An assistant's answer may take the room that
        its prompt leaves, which the front sees to.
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
        most = MAX_OUTPUT_TOKENS if purpose == "assistant" else service.max_output_tokens
        if (budget := self.max_reasoning_tokens) is not None:
            if service.max_reasoning_tokens is None:
                raise Refusal(
                    "max_reasoning_tokens: the submission has no such budget to lower; leave it out"
                )
            asked["max_reasoning_tokens"] = min(budget, service.max_reasoning_tokens)
        words = [] if self.format() else service.stopping_words or []  # A line break would cut JSON short.
        asked |= {
            "best_of": best_of if has_reward else self.n,
            "max_output_tokens": min(longest, most),
            "stopping_words": list(dict.fromkeys(words + self.stop)),
        }
        try:
            return GenerationParams.model_validate(dict(service) | asked)
        except ValidationError as error:
            causes = explain(error, {})
            raise Refusal(
                *(c.replace("stopping_words", "stop, with the service's own") for c in causes)
            ) from None
