"""Find the reward model that picks among a submission's candidates, and pin its version."""

from paddock.contracts.artifacts import Pinned
from paddock.contracts.build import InspectRequest
from paddock.errors import Failure
from paddock.serving.engines.architectures import REWARD_MODEL, architecture
from paddock.stages.pinned import pin
from paddock.submission.formatter import CHAT_TEMPLATE
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.sources import open_source


def pin_reward(request: InspectRequest) -> Pinned:
    from quantizer.tokenizer import fetch_tokenizer

    chosen = request.submission.reward_repo
    try:
        checkpoint = Checkpoint.read(open_source(chosen or request.default_reward_repo))
        architecture(checkpoint, REWARD_MODEL)
        checkpoint.require_loadable_as_it_is()
        tokenizer = fetch_tokenizer(checkpoint.source)
    except UnusableModel as error:
        if chosen:
            raise Failure("submitter", f"reward_repo: {error.cause}", error.advice) from error
        raise Failure("platform", f"PADDOCK_DEFAULT_REWARD_REPO: {error.cause}", error.advice) from error
    if request.submission.reward_formatter == CHAT_TEMPLATE and not tokenizer.chat_template:
        raise Failure(
            "submitter",
            "reward_formatter: the reward model has no chat template.",
            "Choose another formatter.",
        )
    return pin(checkpoint.source)
