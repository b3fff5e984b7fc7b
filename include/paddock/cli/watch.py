"""Follow a submission: live bars on a terminal, and a line for each change elsewhere."""

import time
from collections.abc import Iterator
from contextlib import suppress

from rich.live import Live

from paddock.airflow_client import SUBMIT_DAG
from paddock.cli.airflow import connect, require_running
from paddock.cli.output import say, stderr
from paddock.cli.views import stages_view
from paddock.errors import Failure, Refusal
from paddock.pipeline.settling import ORDER, Settle
from paddock.registry.database import open_registry
from paddock.registry.record import Record, read_record
from paddock.registry.status import Status
from paddock.settings import Settings

POLL_SECONDS = 0.5
RUN_CHECK_SECONDS = 15


def watch(settings: Settings, submission_id: str) -> Record:
    return display(_until_over(settings, submission_id))


def display(records: Iterator[Record]) -> Record:
    """Returns the last."""
    if stderr.is_terminal:
        with Live(console=stderr, auto_refresh=False) as live:
            for record in records:
                live.update(stages_view(record), refresh=True)
        stderr.print()
        return record

    shown: dict[str, str] = {}
    for record in records:
        for stage in filter(None, map(record.stage, ORDER)):
            note = stage.progress.note if stage.progress else stage.state.value
            line = f"{stage.state} in {stage.seconds:.1f} s" if stage.seconds is not None else note
            if line != shown.get(stage.name):
                say(f"{stage.name:<13} {line}")
                shown[stage.name] = line
    return record


def _until_over(settings: Settings, submission_id: str) -> Iterator[Record]:
    registry, next_check, run_ended = open_registry(settings), time.monotonic() + RUN_CHECK_SECONDS, False
    while True:
        yield (record := read_record(registry, submission_id))
        if record.status != Status.PENDING and (run_ended or not _is_cleaning_up(record)):
            return
        if run_ended:
            raise Failure("platform", f"The run of {submission_id} ended unsettled.", "Resubmit it.")
        require_running(settings)
        if time.monotonic() > next_check:
            next_check = time.monotonic() + RUN_CHECK_SECONDS
            with suppress(Failure, Refusal):  # An API server that is away is no reason to stop watching.
                airflow = connect(settings)
                state = airflow.run_state(airflow.dag_id(SUBMIT_DAG), record.run_id)
                run_ended = state in ("success", "failed")
        time.sleep(POLL_SECONDS)


def _is_cleaning_up(record: Record) -> bool:
    settle = record.stage(Settle.name)
    return record.status == Status.FAILED and settle is not None and not settle.state.is_over
