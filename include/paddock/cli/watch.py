"""Follow a submission: live bars on a terminal, and a line for each change elsewhere."""

from rich.live import Live

from paddock import client
from paddock.cli.output import say, stderr
from paddock.cli.views import stages_view, typed
from paddock.client.waiting import Paddock, follow
from paddock.contracts.dags import SUBMIT_STEPS
from paddock.contracts.record import Record


def watch(paddock: Paddock[Record | client.Record], submission_id: str) -> Record:
    """Show a submission's stages until it is no longer pending, and return its record."""
    records = map(typed, follow(paddock, submission_id))
    if stderr.is_terminal:
        with Live(console=stderr, auto_refresh=False) as live:
            for record in records:
                live.update(stages_view(record), refresh=True)
        stderr.print()
        return record

    shown: dict[str, str] = {}
    for record in records:
        for stage in filter(None, map(record.stage, SUBMIT_STEPS)):
            note = stage.progress.note if stage.progress else stage.state.value
            line = f"{stage.state} in {stage.seconds:.1f} s" if stage.seconds is not None else note
            if line != shown.get(stage.name):
                say(f"{stage.name:<13} {line}")
                shown[stage.name] = line
    return record
