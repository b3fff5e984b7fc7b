"""The trigger form, derived from the submission model.

Its fields are optional and have no ranges. Airflow would report only the first error; `register` lists all.
"""

import json
from functools import cache
from typing import Any

from airflow.sdk import Param
from pydantic import BaseModel

from paddock.submission.dialects import TOKEN_KEYS
from paddock.submission.model import ASSISTANT_DEFAULTS, GenerationParams, Submission

NO_TOKEN = "Send no token: anyone who can see a run can read its conf. Use the connection or the Secret."

_EXAMPLES = {
    "gate": '{"checks": [{"min_words": 3}], "min_pass": 0.9}',
    "chat_template_kwargs": "enable_thinking=false",
    "max_reasoning_tokens": "2048",
    "tags": "run=17",
}


def submission_form() -> dict[str, Param]:
    fields = _fields(Submission, section=None, leave_out="generation_params")
    return fields | _fields(GenerationParams, section="Generation parameters")


def _fields(model: type[BaseModel], section: str | None, leave_out: str = "") -> dict[str, Param]:
    properties = _properties_of(model)
    return {name: _param(name, schema, section) for name, schema in properties.items() if name != leave_out}


@cache
def _properties_of(model: type[BaseModel]) -> dict[str, Any]:
    return dict(model.model_json_schema()["properties"])


def _param(name: str, schema: dict[str, Any], section: str | None) -> Param:
    kinds = {option.get("type", "object") for option in schema.get("anyOf", [schema])} - {"null"}
    types, description = sorted(kinds, reverse=True), schema["description"]
    if "default" not in schema:
        description += " Required."
    elif schema["default"] not in (None, {}):
        description += f" Default: {json.dumps(schema['default'])}."
    if name in ASSISTANT_DEFAULTS:
        description += f" For an assistant: {ASSISTANT_DEFAULTS[name]}."
    options: dict[str, Any] = {"section": section, "examples": schema.get("enum")}
    if kinds == {"array"}:
        types = [*types, "string"]  # Alone, it would be a word a line, and "\n" could not be written.
        if schema.get("items", {}).get("type") == "integer":
            types.append("integer")  # One id stands for a list of it.
    elif kinds == {"object"}:
        types = ["string", *types]  # A line of text takes `name=value` as well as JSON.
        options["examples"] = [_EXAMPLES[name]]
    elif kinds <= {"integer", "number"}:
        # Airflow's field for a number loses "-0.5" and ".9" as they are typed. With examples it shows the
        # first type's field, so that is text, and `register` reads the number.
        types, options["examples"] = ["string", *types], [_EXAMPLES.get(name, str(schema["default"]))]
    return Param(
        None,
        type=[*types, "null"],
        title=schema["title"],
        description=description,
        **{key: value for key, value in options.items() if value},
    )


def submission_id_form() -> dict[str, Param]:
    return {"submission_id": Param(type="string", title="Submission", description="Its id.")}


def dry_run_form() -> dict[str, Param]:
    return {
        "dry_run": Param(
            False, type="boolean", title="Dry run", description="Say what it would do, and do nothing."
        )
    }


def reconcile_form() -> dict[str, Param]:
    description = "Also remove the services that the registry has never heard of."
    return dry_run_form() | {
        "remove_unknown": Param(False, type="boolean", title="Remove unknown", description=description)
    }


def token_guards() -> dict[str, Param]:
    """Return params that keep tokens out of conf. Airflow checks them before it makes a run."""
    # Airflow's form hides a param with a true `const`, a word that this draft of JSON Schema does not check.
    hidden: dict[str, Any] = {"const": True, "$schema": "http://json-schema.org/draft-04/schema#"}
    keys = sorted({*TOKEN_KEYS, *map(str.upper, TOKEN_KEYS)})
    return {key: Param(None, type=["null", "string"], maxLength=0, title=NO_TOKEN, **hidden) for key in keys}


def promotion_form() -> dict[str, Param]:
    return submission_id_form() | {
        "name": Param(type="string", title="Name", description="The stable name, such as production."),
        "action": Param(
            "promote",
            enum=["promote", "rollback", "remove", "repair"],
            title="Action",
            description="What to do.",
        ),
        "share": Param(
            None,
            type=["null", "number"],
            minimum=0,
            maximum=100,
            title="Share",
            description="To make it the name's challenger: its percentage of the traffic.",
        ),
    }
