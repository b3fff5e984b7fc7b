"""Find the reward that picks among a submission's candidates, pin its version, and copy it for a service."""

import logging
from typing import NamedTuple

from paddock.contracts.artifacts import Pinned
from paddock.contracts.build import InspectRequest, UploadRequest
from paddock.contracts.deployment import DeployRequest
from paddock.contracts.judges import FITTED_FILE, FittedJudge
from paddock.contracts.reports import Reporter
from paddock.contracts.service import RewardKind
from paddock.errors import Failure
from paddock.judging.sources import open_part, read_fitted
from paddock.serving.engines.architectures import REWARD_MODEL, architecture
from paddock.stages import upload
from paddock.stages.pinned import open_pinned, pin, pin_model
from paddock.stages.reward_room import RewardSize
from paddock.store import Store, open_store
from paddock.store.artifacts import is_whole
from paddock.submission import location
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.matching import require_match
from quantizer.sources import open_source

log = logging.getLogger(__name__)


class Reward(NamedTuple):
    kind: RewardKind
    files: Pinned | None = None
    warnings: tuple[str, ...] = ()
    size: RewardSize | None = None  # Of its reward model, if it has one.


def choose_reward(request: InspectRequest, candidates: int) -> Reward:
    """Return the submission's reward, or else the installation's, or else the built-in one."""
    chosen, formatter = request.submission.reward_repo, request.submission.reward_formatter
    unread = ("reward_formatter: only a reward model reads one, so it has no effect.",) if formatter else ()
    if candidates == 1:
        return Reward("classifier")
    if not (name := chosen or request.default_reward_repo):
        return Reward("built_in", warnings=unread)
    try:
        source = open_source(name)
        if not (fitted := read_fitted(source)):
            _require_classifier(checkpoint := Checkpoint.read(source), formatter)
            return Reward("classifier", pin_model(checkpoint), size=RewardSize.of(checkpoint, candidates))
        if not fitted.over:
            return Reward("fitted", pin(source), unread)
        if chosen:
            _require_under_roots(fitted.over.name, request.model_roots)
        _require_classifier(checkpoint := Checkpoint.read(open_part(fitted.over)), fitted.over_formatter)
        return Reward("fitted", pin(source), unread, RewardSize.of(checkpoint, candidates))
    except UnusableModel as error:
        if chosen:
            raise Failure("submitter", f"reward_repo: {error.cause}", error.advice) from error
        raise Failure("platform", f"PADDOCK_DEFAULT_REWARD_REPO: {error.cause}", error.advice) from error


def copy_reward(request: DeployRequest, progress: Reporter) -> None:
    """Put a pinned copy of the reward in the store, since a service has no Hub token and no network.

    Two deployments that make the copy at once write the same bytes.
    """
    if not (request.reward and request.spec.reward_uri):
        return
    place = open_store(request.spec.reward_uri)

    def copy(model: Pinned, to: Store) -> None:
        if not is_whole(to):
            log.info("Copying the reward model %s", model.name)
            keep = request.blueprint is None
            upload.run(
                UploadRequest(
                    source=model, scheme="none", artifact_uri=to.uri, quantized={}, keep_downloads=keep
                ),
                progress,
            )

    if request.spec.reward_kind != "fitted":
        copy(request.reward, place)
    elif fitted := place.load(FITTED_FILE, FittedJudge) or read_fitted(open_pinned(request.reward)):
        for name, model in fitted.models.items():
            copy(model, place.at(name))
        place.save(FITTED_FILE, fitted)


def _require_classifier(checkpoint: Checkpoint, formatter: Formatter | None) -> None:
    from paddock.stages.tokenizing import try_reward_template
    from quantizer.tokenizer import fetch_tokenizer

    architecture(checkpoint, REWARD_MODEL)
    checkpoint.require_loadable_as_it_is()
    require_match(checkpoint)
    tokenizer = fetch_tokenizer(checkpoint.source)
    if formatter == CHAT_TEMPLATE and not tokenizer.chat_template:
        message = "reward_formatter: the reward model has no chat template."
        raise Failure("submitter", message, "Choose another formatter.")
    if formatter == CHAT_TEMPLATE:
        try_reward_template(tokenizer)


def _require_under_roots(name: str, roots: list[str]) -> None:
    """Hold the model that a submitter's judge was fitted over to the same roots as the judge."""
    try:
        location.check_roots(location.normalize(name), roots)
    except ValueError as error:
        raise UnusableModel(f"{error}.", "Fit the judge over another model.") from None
