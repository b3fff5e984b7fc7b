"""From a document in any known shape to a submission, or to a refusal that lists every cause."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from paddock.documents import explain
from paddock.errors import Refusal
from paddock.submission.dialects import translate
from paddock.submission.formatter import Templates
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
    if len(json.dumps(document, default=str)) > MAX_SUBMISSION_BYTES:
        raise Refusal(f"The submission is larger than the limit of {MAX_SUBMISSION_BYTES // 1024} KiB.")
    translation = translate(document)
    try:
        submission = Submission.model_validate(translation.fields, context={"model_roots": model_roots})
    except ValidationError as error:
        raise Refusal(*translation.causes, *explain(error, _KEYS)) from None
    Refusal.raise_any(translation.causes)
    return Parsed(submission, translation.warnings)
