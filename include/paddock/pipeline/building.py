"""From a submission to a sealed artifact: `inspect`, `quantize`, `verify` and `upload`."""

from contextlib import suppress
from functools import cached_property

from paddock import memory
from paddock.errors import Failure, Refusal
from paddock.pipeline.room import room_for
from paddock.pipeline.step import Conclusion, Skip, Step
from paddock.registry import artifacts, capacity, timeline
from paddock.registry.database import Registry
from paddock.registry.record import fidelity_of
from paddock.registry.status import ArtifactState, Purpose, StageState
from paddock.registry.tables import ArtifactRow, Json, SubmissionRow
from paddock.settings import Settings
from paddock.stages.contracts import (
    Inspection,
    InspectRequest,
    Quantized,
    QuantizeRequest,
    UploadRequest,
    Verified,
    VerifyRequest,
)
from paddock.store import Store
from paddock.store.artifacts import MANIFEST, Manifest, address, is_whole
from paddock.submission import location
from paddock.submission.model import Submission
from quantizer.fidelity import KL_LIMITS
from quantizer.schemes import SchemeName


def inspect_request(settings: Settings, submission: Submission) -> InspectRequest:
    return InspectRequest(
        model_roots=settings.model_roots,
        use_published_fp8=settings.use_published_fp8,
        submission=submission,
        default_reward_repo=settings.default_reward_repo,
        memory_bytes=memory.total() if settings.mode == "local" else None,
        gpus=settings.gpu_offer if settings.serves_on_gpus else None,
    )


class Inspect(Step):
    name = "inspect"
    reads_the_hub = True

    @property
    def timeout(self) -> float:
        return self.settings.inspect_timeout

    def request(self) -> InspectRequest:
        submission = self.submission
        # Again, since a link may have been put in its folder while the run was queued.
        for name in filter(None, (submission.model_repo, submission.reward_repo)):
            try:
                location.check_roots(location.normalize(name), self.settings.model_roots)
            except ValueError as error:
                raise Refusal(str(error)) from None
        return inspect_request(self.settings, submission)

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


def _own_build(row: SubmissionRow, *, quantized: bool = False) -> ArtifactRow:
    build = row.artifact
    is_own = build and build.state == ArtifactState.BUILDING and build.owner == row.id
    if build and is_own and not (quantized and build.quantized is None):
        return build
    raise Failure(
        "platform", "Its unfinished artifact is gone.", "Clear quantize and what follows it, or resubmit."
    )


class _Build(Step):
    """A step that works on the artifact."""

    reads_the_hub = True
    is_long = True

    @cached_property
    def scheme(self) -> SchemeName:
        return "none" if self.inspection.already_quantized else self.submission.quantization

    def _fidelity_of(self, sealed: ArtifactRow) -> Json | None:
        manifest = files_of(self.store, sealed).load(MANIFEST, Manifest)
        return manifest.fidelity.model_dump() if manifest and manifest.fidelity else None


class _Compute(_Build):
    """One that takes a GPU of those set aside for quantizing, for as long as its stage runs."""

    @property
    def gpus(self) -> int:
        has_gpus = self.settings.on_cluster and self.settings.quantize_gpus
        return 1 if has_gpus and self.scheme != "none" else 0

    @property
    def device(self) -> str:
        return "cuda" if self.gpus else "cpu"

    def acquire(self) -> str | None:
        if not (gpus := self.gpus):
            return None
        with self.while_wanted() as (session, row):
            if artifacts.sealed(row):
                return None
            place = capacity.request(session, row.id, self.settings.quantize_gpus, Purpose.QUANTIZE, gpus)
        if not place:
            return None
        return f"one of the {self.settings.quantize_gpus} GPU(s) for quantizing, number {place} in the queue"


