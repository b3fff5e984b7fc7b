"""Find a model's chat template wherever transformers would, and put it where every reader finds it.

An artifact is one flat folder that is read by a tokenizer alone. So a template that lies in a subfolder, in
a processor's files, or behind that of an adapter's base, is written to chat_template.jinja.
"""

import json
from typing import Any

from quantizer import families
from quantizer.adapters import Adapted
from quantizer.checkpoint import CONFIG, read_json
from quantizer.errors import UnusableModel
from quantizer.listing import TEMPLATE_FOLDER
from quantizer.sources import Source

TEMPLATE = "chat_template.jinja"
MAX_TEMPLATE_BYTES = 2**20

_DEFAULT = "default"
_TOKENIZER_CONFIG = "tokenizer_config.json"
_OF_PROCESSOR = ("processor_config.json", "chat_template.json")  # By preference.

Named = dict[str, str]  # Templates by name. Only the default one's text is ever needed.


def template_files(source: Source) -> dict[str, bytes]:
    """Return the files that an artifact needs beside the source's, or in their place. Most need none."""
    is_multimodal = CONFIG in source.files and families.is_multimodal(read_json(source, CONFIG))
    owners = (source.adapter, source.base) if isinstance(source, Adapted) else (source,)
    wanted = next(filter(None, (_template_of(owner, is_multimodal) for owner in owners)), None)
    if wanted is None:
        return {}
    files = {}
    if wanted != (_in_file(source, TEMPLATE) or _in_json(source, _TOKENIZER_CONFIG).get(_DEFAULT)):
        files[TEMPLATE] = wanted.encode(errors="replace")
    for file in _OF_PROCESSOR if is_multimodal else ():  # A processor would prefer its base's in these.
        if _in_json(source, file).get(_DEFAULT, wanted) != wanted:
            files[file] = json.dumps(read_json(source, file) | {"chat_template": wanted}, indent=2).encode()
    return files


def _template_of(source: Source, is_multimodal: bool) -> str | None:
    """Return a repo's own template. Only a multimodal model's processor comes before its tokenizer."""
    of_tokenizer = [
        _in_folder(source),
        _named(_in_file(source, TEMPLATE)),
        _in_json(source, _TOKENIZER_CONFIG),
    ]
    of_processor = [_in_json(source, file) for file in _OF_PROCESSOR]
    places = of_processor + of_tokenizer if is_multimodal else of_tokenizer + of_processor
    if default := next(filter(None, (named.get(_DEFAULT) for named in places)), None):
        return default
    if names := sorted({name for named in places for name in named} - {_DEFAULT}):
        # The model is still of use with another formatter, so this fails only when it is rendered.
        problem = f"none of the model's templates ({', '.join(names)}) is named {_DEFAULT}"
        return f"{{{{ raise_exception({json.dumps(problem)}) }}}}"
    return None


def _in_folder(source: Source) -> Named:
    files = [file for file in source.files if file.startswith(TEMPLATE_FOLDER)]
    others = {file.removeprefix(TEMPLATE_FOLDER).removesuffix(".jinja"): "" for file in files}
    return others | _named(_in_file(source, f"{TEMPLATE_FOLDER}{_DEFAULT}.jinja"))


def _in_file(source: Source, file: str) -> str | None:
    if file not in source.files:
        return None
    if len(data := source.read(file, 0, MAX_TEMPLATE_BYTES + 1)) > MAX_TEMPLATE_BYTES:
        raise UnusableModel(f"{file} is over the limit of {MAX_TEMPLATE_BYTES:,} bytes.", "Shorten it.")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise UnusableModel(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from error


def _in_json(source: Source, file: str) -> Named:
    try:
        return _named(read_json(source, file).get("chat_template")) if file in source.files else {}
    except (KeyError, TypeError) as error:
        raise UnusableModel(
            f"chat_template in {file} is neither a text nor a list of named templates.", "Correct it."
        ) from error


def _named(value: Any) -> Named:
    if not value:
        return {}
    if isinstance(value, str):
        return {_DEFAULT: value}
    named = value if isinstance(value, dict) else {each["name"]: each["template"] for each in value}
    if not all(isinstance(text, str) for text in (*named, *named.values())):
        raise TypeError("a name or a template is not a text")
    return named
