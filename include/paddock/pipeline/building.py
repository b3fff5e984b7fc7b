"""From a submission to a sealed artifact: `inspect`, `quantize` and `upload`."""

from contextlib import suppress

import psutil

from paddock.errors import Failure
from paddock.pipeline.step import Conclusion, Skip, Step
from paddock.registry import artifacts, capacity, timeline
from paddock.registry.database import Registry
from paddock.registry.status import ArtifactState, Purpose, StageState
from paddock.registry.tables import ArtifactRow, Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import Inspection, InspectRequest, Quantized, QuantizeRequest, UploadRequest
from paddock.store import Store
from paddock.store.artifacts import address, is_whole
from paddock.submission.model import Submission


def inspect_request(settings: Settings, submission: Submission) -> InspectRequest:
    return InspectRequest(
        submission=submission,
        default_reward_repo=settings.default_reward_repo,
        memory_bytes=psutil.virtual_memory().total if settings.mode == "local" else None,
        gpus=settings.gpu_offer if settings.serves_on_gpus else None,
    )


class Inspect(Step):
    name = "inspect"
    reads_the_hub = True

    def request(self) -> InspectRequest:
        return inspect_request(self.settings, self.submission)

    def conclude(self, result: Json | None) -> Conclusion:
        inspection = Inspection.model_validate(result)
        with self.while_wanted() as (_, row):
            row.inspection = result
        self.log(*(f"Warning: {text}" for text in inspection.warnings))
        shown = inspection.model_dump(
            include={"architecture", "num_parameters", "weight_bytes", "context_length"}
        )
        sized = {"sizing": inspection.sizing.model_dump()} if inspection.sizing else {}
        return Conclusion({"commit": inspection.source.version, **shown, **sized})


def files_of(store: Store, artifact: ArtifactRow) -> Store:
    return store.at("artifacts", artifact.prefix)


def delete_discarded(registry: Registry, store: Store) -> None:
    """Files first and the row last, so that a deletion that is cut short is done again."""
    with registry.reading() as session:
        discarded = artifacts.discarded(session)
    for artifact in discarded:
        files_of(store, artifact).clear()
        with registry.transaction() as session:
            artifacts.forget(session, artifact)


def _own_build(row: SubmissionRow) -> ArtifactRow:
    if row.artifact and row.artifact.state == ArtifactState.BUILDING and row.artifact.owner == row.id:
        return row.artifact
    raise Failure(
        "platform", "Its unfinished artifact is gone.", "Clear quantize and what follows it, or resubmit."
    )


class Quantize(Step):
    name = "quantize"
    reads_the_hub = True
    is_long = True

    @property
    def gpus(self) -> int:
        has_gpus = self.settings.on_cluster and self.settings.quantize_gpus
        return 1 if has_gpus and self.submission.quantization != "none" else 0

    def acquire(self) -> str | None:
        wanted, gpus = address(self.inspection.source, self.submission.quantization), self.gpus
        self._discard_if_damaged(wanted)
        with self.while_wanted() as (session, row):
            if builder := artifacts.claim(session, row, wanted):
                return f"{builder}, which is building the same artifact"
            if artifacts.sealed(row) or not gpus:
                return None
            place = capacity.request(session, row.id, self.settings.quantize_gpus, Purpose.QUANTIZE, gpus)
        if not place:
            return None
        return f"one of the {self.settings.quantize_gpus} GPU(s) for quantizing, number {place} in the queue"

    def _discard_if_damaged(self, wanted: str) -> None:
        """The store is asked outside any transaction, so that a slow one holds up no other writer."""
        with self.registry.reading() as session:
            found = artifacts.find(session, wanted)
        if found and found.state == ArtifactState.SEALED and not is_whole(files_of(self.store, found)):
            with self.registry.transaction() as session:
                if damaged := session.get(ArtifactRow, found.prefix):
                    artifacts.discard(session, damaged)

    def request(self) -> QuantizeRequest | None:
        with suppress(
            Failure, OSError
        ):  # Another's remains must not fail this one. `reconcile` reports them.
            delete_discarded(self.registry, self.store)
        with self.while_wanted() as (_, row):
            sealed = artifacts.sealed(row)
            if sealed:  # Airflow skips `upload` along with this task, without running it.
                timeline.finish(timeline.begin(row, Upload.name), StageState.SKIPPED)
        if sealed:
            raise Skip(f"Reusing the artifact that {sealed.owner} built")
        scheme = self.submission.quantization
        if scheme == "none":
            return None
        return QuantizeRequest(
            source=self.inspection.source,
            scheme=scheme,
            artifact_uri=files_of(self.store, _own_build(row)).uri,
            device="cuda" if self.gpus else "cpu",
            keep_downloads=not self.settings.on_cluster,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        made = Quantized.model_validate(result).model_dump() if result else {"files": {}}
        with self.while_wanted() as (session, row):
            capacity.release(session, row.id, Purpose.QUANTIZE)
            _own_build(row).quantized = made.pop("files")
        return Conclusion({"scheme": self.submission.quantization, **made})


class Upload(Step):
    name = "upload"
    reads_the_hub = True
    is_long = True

    def request(self) -> UploadRequest | None:
        row = self.row
        if artifacts.sealed(row):
            return None  # An earlier try got this far.
        build = _own_build(row)
        return UploadRequest(
            source=self.inspection.source,
            scheme=self.submission.quantization,
            artifact_uri=files_of(self.store, build).uri,
            quantized=build.quantized,
            keep_downloads=not self.settings.on_cluster,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        if result:
            with self.while_wanted() as (_, row):
                _own_build(row).state = ArtifactState.SEALED
        return Conclusion(result or {})
