"""`battles start` and `battles rejudge`: hold a round of judged battles now, and follow it."""

from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.groups import change_of
from paddock.cli.naming_judges import Criterion, Formatter, Judge, Model
from paddock.cli.output import AsJson, emit, say, stderr, warn
from paddock.cli.reach import reach
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.actions.interface import Actions
    from paddock.client import Client
    from paddock.contracts.api import RunReport


def start(
    group: Annotated[str | None, typer.Option(help="Only this ranking group.")] = None,
    count: Annotated[
        int | None, typer.Option(help="How many in each group, if not a scheduled run's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Hold judged battles now, and show their progress."""
    run = (paddock := reach()).start_battles(group, count=count)
    _follow(
        paddock, run, as_json, "No battle was held, since a model is being profiled or has left. Try again."
    )


def rejudge(
    group: Annotated[str, typer.Option(help="The ranking group.")] = "single",
    judge: Judge = None,
    model: Model = None,
    formatter: Formatter = None,
    criterion: Criterion = None,
    as_json: AsJson = False,
) -> None:
    """Judge a group's stored replies again, with no model loaded. --judge first becomes its judge."""
    from paddock.contracts.groups import MAX_BATTLES_PER_ROUND

    paddock = reach(with_connections=bool(judge))
    change = change_of(judge=judge, model=model, formatter=formatter, criterion=criterion)
    if change.model_fields_set:
        if paddock.group(group).standing.judge is None:
            raise Refusal(f"The group {group} has no judged ratings, so its judge is left as it is.")
        paddock.set_group(group, change)
    run = paddock.rejudge(group)
    count = _follow(paddock, run, as_json, "This judge has seen every stored reply already.")
    if count >= MAX_BATTLES_PER_ROUND:
        say(f"A round holds at most {MAX_BATTLES_PER_ROUND:,} battles. Run this again for any older ones.")


def _follow(paddock: "Client | Actions", run: "RunReport", as_json: bool, if_none: str) -> int:
    """Show a round's progress and its result, and return how many battles it held."""
    from paddock.client.waiting import await_run

    said = set()
    with stderr.status("Waiting for the round to start") as status:

        def show(report: "RunReport") -> None:
            if progress := report.progress:
                count = f": {progress.done or 0:,} of {progress.total:,}" if progress.total else ""
                status.update(line := progress.note.capitalize() + count)
                if not stderr.is_terminal and line not in said:  # A log has no spinner to show it.
                    said.add(line)
                    say(line)

        held = await_run(paddock, run, show).results["battle"] or {"battles": 0, "void": 0, "warnings": []}
    warn(held["warnings"])
    summary = "{battles:,} battles have a verdict, and {void:,} are void. See `paddock leaderboard`.".format(
        **held
    )
    emit(as_json, held, summary if held["battles"] else if_none)
    return int(held["battles"] + held["void"])
