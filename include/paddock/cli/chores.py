"""`retire` and `reconcile`: run a scheduled DAG now."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from paddock.cli.output import AsJson, emit, stderr
from paddock.cli.reach import reach

if TYPE_CHECKING:
    from paddock.actions.interface import Actions
    from paddock.client import Client
    from paddock.contracts.api import RunReport

_DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and do nothing.")]


def retire(dry_run: _DryRun = False, as_json: AsJson = False) -> None:
    """Run `deactivate_models` now, and print its decisions."""
    decided = _results(paddock := reach(), paddock.retire(dry_run=dry_run))["decide"]
    lines = [f"{name}: {why}" for name, why in (decided["retired"] | decided["tearing_down"]).items()]
    lines += [f"{name}: {why}" for name, why in decided["kept"].items()]
    emit(as_json, decided, _listed(lines, decided["dry_run"], "Every model stays."))


def reconcile(
    dry_run: _DryRun = False,
    remove_unknown: Annotated[
        bool,
        typer.Option("--remove-unknown", help="Also remove the services that the registry does not know."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run `reconcile` now, and print what it found."""
    run = (paddock := reach()).reconcile(dry_run=dry_run, remove_unknown=remove_unknown)
    reports = _results(paddock, run).values()
    found = [line for report in reports if report for line in report["found"]]
    otherwise = "Nothing is amiss." if any(reports) else "The registry is empty, so nothing was looked at."
    emit(as_json, {"dry_run": dry_run, "found": found}, _listed(found, dry_run, otherwise))


def _results(paddock: "Client | Actions", run: "RunReport") -> dict[str, Any]:
    from paddock.client.waiting import await_run

    with stderr.status(f"Waiting for {run.dag}"):
        return await_run(paddock, run).results


def _listed(lines: list[str], dry_run: bool, otherwise: str) -> str:
    return (
        "\n".join([*lines, *["This was a dry run: nothing has changed."][:dry_run]]) if lines else otherwise
    )
