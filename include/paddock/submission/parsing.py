"""From a document in any known shape to a submission, or to a refusal that lists every cause."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from paddock.documents import explain, require_shallow
from paddock.errors import Refusal
from paddock.submission.dialects import TOKEN_WARNING, translate
from paddock.submission.formatter import MAX_REPEATS, Templates
from paddock.submission.model import GenerationParams, Submission

MAX_SUBMISSION_BYTES = 256 * 1024

_KEYS = {
    (): [*Submission.model_fields, *GenerationParams.model_fields, "hf_token"],
    ("generation_params",): list(GenerationParams.model_fields),
    ("formatter",): list(Templates.model_fields),
    ("reward_formatter",): list(Templates.model_fields),
}


@dataclass(frozen=True)
class Parsed:
    submission: Submission
    warnings: list[str]


def parse_submission(document: Mapping[str, Any], model_roots: list[str]) -> Parsed:
    require_shallow(dict(document))
    written = json.dumps(document, default=str, ensure_ascii=False).encode(errors="replace")
    if len(written) > MAX_SUBMISSION_BYTES:
        raise Refusal(f"The submission is larger than the limit of {MAX_SUBMISSION_BYTES // 1024} KiB.")
    translation = translate(document)
    causes = translation.causes
    try:
        submission = Submission.model_validate(translation.fields, context={"model_roots": model_roots})
    except ValidationError as error:
        causes = [*causes, *explain(error, _KEYS)]
    else:
        causes = [*causes, *_excesses(submission)]
    if causes:
        raise Refusal(*causes, *([TOKEN_WARNING] if TOKEN_WARNING in translation.warnings else []))
    return Parsed(submission, [*translation.warnings, *_doubts(submission)])


def _excesses(submission: Submission) -> Iterator[str]:
    """Only a new submission is held to this: a stored one must open as it is."""
    for field, formatter in submission:
        for template, placeholder in formatter.overused() if isinstance(formatter, Templates) else ():
            yield f"{field}.{template}: has {{{placeholder}}} more than {MAX_REPEATS} times"


def _doubts(submission: Submission) -> Iterator[str]:
    """What is valid, but seldom meant."""
    words, formatter = submission.generation_params.stopping_words, submission.formatter
    texts = {"generation_params.stopping_words": "".join(words or [])}
    if isinstance(formatter, Templates):
        texts |= {f"formatter.{name}": text for name, text in formatter if isinstance(text, str)}
    for name, text in texts.items():
        if "\\n" in text:
            yield f"{name}: holds a backslash and an n. For a line break in YAML, use double quotes."
        if name.endswith(("bot_template", "user_template")) and "{message}" not in text:
            yield f"{name}: has no {{message}}, so the model never sees those messages."
