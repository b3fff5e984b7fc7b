"""A submission as the texts of a form, and back."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from paddock.submission.dialects import translate
from paddock.submission.formatter import PYGMALION, STOCK, Templates, stock_formatter
from paddock.submission.model import GenerationParams, Submission
from paddock.web.pages.figures import as_json, formatter_name
from quantizer.schemes import scheme_named

CUSTOM = "custom"
FORMATTERS = ("formatter", "reward_formatter")
TEMPLATES = [name for name in Templates.model_fields if name.endswith("_template")]
FIELDS = Submission.model_fields | GenerationParams.model_fields

_PLAIN = [name for name in Submission.model_fields if name not in (*FORMATTERS, "generation_params")]
_ESCAPE = re.compile(r"\\(?:[\\nrtbf]|u00[01][0-9a-f])")

Texts = dict[str, str]


def texts_of(submission: Submission) -> Texts:
    texts = {name: getattr(submission, name) or "" for name in _PLAIN}
    texts |= {name: "" if value is None else as_json(value) for name, value in submission.generation_params}
    for name in FORMATTERS:
        formatter = getattr(submission, name)
        texts[name] = formatter_name(formatter)
        texts |= _templates(name, formatter if isinstance(formatter, Templates) else PYGMALION)
    return texts


def texts_of_refused(document: Mapping[str, Any]) -> Texts:
    """Fill the form from a document that has faults. A wrong value is shown as it was sent."""
    fields, texts = translate(document).fields, blank()
    params = fields.get("generation_params")
    for name, value in (fields | (params if isinstance(params, dict) else {})).items():
        if name in FORMATTERS and isinstance(value, dict):
            texts |= {f"{name}.{part}": escaped(str(value.get(part, ""))) for part in TEMPLATES}
            texts |= {
                name: CUSTOM,
                f"{name}.truncate_by_message": "on" if value.get("truncate_by_message") else "",
            }
        elif name in texts:
            texts[name] = _as_chosen(name, value) if isinstance(value, str) else as_json(value)
    return with_presets(texts)


def _as_chosen(name: str, text: str) -> str:
    """Spell a formatter or a scheme as the form's lists do, and a line break as a field can hold it."""
    with suppress(ValueError):
        if name in FORMATTERS:
            return formatter_name(stock_formatter(text))
        if name == "quantization":
            return scheme_named(text)
    return as_json([text]) if name == "stopping_words" and "\n" in text else text


def blank() -> Texts:
    return texts_of(Submission.model_construct(model_repo=""))


def with_presets(texts: Texts) -> Texts:
    """Fill in a stock formatter's templates, so that one's own can start from them."""
    for name in FORMATTERS:
        if isinstance(stock := STOCK.get(texts.get(name, "")), Templates):
            texts = texts | dict(_templates(name, stock))
    return texts


def document_of(texts: Mapping[str, str]) -> dict[str, Any]:
    """Return the submission that a form's texts stand for. A field left empty is left out."""
    document: dict[str, Any] = {name: texts.get(name) for name in (*_PLAIN, *FORMATTERS)}
    document["generation_params"] = {name: texts.get(name) or None for name in GenerationParams.model_fields}
    for name in FORMATTERS:
        if document[name] == CUSTOM:
            document[name] = {part: unescaped(texts.get(f"{name}.{part}", "")) for part in TEMPLATES}
            document[name]["truncate_by_message"] = bool(texts.get(f"{name}.truncate_by_message"))
    return document


def escaped(template: str) -> str:
    """Write a template on one line, as in JSON. A text area would hide or double its line breaks."""
    return as_json(template)[1:-1].replace('\\"', '"')


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: str(json.loads(f'"{found[0]}"')), text)


def _templates(name: str, templates: Templates) -> Iterator[tuple[str, str]]:
    yield from ((f"{name}.{part}", escaped(getattr(templates, part))) for part in TEMPLATES)
    yield f"{name}.truncate_by_message", "on" if templates.truncate_by_message else ""