class Quantize(_Compute):
    name = "quantize"

    def acquire(self) -> str | None:
        wanted = address(self.inspection.source, self.scheme)
        self._withdraw_if_damaged(wanted)
        _, gpus = room_for(self.settings, self.inspection, self.settings.max_replicas)
        with self.while_wanted() as (session, row):
            if builder := artifacts.claim(session, row, wanted):
                return f"{builder}, which is building the same artifact"
            if artifacts.sealed(row):  # Those who waited for one build wake up in any order.
                capacity.join(session, row.id, gpus)
        return super().acquire()

    def _withdraw_if_damaged(self, wanted: str) -> None:
        """It is not deleted from under its users: a folder on a lost mount only looks empty.

        The store is asked outside any transaction, so that a slow one holds up no other writer.
        """
        with self.registry.reading() as session:
            found = artifacts.find(session, wanted)
        if found and found.state == ArtifactState.SEALED and not is_whole(files_of(self.store, found)):
            with self.registry.transaction() as session:
                if damaged := session.get(ArtifactRow, found.prefix):
                    artifacts.withdraw(session, damaged)

    def request(self) -> QuantizeRequest | None:
        # Another's remains must not fail this one. `reconcile` reports them.
        with suppress(Failure, OSError):
            delete_discarded(self.registry, self.store)
        row = self.row
        if sealed := artifacts.sealed(row):
            self._skip_the_rest(self._fidelity_of(sealed))
            raise Skip(f"Reusing the artifact that {sealed.owner} built")
        if self.scheme == "none" and not self.inspection.needs_rewriting:
            return None
        return QuantizeRequest(
            source=self.inspection.source,
            scheme=self.scheme,
            artifact_uri=files_of(self.store, _own_build(row)).uri,
            device=self.device,
            keep_downloads=not self.settings.on_cluster,
        )

    def _skip_the_rest(self, fidelity: Json | None) -> None:
        """Airflow skips `verify` and `upload` along with this task, without running them."""
        with self.while_wanted() as (_, row):
            timeline.finish(timeline.begin(row, Verify.name), StageState.SKIPPED, fidelity)
            timeline.finish(timeline.begin(row, Upload.name), StageState.SKIPPED)

    def conclude(self, result: Json | None) -> Conclusion:
        made = Quantized.model_validate(result).model_dump() if result else {"files": {}}
        with self.while_wanted() as (session, row):
            capacity.release(session, row.id, Purpose.QUANTIZE)
            _own_build(row).quantized = made.pop("files")
        return Conclusion({"scheme": self.scheme, **made})


class Verify(_Compute):
    name = "verify"

    @property
    def gpus(self) -> int:
        return super().gpus if self.settings.verify else 0

    def request(self) -> VerifyRequest | None:
        row, scheme = self.row, self.scheme
        if scheme == "none" or not self.settings.verify or artifacts.sealed(row):
            return None
        return VerifyRequest(
            source=self.inspection.source,
            scheme=scheme,
            artifact_uri=files_of(self.store, _own_build(row, quantized=True)).uri,
            limit=(KL_LIMITS | self.settings.kl_limits)[scheme],
            device=self.device,
            keep_downloads=not self.settings.on_cluster,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        if result is None:
            return self._without_a_stage()
        verified = Verified.model_validate(result)
        with self.while_wanted() as (session, row):
            capacity.release(session, row.id, Purpose.QUANTIZE)
            if verified.failure:
                _own_build(row).quantized = None  # So that `settle` does not keep the shards.
        figures = verified.fidelity.model_dump() if verified.fidelity else {}
        return Conclusion(figures | {"device": verified.device}, verified.failure)

    def _without_a_stage(self) -> Conclusion:
        sealed = artifacts.sealed(self.row)  # Then the task was cleared, and its figures are not lost.
        if sealed and (fidelity := self._fidelity_of(sealed)):
            return Conclusion(fidelity)
        self.log(
            "Nothing is verified: " + ("no weight changed" if self.scheme == "none" else "it is turned off")
        )
        return Conclusion()


class Upload(_Build):
    name = "upload"

    def request(self) -> UploadRequest | None:
        row = self.row
        if artifacts.sealed(row):
            return None  # An earlier try got this far.
        build = _own_build(row, quantized=True)
        return UploadRequest(
            source=self.inspection.source,
            scheme=self.scheme,
            fidelity=fidelity_of(row),
            artifact_uri=files_of(self.store, build).uri,
            quantized=build.quantized,
            keep_downloads=not self.settings.on_cluster,
        )

    def conclude(self, result: Json | None) -> Conclusion:
        if result:
            with self.while_wanted() as (_, row):
                _own_build(row).state = ArtifactState.SEALED
        return Conclusion(result or {})
