"""Pin a model, and turn away what cannot be served before any weights move."""

import logging

from paddock.errors import Failure
from paddock.serving.sizing import GpuOffer, Sizing, size_service
from paddock.serving.vllm import require_sampleable
from paddock.stages import servable
from paddock.stages.chats import stress_chats
from paddock.stages.contracts import Inspection, InspectRequest, Reporter
from paddock.stages.pinned import pin
from paddock.store.artifacts import Pinned
from paddock.store.hub_cache import is_cached
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter, Templates
from paddock.submission.model import GenerationParams
from quantizer.checkpoint import Checkpoint
from quantizer.errors import UnusableModel
from quantizer.plan import Plan, make_plan
from quantizer.schemes import SCHEMES
from quantizer.sources import open_source

log = logging.getLogger(__name__)


def run(request: InspectRequest, progress: Reporter) -> Inspection:
    submission, params = request.submission, request.submission.generation_params
    progress("reading the config and tensor headers")
    checkpoint = Checkpoint.read(open_source(submission.model_repo, submission.revision))
    was_cached = is_cached(pin(checkpoint.source), checkpoint.weight_files[0])
    architecture = servable.architecture(checkpoint, servable.CHAT_MODEL)
    context_length = servable.context_length(checkpoint.config)
    servable.require_context(context_length, params)
    servable.require_loadable_weights(checkpoint, request.memory_bytes, in_vllm=request.gpus is not None)
    servable.require_complete(checkpoint)
    plan = (
        None if submission.quantization == "none" else make_plan(checkpoint, SCHEMES[submission.quantization])
    )
    sizing = _size(checkpoint, plan, params, request.gpus) if request.gpus else None

    progress("trying the formatter")
    # Tokenizers take seconds to import, and most refusals need none.
    from paddock.serving.prompts import Prompter, choose_formatter
    from paddock.stages import tokenizing

    tokenizer = tokenizing.fetch_tokenizer(checkpoint.source)
    formatter = choose_formatter(submission.formatter, tokenizer)
    prompter = Prompter(tokenizer, formatter, params.max_input_tokens)
    prompt = prompter.prompt(stress_chats(3)[-1])
    rows, end_tokens = (
        checkpoint.config.get("vocab_size"),
        tokenizing.end_tokens(checkpoint.source, tokenizer),
    )
    tokenizing.require_fit(tokenizer, rows, prompt.tokens)

    inspection = Inspection(
        source=pin(checkpoint.source),
        architecture=architecture,
        num_parameters=checkpoint.parameters,
        weight_bytes=checkpoint.nbytes,
        context_length=context_length,
        formatter=formatter,
        # One that is beyond the embedding is never sampled, and vLLM would refuse it.
        end_tokens=[token for token in end_tokens if 0 <= token < (rows or token + 1)],
        reward=_pin_reward(request) if params.candidates > 1 else None,
        warnings=_foreign_markers(formatter, set(tokenizer.get_added_vocab()))
        + _cramped(sizing, request.gpus),
        sizing=sizing,
        was_cached=was_cached,
        sample_prompt=prompt.text,
    )
    source = inspection.source
    log.info(
        "%s at %s: %s, %s parameters", source.name, source.version, architecture, f"{checkpoint.parameters:,}"
    )
    return inspection


def _size(checkpoint: Checkpoint, plan: Plan | None, params: GenerationParams, offer: GpuOffer) -> Sizing:
    require_sampleable(params)
    if plan is None:
        return size_service(checkpoint.config, checkpoint.nbytes, params, offer)
    return size_service(
        checkpoint.config, plan.index["metadata"]["total_size"], params, offer, plan.group_size
    )


def _cramped(sizing: Sizing | None, offer: GpuOffer | None) -> list[str]:
    if sizing and offer and sizing.concurrency < offer.concurrency:
        return [f"Its GPUs have room for only {sizing.concurrency} chat(s) at once; more will queue."]
    return []


def _pin_reward(request: InspectRequest) -> Pinned:
    from paddock.stages.tokenizing import fetch_tokenizer

    chosen = request.submission.reward_repo
    try:
        checkpoint = Checkpoint.read(open_source(chosen or request.default_reward_repo))
        servable.architecture(checkpoint, servable.REWARD_MODEL)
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


def _foreign_markers(formatter: Formatter, known: set[str]) -> list[str]:
    """Warn of a formatter that was written for another family of models."""
    if not isinstance(formatter, Templates):
        return []
    markers = sorted(formatter.markers() - known)
    return [f"formatter: this model reads {', '.join(markers)} as plain text."] if markers else []
