"""Find and fill the templates of pods and InferenceServices."""

import json
from pathlib import Path
from typing import Any

import yaml
from jinja2 import DictLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from paddock.errors import Failure

STAGE_POD, SERVICE = "stage-pod.yaml.j2", "inference-service.yaml.j2"


def read_templates(own: Path | None) -> dict[str, str]:
    """Read the templates by name. An operator's own replace ours, and can extend them as `paddock/NAME`."""
    package = Path(__file__).parents[2]
    in_wheel, in_checkout = package / "templates", package.parent / "templates"
    ours = _read(in_wheel if in_wheel.is_dir() else in_checkout)
    return ours | {f"paddock/{name}": text for name, text in ours.items()} | (_read(own) if own else {})


def render(templates: dict[str, str], name: str, values: dict[str, Any]) -> dict[str, Any]:
    """Render a template into a manifest.

    Every `{{ value }}` is written as JSON, so that no value can break out of its place in the YAML.
    """
    environment = SandboxedEnvironment(
        loader=DictLoader(templates),
        undefined=StrictUndefined,
        finalize=_as_json,
    )
    try:
        manifest = yaml.safe_load(environment.get_template(name).render(values))
        if not isinstance(manifest, dict) or not {"metadata", "spec"} <= manifest.keys():
            raise TemplateError("it is not a manifest with `metadata` and `spec`")
    except (TemplateError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise Failure(
            "platform", f"The template {name} cannot be used: {cause}", "Mend it in PADDOCK_TEMPLATES."
        ) from error
    return manifest


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)  # `str` of an undefined value raises its error.


def _read(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text(encoding="utf-8-sig") for file in folder.glob("*.j2")}
