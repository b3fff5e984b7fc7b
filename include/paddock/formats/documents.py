"""Read a mapping from a file as people save one: JSON, YAML, a Python literal or a pasted record page."""

import ast
import difflib
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from paddock.errors import Refusal
from paddock.formats.rows import unique
from paddock.formats.text import file_at, read_whole

MAX_CAUSES = 50
MAX_DEPTH = 64
MAX_ALIASES = 4  # In YAML, where aliases of aliases grow exponentially.
MAX_VALUES = 100_000  # In YAML, which is slow to read. The longest conversation has half as many.

_FENCED = re.compile(r"```\w*[ \t]*(\n.*\n)```", re.DOTALL)  # As it is copied from a chat or a README.
_OPENING_COMMENTS = re.compile(r"\A(?:\s*+(?://|#).*+\n)++")
_PAGE_LINE = re.compile(r"[ \t]*([a-z][a-z0-9_]*):[ \t]*(.*)")
_PAGE_MARK = re.compile(r"^[ \t]*(generation_params|formatter):[ \t]*\{'.*\}\s*$", re.MULTILINE)
_PAGE_END = re.compile(r"^[ \t]*Resubmit model", re.MULTILINE)


def read_document(path: Path, max_bytes: int) -> dict[str, Any]:
    """Read a file, or standard input for `-`."""
    try:
        return parse_document(read_whole(file_at(path), max_bytes))
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None


def parse_document(text: str) -> dict[str, Any]:
    if fenced := _FENCED.fullmatch(text.strip()):
        text = fenced[1]
    # Comments may open a JSON file. Their lines stay, so that an error's line number is true.
    bare = _OPENING_COMMENTS.sub(lambda found: "\n" * found[0].count("\n"), text)
    try:
        if bare.lstrip().startswith(("{", "[")):
            document = _braces(bare.rstrip().lstrip(" \t"))
        else:
            document = _record_page(text) or _yaml(text)
    except RecursionError:
        raise Refusal("it is nested too deeply.") from None
    if not isinstance(document, dict):
        found = "nothing" if document is None else "a list" if isinstance(document, list) else "plain text"
        raise Refusal(f"expected one object of keys and values, but found {found}.")
    require_shallow(document)
    return document


def require_shallow(document: Any) -> None:
    """Refuse a document that is nested too deeply. Even one that parsed may be too deep for later code."""
    level = [document]
    for _ in range(MAX_DEPTH):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [item for group in groups for item in group if isinstance(item, dict | list)]):
            return
    raise Refusal(f"it is nested too deeply: the limit is {MAX_DEPTH} levels.")


def explain(error: ValidationError, keys: Mapping[tuple[str, ...], Sequence[str]]) -> list[str]:
    """Describe each validation error in one line.

    `keys` lists the valid keys at each place. Values are left out, since one may be a secret.
    """
    causes = []
    for item in error.errors()[:MAX_CAUSES]:
        *parents, key = map(str, item["loc"] or ("the document",))
        if item["type"] == "extra_forbidden":
            problem = _unknown(key, keys.get(tuple(parents), ()))
        elif item["type"] == "missing":
            problem = "is required"
        elif item["type"] == "model_type":
            problem = "must be an object of keys and values"
        else:
            problem = re.sub(
                r"^Value error, |^(Input|String|List) (?=should)| after validation", "", item["msg"]
            )
        causes.append(f"{'.'.join([*parents, key[:80]])}: {problem}")
    return causes


def require_known(keys: Iterable[str], known: Sequence[str]) -> None:
    """Refuse the keys that would otherwise be ignored."""
    if unknown := [key for key in keys if key not in known][:MAX_CAUSES]:
        raise Refusal(*(f"{key[:80]}: {_unknown(key, known)}" for key in unknown))


def _unknown(key: str, known: Sequence[str]) -> str:
    nearest = difflib.get_close_matches(key[:80].lower(), known, n=1, cutoff=0.55)
    return f"unknown key; did you mean {nearest[0]}?" if nearest else "unknown key"


def _unique(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    return unique([(str(key), value) for key, value in pairs])


def _braces(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        with suppress(ValueError):
            return read_literal(text)
        raise Refusal(f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except ValueError:
        raise Refusal("a number in it is too long.") from None


def read_literal(text: str) -> Any:
    """Parse a Python literal into JSON's types. JSON's true, false and null are read too."""

    def convert(node: ast.expr | None) -> Any:
        match node:
            case ast.Dict(keys, values):
                return _unique(zip(map(convert, keys), map(convert, values), strict=True))
            case ast.List(items) | ast.Tuple(items):
                return [convert(item) for item in items]
            case ast.Name("true" | "false" | "null" as name):
                return json.loads(name)
            case ast.Constant(str() | int() | float() | None as value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
        raise ValueError("not a literal")

    try:
        with warnings.catch_warnings(action="ignore"):
            return convert(ast.parse(text, mode="eval").body)
    except (SyntaxError, MemoryError) as error:
        raise ValueError("not a literal") from error


def _record_page(text: str) -> dict[str, Any] | None:
    """Read `key: value` lines with Python literals. YAML would take them too, but misread '\\n'."""
    if not _PAGE_MARK.search(text):
        return None
    lines = [line.rstrip() for line in _PAGE_END.split(text)[0].replace("\xa0", " ").split("\n")]
    fields = _unique((found[1], found[2]) for line in lines if (found := _PAGE_LINE.fullmatch(line)))
    # A whole page may bring stray lines with it. Anything less is YAML at the first sign of being so.
    if "submission_id" not in fields and any(map(_is_yaml, lines)):
        return None
    for key, value in fields.items():
        if value.startswith(("{", "[", "'", '"')) or value == "None":
            try:
                fields[key] = read_literal(value)
            except ValueError:
                raise Refusal(f"the value of {key} is cut short or is not a Python literal.") from None
    return fields


def _is_yaml(line: str) -> bool:
    found = _PAGE_LINE.fullmatch(line)
    if not found or line[0].isspace():
        return bool(line.strip())
    value = found[2]
    return value in ("null", "~") or (" #" in value and not value.endswith(("}", "]")))


class _Loader(yaml.SafeLoader):
    """This loader leaves scalars as text for pydantic to convert, so `no` and `1.10` stay as written."""

    aliases = values = 0

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _unique((key.value, None) for key, _ in node.value)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            self.aliases += 1
            if self.aliases > MAX_ALIASES:
                raise Refusal(f"it has more than {MAX_ALIASES} YAML aliases.")
        self.values += 1
        if self.values > MAX_VALUES:
            raise Refusal(f"it has more than {MAX_VALUES:,} YAML keys and values.")
        return super().compose_node(parent, index)


for _tag in ("bool", "int", "float", "timestamp", "binary", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda loader, node: node.value)


def _yaml(text: str) -> Any:
    try:
        document = yaml.load(text, _Loader)
        json.dumps(document, default=str)  # An alias can make a mapping hold itself.
    except yaml.MarkedYAMLError as error:  # Its own text quotes the line, which may hold a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        hint = " It has no-break spaces: retype any that are not in a text." if "\xa0" in text else ""
        raise Refusal(f"not valid YAML at line {line}: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError, TypeError):
        raise Refusal("it is neither JSON nor YAML.") from None
    return document
