"""Where a command's words go. With --json, standard output holds one document and nothing else."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from pydantic_core import to_jsonable_python
from rich.console import Console, RenderableType

from paddock.errors import Refusal, diagnose, is_expected

EXIT_FAILED, EXIT_REFUSED = 1, 2

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document on standard output.")]
SubmissionId = Annotated[str, typer.Argument(metavar="ID", help="A submission's id.")]
FileOrRepo = Annotated[
    str,
    typer.Argument(
        metavar="FILE|REPO", help="A submission as JSON, YAML or a record page; or a repo or folder."
    ),
]
Wait = Annotated[bool, typer.Option("--wait", help="Follow it until it is no longer pending.")]

# Submitters' and models' text is never read as markup, and cannot steer the terminal.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {ord("\n"), ord("\t")}, "\ufffd")


def plain(text: str) -> str:
    return text.translate(_CONTROLS)


def emit(as_json: bool, document: Any, for_people: RenderableType) -> None:
    if as_json:
        print(json.dumps(to_jsonable_python(document), indent=2), flush=True)
    elif isinstance(for_people, str):
        stdout.print(plain(for_people), soft_wrap=True)
    else:
        stdout.print(for_people, crop=False)


def say(text: str, style: str | None = None) -> None:
    stderr.print(plain(text), style=style, soft_wrap=True)


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", "yellow")


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """End in a message and an exit code, where a traceback would tell the user nothing."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
        except BrokenPipeError:
            raise
        except Exception as error:
            if not is_expected(error) and not isinstance(error, OSError):
                raise
            diagnosis = diagnose(error)
            refused = diagnosis.fault == "submitter"
            causes = (
                list(error.causes)
                if isinstance(error, Refusal)
                else [f"{diagnosis.message} {diagnosis.advice}"]
            )
            listed = f" {causes[0]}" if len(causes) == 1 else "".join(f"\n  {cause}" for cause in causes)
            say(f"{'Refused' if refused else 'Failed'}:{listed}", "red")
            if options.get("as_json"):
                emit(True, {"error": "refused" if refused else "failed", "causes": causes}, "")
            raise typer.Exit(EXIT_REFUSED if refused else EXIT_FAILED) from None

    return run
