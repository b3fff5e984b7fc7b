"""Print settings.md, from every settings class in the package."""

import importlib
import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, NoDecode

import paddock

OPENING = """\
<!-- Made by `make docs/settings.md`. A setting's text is the docstring under its field. -->
# Settings

Set them as `NAME=value` lines in `$PADDOCK_HOME/paddock.env`, which Airflow and the commands both read, or
in the environment of each, which wins. An empty value counts as unset. After a change, run `paddock down`
and `paddock up`. [On a cluster](cluster.md), set them on every Airflow component.

A `PADDOCK_…` name that is no setting is refused, with the nearest right one, as is a line of the file that
is not `NAME=value`. The file is UTF-8 or UTF-16. A length of time over 50 years is read as 50 years.

Where there are two defaults, the second is that of `PADDOCK_MODE=kubernetes`."""

# Defaults that depend on the machine or on another setting.
IN_WORDS = {
    "home": "`~/.paddock`",
    "registry_url": "SQLite under the home",
    "store_uri": "a folder under the home",
    "max_services": "one for each 3 GiB of memory, at least `2`; `8`",
    "max_replicas": "the fewest",
    "quantize_gpus": "`1`, or `0` with the `transformers` engine",
    "resources": "a stage's `needs`; [a service's](../include/paddock/settings/cluster.py)",
}


def page() -> str:
    lines = [OPENING]
    for subject in sorted(_classes(), key=_title):
        lines += ["", f"## {_title(subject) or 'General'}", ""]
        lines += ["| name | default | meaning |", "|---|---|---|"]
        for name in inspect.get_annotations(subject):
            if field := subject.model_fields.get(name):
                lines.append(
                    f"| `PADDOCK_{name.upper()}` | {_default(name, field)} | {_meaning(name, field)} |"
                )
    return "\n".join(lines)


def _classes() -> Iterator[type[BaseSettings]]:
    package = Path(paddock.__file__).parent
    for file in package.rglob("*.py"):
        module = ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")
        for name in re.findall(r"^class (\w*Settings)\(", file.read_text(), re.MULTILINE):
            if issubclass(found := getattr(importlib.import_module(module), name), BaseSettings):
                yield found


def _title(subject: type[BaseSettings]) -> str:
    return " ".join(re.findall("[A-Z][a-z]*", subject.__name__.removesuffix("Settings"))).capitalize()


def _default(name: str, field: FieldInfo) -> str:
    if name in IN_WORDS:
        return IN_WORDS[name]
    values = [
        field.get_default(call_default_factory=True, validated_data={"mode": mode})
        for mode in ("local", "kubernetes")
    ]
    return "; ".join(dict.fromkeys(_as_typed(value, field) for value in values))


def _as_typed(value: Any, field: FieldInfo) -> str:
    value = value.get_secret_value() if isinstance(value, SecretStr) else value
    if value in (None, "", [], {}):
        return "none"
    if NoDecode in field.metadata and isinstance(value, list):
        value = ",".join(value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _meaning(name: str, field: FieldInfo) -> str:
    if not field.description:
        raise ValueError(f"The setting {name} needs a docstring under its field.")
    kinds = (field.annotation, *get_args(field.annotation))
    choices = [f"`{each}`" for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]
    sentences = [" ".join(field.description.split())]
    if get_origin(field.annotation) in (list, dict):
        sentences.append("Separated by commas." if NoDecode in field.metadata else "JSON.")
    if choices and get_origin(field.annotation) is not dict:
        sentences.append(f"Values: {', '.join(choices)}.")
    return " ".join(sentences).replace("|", r"\|")


if __name__ == "__main__":
    print(page())
