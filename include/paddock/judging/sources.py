"""Read what a judge's files say of it. Airflow's side does this too, so nothing here may need torch."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import ValidationError

from paddock.contracts.artifacts import Pinned
from paddock.contracts.judges import FITTED_FILE, FittedJudge
from paddock.serving.front.fitted.signals import TRAITS
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter
from quantizer.errors import UnusableModel
from quantizer.sources import Source, open_source
from quantizer.tensorfile import read_header

_MAX_JSON_BYTES = 8 * 2**20


def read_fitted(source: Source) -> FittedJudge | None:
    """Return the fitted judge that a source holds, or None if it holds something else."""
    if FITTED_FILE not in source.files:
        return None
    with suppress(ValidationError):
        fitted = FittedJudge.model_validate(_document(source, FITTED_FILE))
        if fitted.weights.keys() <= {name for trait in TRAITS for name in trait.signals}:
            return fitted
    cause = f"{source.name}/{FITTED_FILE} is not a judge that this Paddock reads."
    raise UnusableModel(cause, "Make it again with `paddock judge fit`.")


def open_part(model: Pinned) -> Source:
    """Open one of a fitted judge's models, as it was when the judge was fitted."""
    source = open_source(model.name, model.version)
    if source.version != model.version:
        raise UnusableModel(
            f"{model.name} has changed since a judge was fitted over it.", "Fit the judge again."
        )
    return source


def formatter_for(source: Source, asked: Formatter | None) -> Formatter | None:
    """Return the formatter asked for, or else the model's chat template. Refuse all but a reward model."""
    if "ForSequenceClassification" not in str(_document(source, "config.json").get("architectures")):
        advice = "Name a …ForSequenceClassification model, or a fitted judge."
        raise UnusableModel(f"{source.name} is not a reward model.", advice)
    has_template = "chat_template.jinja" in source.files or _document(source, "tokenizer_config.json").get(
        "chat_template"
    )
    if asked == CHAT_TEMPLATE and not has_template:
        raise UnusableModel(f"{source.name} has no chat template.", "Choose another formatter.")
    return asked or (CHAT_TEMPLATE if has_template else None)


def count_parameters(source: Source) -> int:
    """Count a model's parameters from the headers of its weights."""
    files = [file for file in source.files if file.startswith("model") and file.endswith(".safetensors")]
    if not files:
        raise UnusableModel(
            f"{source.name} has no model.safetensors.", "Save the model again as safetensors."
        )
    return sum(tensor.count for file in files for tensor in read_header(file, partial(source.read, file)))


def _document(source: Source, file: str) -> dict[str, Any]:
    """Return a JSON file's object, which is empty if the file is absent or holds none."""
    with suppress(ValueError, RecursionError):
        if file in source.files and isinstance(
            found := json.loads(source.read(file, 0, _MAX_JSON_BYTES)), dict
        ):
            return found
    return {}
