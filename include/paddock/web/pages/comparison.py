"""Compare two submissions' records, row by row."""

from collections.abc import Iterator
from typing import NamedTuple

from paddock.contracts.record import Record
from paddock.submission.formatter import Templates
from paddock.submission.model import GenerationParams
from paddock.web.pages.figures import POOLS, UNMEASURED, as_json, figure, formatter_name, outcomes, trained
from paddock.web.pages.submission_form import FIELDS, TEMPLATES, escaped, tags_text

_RATING = "{rating:.0f} ({low:.0f} to {high:.0f})"


class Row(NamedTuple):
    label: str
    left: str
    right: str


def figures(left: Record, right: Record) -> list[Row]:
    return _side_by_side(dict(_figures(left)), dict(_figures(right)))


def settings(left: Record, right: Record) -> list[Row]:
    return _side_by_side(dict(_settings(left)), dict(_settings(right)))


def _side_by_side(left: dict[str, str | None], right: dict[str, str | None]) -> list[Row]:
    rows = (Row(label, left[label] or UNMEASURED, right[label] or UNMEASURED) for label in left)
    return [row for row in rows if not row.left == row.right == UNMEASURED]


def _figures(record: Record) -> Iterator[tuple[str, str | None]]:
    for pool, name in POOLS.items():
        rating = record.ratings.get(pool)
        yield f"Rating, {name}", _RATING.format(**rating) if rating else None
        yield (
            f"Against all rivals, {name}",
            outcomes(rating["wins"], rating["ties"], rating["battles"]) if rating else None,
        )
    yield "Family-friendly", figure(record.family_friendly_score, ".1%")
    yield "Latency at one client", figure((record.latencies or [{}])[0].get("latency_mean"), ".2f", " s")
    yield "Replies a second at 3.7 s", figure(record.throughput_3p7s, ".2f")
    if fidelity := record.fidelity:
        yield "Fidelity", f"KL {fidelity.kl:.4f}, {fidelity.top_token_agreement:.1%} of top tokens agree"
    else:
        yield "Fidelity", None
    yield "GPUs", ", ".join(f"{count} x {gpu}" for gpu, count in (record.gpu_counts or {}).items())
    yield "GPU-hours", figure(record.gpu_hours, ".1f")
    yield "Ineligible", record.ineligible_reason


def _settings(record: Record) -> Iterator[tuple[str, str | None]]:
    yield "Model", record.model_repo
    yield "Commit", record.model_commit and record.model_commit[:12]
    yield "Training", trained(record.training) if record.training else None
    yield "Tags", tags_text(record.tags)
    yield "Purpose", record.purpose
    yield "System prompt", record.system_prompt
    yield "Template variables", as_json(record.chat_template_kwargs) if record.chat_template_kwargs else None
    yield "Architecture", record.model_architecture and f"{record.model_architecture}, {record.model_size}"
    yield "Quantization", record.quantization
    yield "Served from", record.quantized_from
    yield "Ranking group", record.ranking_group
    params = dict(record.generation_params or {})
    for name in GenerationParams.model_fields:
        yield str(FIELDS[name].title), None if params.get(name) is None else as_json(params[name])
    yield "Reward model", record.reward_model
    for title, formatter in (("Formatter", record.formatter), ("Reward formatter", record.reward_formatter)):
        yield title, formatter_name(formatter)
        parts = dict(formatter) if isinstance(formatter, Templates) else {}
        for name in TEMPLATES:
            yield f"{title}: {name.removesuffix('_template')}", escaped(parts.get(name, ""))
        yield f"{title}: whole messages", as_json(parts["truncate_by_message"]) if parts else None
