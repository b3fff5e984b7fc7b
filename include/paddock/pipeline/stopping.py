"""Stop the stages that other tasks have left running, in either mode."""

from collections.abc import Iterable

from paddock.errors import Diagnosis
from paddock.pipeline.work import Work
from paddock.registry import timeline
from paddock.registry.status import StageState
from paddock.registry.tables import SubmissionRow
from paddock.stages import runner


def stop_stages(work: Work, names: Iterable[str]) -> None:
    """A pod or a process outlives a task that was marked failed, or whose worker died."""
    if work.settings.on_cluster:
        from paddock.pipeline.pods import StepPods  # The local mode needs no Kubernetes client.

        return StepPods(work).remove_those_of(*names)
    for name in names:
        runner.stop(work.documents_of(name))
    return None


def close_stages(row: SubmissionRow, names: Iterable[str], why: Diagnosis) -> None:
    """Fail those that are still open. One that was to be tried again keeps its own reason."""
    for stage in filter(None, (timeline.find_open(row, name) for name in names)):
        diagnosis = Diagnosis.model_validate(stage.failure) if stage.failure else why
        timeline.finish(stage, StageState.FAILED, stage.metrics, diagnosis)


def overtaken(row: SubmissionRow) -> Diagnosis:
    return Diagnosis(
        fault="platform", message=f"It was stopped, since {row.id} is {row.status}.", advice="Nothing."
    )
