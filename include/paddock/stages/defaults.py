"""Settle what a submission leaves to its model: an assistant's sampling, and lengths that fit the context."""

import re
from typing import Any

from pydantic import ValidationError

from paddock.formats.documents import explain
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter
from paddock.submission.model import MAX_OUTPUT_TOKENS, ChatPurpose, GenerationParams, Submission
from quantizer.checkpoint import read_json
from quantizer.errors import UnusableModel
from quantizer.sources import Source

GENERATION_CONFIG = "generation_config.json"
REASONING_TOKENS = 2048

_LEAST_REASONING_TOKENS = 256  # With less to spare, reasoning does better in the room that a prompt leaves.
_SAMPLING = ("temperature", "top_p", "top_k", "min_p")
_PENALTIES = ("repetition_penalty", "presence_penalty", "frequency_penalty")
_IF_UNSAID = {"temperature": 0.7, "top_p": 0.9}  # Greedy replies loop, and those at 1 wander.
_TRANSFORMERS_TOP_K = 50
_OFF = {
    "no_repeat_ngram_size": 0,
    "num_beams": 1,
    "typical_p": 1,
    "min_new_tokens": 0,
}  # No engine has these.
_NAMED_FOR_ROLEPLAY = re.compile(r"role.?play|pygmalion|(?<![a-z])e?rp(?![a-z])", re.IGNORECASE)


def served_params(
    submission: Submission, source: Source, formatter: Formatter, context: int | None, *, reasons: bool
) -> GenerationParams:
    """Return the generation parameters that a submission is served with. Whatever it gave stays."""
    params = submission.generation_params.for_formatter(formatter, submission.purpose)
    wanted: dict[str, int] = {}
    if submission.purpose == "assistant":
        params = _with_repos(params, _generation_config(source))
        left_out = {"max_input_tokens", "max_output_tokens"} - params.model_fields_set
        wanted = params.model_dump(include=left_out)
    if reasons and params.max_reasoning_tokens is None:
        wanted["max_reasoning_tokens"] = REASONING_TOKENS
    params = GenerationParams.model_validate(dict(params) | _fitted(params, wanted, context))
    if submission.purpose == "assistant":  # Now, or the input that had to shrink would take the blame.
        require_room(params, context)
    return params


def require_room(params: GenerationParams, context: int | None) -> None:
    if context is not None and context < (needed := params.max_input_tokens + params.reply_tokens):
        reasoning = " + max_reasoning_tokens" if params.max_reasoning_tokens else ""
        raise UnusableModel(
            f"The model's context is {context} tokens, but max_input_tokens + max_output_tokens{reasoning} "
            f"is {needed}.",
            f"Lower them until they add up to {context} or less.",
        )


def unfollowed(submission: Submission, source: Source) -> list[str]:
    """Warn of what an assistant's repo asks for and no engine can do."""
    config = _generation_config(source) if submission.purpose == "assistant" else {}
    asked = [key for key, off in _OFF.items() if config.get(key, off) != off]
    return (
        [f"{GENERATION_CONFIG}: neither engine has {', '.join(asked)}, so it is not used."] if asked else []
    )


def suggested_purpose(submission: Submission, formatter: Formatter) -> tuple[ChatPurpose | None, str | None]:
    """Return the other purpose if it seems to fit better, with a sentence that says why."""
    name = "/".join(submission.model_repo.split("/")[-2:])
    is_for_roleplay = _NAMED_FOR_ROLEPLAY.search(name) is not None
    if submission.purpose == "roleplay" and formatter == CHAT_TEMPLATE and not is_for_roleplay:
        return "assistant", (
            "This model has a chat template. If it is to answer questions and not to play a character, set "
            "purpose: assistant, which gives long answers, the repo's own sampling and one candidate."
        )
    lacks_template = submission.formatter is None and formatter != CHAT_TEMPLATE
    if submission.purpose == "assistant" and (is_for_roleplay or lacks_template):
        sign = "has no chat template" if lacks_template else "is named for role-play"
        return "roleplay", f"This model {sign}. If it is to play a character, set purpose: roleplay."
    return None, None


def _generation_config(source: Source) -> dict[str, Any]:
    config = read_json(source, GENERATION_CONFIG) if GENERATION_CONFIG in source.files else {}
    return {key: value for key, value in config.items() if value is not None}


def _with_repos(params: GenerationParams, config: dict[str, Any]) -> GenerationParams:
    own = {key: config[key] for key in (*_SAMPLING, *_PENALTIES) if key in config}
    if config.get("do_sample") or own.keys() & set(_SAMPLING):
        own = {"top_k": _TRANSFORMERS_TOP_K} | own
    else:
        own = _IF_UNSAID | own
    if config.get("do_sample") is False:
        own["temperature"] = 0
    if isinstance(longest := config.get("max_new_tokens"), int) and longest > params.max_output_tokens:
        own["max_output_tokens"] = min(longest, MAX_OUTPUT_TOKENS)
    used = own.keys() - params.model_fields_set
    try:
        valid = GenerationParams.model_validate({key: own[key] for key in used})
    except ValidationError as error:
        raise UnusableModel(
            f"{GENERATION_CONFIG} cannot be followed: {'; '.join(explain(error, {}))}.",
            "Correct it, or give the parameter in the submission.",
        ) from None
    return params.with_defaults(valid.model_dump(include=used))


def _fitted(params: GenerationParams, wanted: dict[str, int], context: int | None) -> dict[str, int]:
    """Shrink the wanted lengths alike, until they fit in what the given ones leave of the context."""
    if context is None or not wanted:
        return wanted
    lengths = params.model_dump(include={"max_input_tokens", "max_output_tokens", "max_reasoning_tokens"})
    room = context - sum(length or 0 for name, length in lengths.items() if name not in wanted)
    asked = sum(wanted.values())
    fitted = {name: max(min(length, length * room // asked), 1) for name, length in wanted.items()}
    if fitted.get("max_reasoning_tokens", REASONING_TOKENS) < _LEAST_REASONING_TOKENS:
        others = {name: length for name, length in wanted.items() if name != "max_reasoning_tokens"}
        return _fitted(params, others, context)
    return fitted
