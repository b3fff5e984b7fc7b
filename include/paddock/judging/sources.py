"""Find and read a judge's files. Nothing here loads a model, or needs torch."""

from pathlib import Path

from pydantic import ValidationError

from paddock.contracts.artifacts import Pinned
from paddock.contracts.judges import FITTED_FILE, FittedJudge
from paddock.serving.front.fitted.signals import TRAITS
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter
from quantizer.checkpoint import Checkpoint, read_json
from quantizer.errors import UnusableModel
from quantizer.sources import Source, open_source


def read_fitted(source: Source) -> FittedJudge | None:
    """Return the fitted judge that a source holds, or None if it holds something else."""
    if FITTED_FILE not in source.files:
        return None
    advice = "Make it again with `paddock judge fit`."
    try:
        fitted = FittedJudge.model_validate(read_json(source, FITTED_FILE))
    except (ValidationError, UnusableModel):
        raise UnusableModel(
            f"{source.name}/{FITTED_FILE} is not a judge that this Paddock reads.", advice
        ) from None
    if unknown := fitted.weights.keys() - {name for trait in TRAITS for name in trait.signals}:
        raise UnusableModel(f"{source.name} weighs the unknown signal {min(unknown)[:80]!r}.", advice)
    return fitted


def read_part(model: Pinned) -> Checkpoint:
    """Read one of a fitted judge's models, as it was when the judge was fitted."""
    source = open_source(model.name, model.version)
    if source.version != model.version:
        raise UnusableModel(
            f"{model.name} has changed since a judge was fitted over it.", "Fit the judge again."
        )
    return Checkpoint.read(source)


def read_reward_model(source: Source, formatter: Formatter | None) -> tuple[Checkpoint, Formatter | None]:
    """Read a judge's reward model, and choose its formatter: the one given, or else its chat template."""
    checkpoint = Checkpoint.read(source)
    checkpoint.require_loadable_as_it_is()
    if "ForSequenceClassification" not in str(checkpoint.config.get("architectures")):
        raise UnusableModel(
            f"{source.name} is not a reward model.", "Use a …ForSequenceClassification model."
        )
    settings = read_json(source, "tokenizer_config.json") if "tokenizer_config.json" in source.files else {}
    has_template = "chat_template.jinja" in source.files or bool(settings.get("chat_template"))
    if formatter == CHAT_TEMPLATE and not has_template:
        raise UnusableModel(f"{source.name} has no chat template.", "Choose another formatter.")
    return checkpoint, formatter or (CHAT_TEMPLATE if has_template else None)


def download(checkpoint: Checkpoint) -> Path:
    """Return the folder that holds a model. One that came from S3 lasts only as long as `checkpoint`."""
    files = [checkpoint.source.fetch(file) for file in checkpoint.files]
    return files[0].parent
