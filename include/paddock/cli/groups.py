"""`group show` and `group set`: the question that a ranking group's battles ask."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic import ValidationError

from paddock.cli.output import AsJson, emit, stderr
from paddock.cli.reach import reach
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.contracts.groups import Group, GroupSettings, Standing

_Name = Annotated[str, typer.Argument(metavar="GROUP")]
Judge = Annotated[
    str | None,
    typer.Option(help="A reward model, a fitted judge, built-in, or an endpoint's name for its model."),
]
JudgeUrl = Annotated[str | None, typer.Option(help="The judge's OpenAI-compatible base URL.")]
Criterion = Annotated[str | None, typer.Option(help="What an endpoint judge is to prefer, as a sentence.")]


def show(name: _Name = "single", as_json: AsJson = False) -> None:
    """Show a group's chats, judge, keep and quota, and the record of the judge that rates it."""
    group = reach().group(name)
    emit(as_json, group, _view(group))


def set_(
    name: _Name,
    chats: Annotated[Path | None, typer.Option(metavar="FILE", help="A chat set, which is uploaded.")] = None,
    judge: Judge = None,
    judge_url: JudgeUrl = None,
    judge_formatter: Annotated[str | None, typer.Option(help="How a reward model is shown the chat.")] = None,
    criterion: Criterion = None,
    keep: Annotated[int | None, typer.Option(help="How many models stay.")] = None,
    quota: Annotated[int | None, typer.Option(help="The battles after which a model needs a place.")] = None,
    reset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING", help="Follow the installation again: chats, judge, criterion, keep or quota."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Give a group settings of its own. A bad chat file or a judge that does not answer is refused."""
    from paddock.formats.text import file_at

    change = change_of(
        judge=judge,
        judge_url=judge_url,
        judge_formatter=judge_formatter,
        criterion=criterion,
        keep=keep,
        quota=quota,
        reset=reset,
    )
    if not (chats or change.model_fields_set):
        raise Refusal("Name a setting to change, such as --chats FILE or --keep 2.")
    paddock = reach(with_connections=bool(chats or judge))
    with stderr.status("Trying the settings"):
        if chats:
            try:
                change.chats = paddock.upload_chats(file_at(chats)).chats
            except Refusal as refusal:
                raise Refusal(f"{chats}: {refusal}") from None
        group = paddock.set_group(name, change)
    emit(as_json, group, _view(group))


def change_of(
    *,
    judge: str | None,
    judge_url: str | None,
    judge_formatter: str | None = None,
    reset: list[str] | None = None,
    **others: object,
) -> "GroupSettings":
    """Turn a command's options into a change of a group's settings."""
    from paddock.contracts.groups import GroupSettings
    from paddock.formats.documents import explain

    change: dict[str, Any] = dict.fromkeys(reset or ())
    change |= {name: value for name, value in others.items() if value is not None}
    if judge:
        is_here = not judge_url and Path(judge).expanduser().exists()  # Airflow has another working folder.
        model = str(Path(judge).expanduser().resolve()) if is_here else judge
        change["judge"] = {"model": model, "url": judge_url, "formatter": judge_formatter}
    elif judge_url or judge_formatter:
        raise Refusal("--judge: name the judge that --judge-url or --judge-formatter is for.")
    try:
        return GroupSettings.model_validate(change)
    except ValidationError as error:
        raise Refusal(*explain(error, {(): list(GroupSettings.model_fields)})) from None


def standing_lines(standing: "Standing") -> list[str]:
    """Say which judge rates a group, what its record is, and what follows from that."""
    if standing.judge is None:
        return ["No judged battle has been rated yet."]
    record = standing.record.summary if standing.record else "It has not been measured."
    lines = [f"Judged by {standing.judge or 'a judge that the import did not name'}. {record}"]
    return [*lines, f"Warning: {standing.warning}"] if standing.warning else lines


def _view(group: "Group") -> str:
    judge = group.judge
    values = {
        "chats": group.chats or "the built-in set",
        "judge": f"{judge.model} at {judge.url}" if judge.url else judge.model,
        "criterion": group.criterion,
        "keep": group.keep,
        "quota": f"{group.quota:,} battles",
    }
    lines = [
        f"{name:<10} {value}{'' if getattr(group.own, name) else '  (from the installation)'}"
        for name, value in values.items()
        if value
    ]
    return "\n".join([group.name, *lines, "", *standing_lines(group.standing)])
