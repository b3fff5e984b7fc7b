"""`retire` and `reconcile`: run a scheduled DAG now."""

from typing import Annotated, Any

import typer

from paddock.cli.output import AsJson, emit
from paddock.cli.remote import remote
from paddock.errors import Failure, Refusal

_DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what it would do, and do nothing.")]


def retire(dry_run: _DryRun = False, as_json: AsJson = False) -> None:
    """Run `deactivate_models` now, and print its decisions."""
    (decided,) = _run("deactivate_models", {"dry_run": dry_run}, "decide")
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
    reports = _run("reconcile", {"dry_run": dry_run, "remove_unknown": remove_unknown}, "compare", "remove")
    found = [line for report in reports if report for line in report["found"]]
    otherwise = "Nothing is amiss." if any(reports) else "The registry is empty, so nothing was looked at."
    emit(as_json, {"dry_run": dry_run, "found": found}, _listed(found, dry_run, otherwise))


def _run(dag: str, conf: dict[str, bool], *tasks: str) -> list[Any]:
    from paddock.cli.airflow import connect
    from paddock.cli.runs import has_succeeded
    from paddock.settings import Settings

    if (client := remote()) and client.whoami().role != "admin":  # Its tasks would refuse, and less plainly.
        raise Refusal(f"Only the users in PADDOCK_ADMINS can run {dag}.")
    settings = Settings.load()
    airflow = connect(settings)
    run_id = airflow.start(dag, conf)
    if not has_succeeded(settings, airflow, dag, run_id):
        raise Failure("platform", f"The run {run_id} of {dag} failed.", "Read its tasks' logs in Airflow.")
    return [airflow.returned(airflow.dag_id(dag), run_id, task) for task in tasks]


def _listed(lines: list[str], dry_run: bool, otherwise: str) -> str:
    return (
        "\n".join([*lines, *["This was a dry run: nothing has changed."][:dry_run]]) if lines else otherwise
    )
