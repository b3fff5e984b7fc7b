"""The options that name a judge. Every command spells them alike."""

from pathlib import Path
from typing import Annotated

import typer

from paddock.errors import Refusal

Judge = Annotated[
    str | None, typer.Option(metavar="J", help="A reward model, a fitted judge, built-in, or a URL.")
]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="An endpoint's name for its model.")]
Formatter = Annotated[str | None, typer.Option(metavar="NAME", help="How a reward model is shown the chat.")]
Criterion = Annotated[str | None, typer.Option(metavar="TEXT", help="What an endpoint should prefer.")]


def model_and_url(judge: str, model: str | None) -> tuple[str, str | None]:
    """Read --judge and --model. Only an endpoint has a URL, and its model may have no name."""
    from paddock.submission import location

    if judge.lower().startswith(("http://", "https://")) and not location.is_url(judge):
        return model or "", judge
    if model:
        raise Refusal("--model: is for an endpoint. Name a reward model with --judge.")
    return located(judge), None


def located(name: str) -> str:
    """Return a folder's whole path, so that one typed without ./ is not taken for a repo."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name
