"""The trigger form, derived from the submission model.

Its fields are optional and have no ranges. Airflow would report only the first error; `register` lists all.
"""

import json
from typing import Any

from airflow.sdk import Param
from pydantic import BaseModel

from paddock.submission.model import GenerationParams, Submission

# Airflow shows a list of plain strings as lines of text, in which "\n" cannot be written.
_AS_JSON = {"items": {"type": ["string", "number"]}}


def submission_form() -> dict[str, Param]:
    fields = _fields(Submission, section=None, leave_out="generation_params")
    return fields | _fields(GenerationParams, section="Generation parameters")


def _fields(model: type[BaseModel], section: str | None, leave_out: str = "") -> dict[str, Param]:
    properties = model.model_json_schema()["properties"]
    return {name: _param(schema, section) for name, schema in properties.items() if name != leave_out}


def _param(schema: dict[str, Any], section: str | None) -> Param:
    kinds = {option.get("type", "object") for option in schema.get("anyOf", [schema])} - {"null"}
    description = schema["description"]
    if schema.get("default") is not None:
        description += f" Default: {json.dumps(schema['default'])}."
    options: dict[str, Any] = {"section": section, "examples": schema.get("enum")}
    if "array" in kinds:
        options |= _AS_JSON
    return Param(
        None,
        type=[*sorted(kinds, reverse=True), "null"],
        title=schema["title"],
        description=description,
        **{key: value for key, value in options.items() if value},
    )
