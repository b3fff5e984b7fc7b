"""Try a submission's formatter on its model's tokenizer, for `inspect` and `paddock prompt`."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial

from transformers import PreTrainedTokenizerBase

from paddock.contracts.conversation import Conversation
from paddock.errors import Refusal
from paddock.serving.front.chat_template import ChatTemplate
from paddock.serving.front.confinement import Confined
from paddock.serving.front.guard import Prompt, special_tokens
from paddock.serving.front.prompts import Prompter, apply_chat_template, choose_formatter
from paddock.stages.defaults import GENERATION_CONFIG, served_params
from paddock.submission.formatter import CHAT_TEMPLATE, Formatter, Templates
from paddock.submission.model import GenerationParams, Submission
from quantizer.checkpoint import CONFIG, read_json
from quantizer.errors import UnusableModel
from quantizer.sources import Source

_ANY_LENGTH = 2**20
_OTHER_REWARD_FORMATTER = "Mend the template, or choose another reward_formatter."


@dataclass(frozen=True)
class Trial:
    formatter: Formatter
    params: GenerationParams  # Those that the model is served with.
    prompt: Prompt
    end_tokens: list[int]
    warnings: list[str]


def try_formatter(
    submission: Submission,
    source: Source,
    tokenizer: PreTrainedTokenizerBase,
    context_length: int | None,
    chat: Conversation,
) -> Trial:
    """Settle the formatter and the generation parameters, and make a chat's prompt as the service would."""
    formatter = choose_formatter(submission.formatter, tokenizer)
    is_chat_template = formatter == CHAT_TEMPLATE
    with closing(Confined(partial(apply_chat_template, tokenizer))) as apply:
        # Under another formatter, the template only shows the model's end token and its reasoning's marks.
        template = ChatTemplate(apply, submission.chat_template_kwargs, may_lose_text=not is_chat_template)
        if is_chat_template:
            template.require_lossless()
        fitting = partial(
            Prompter, tokenizer, formatter, system_prompt=submission.system_prompt, template=template
        )
        unlimited = fitting(_ANY_LENGTH)
        shortest = unlimited.prompt(Conversation().then("You", "Hello"))
        reasons = _reasons(unlimited, shortest.text)
        params = served_params(submission, source, formatter, context_length, reasons=reasons)
        if submission.system_prompt and len(shortest.tokens) > params.max_input_tokens:
            raise Refusal(
                f"system_prompt: with it the shortest chat takes {len(shortest.tokens)} tokens, "
                f"but max_input_tokens is {params.max_input_tokens}"
            )
        prompt = fitting(params.max_input_tokens).prompt(chat)
        ending = template.ending() if tokenizer.chat_template else ""
    unread = [name for name in submission.chat_template_kwargs if not unlimited.reads(name)]
    warnings = [f"chat_template_kwargs: the formatter does not read {', '.join(unread)}."] if unread else []
    warnings += _foreign_markers(formatter, set(tokenizer.get_added_vocab()))
    return Trial(formatter, params, prompt, _end_tokens(source, tokenizer, ending), warnings)


def try_reward_template(tokenizer: PreTrainedTokenizerBase) -> None:
    """Refuse a reward model's template that would hide the message or the reply from it."""
    said = {"user": "90000001", "assistant": "90000002"}  # Digits survive any change of case or of quoting.
    with closing(Confined(partial(apply_chat_template, tokenizer))) as apply:
        try:
            text = apply([{"role": role, "content": content} for role, content in said.items()])
        except Refusal as refusal:
            raise UnusableModel(f"reward_{refusal}.", _OTHER_REWARD_FORMATTER) from None
    if lost := [role for role, content in said.items() if content not in text]:
        raise UnusableModel(f"Its chat template loses the {lost[0]}'s message.", _OTHER_REWARD_FORMATTER)


def _reasons(prompter: Prompter, prompt: str) -> bool:
    """Return whether a model shows a sign of reasoning, in a prompt, its template or its vocabulary."""
    tokenizer, formatter, marks = prompter.tokenizer, prompter.formatter, prompter.reasoning_marks()
    if any(prompt.rstrip().endswith((each.closing, each.closing + each.after)) for each in marks):
        return False  # The template has switched it off.
    signs = prompt
    # A reply that is begun with the character's name has passed the place where the model would reason.
    if not (isinstance(formatter, Templates) and "{bot_name}" in formatter.response_template):
        signs = "\n".join([prompt, str(tokenizer.chat_template), *tokenizer.get_added_vocab()])
    return any(each.opening in signs or each.closing in signs for each in marks)


def _foreign_markers(formatter: Formatter, known: set[str]) -> list[str]:
    """Warn of a formatter that was written for another family of models."""
    if not isinstance(formatter, Templates):
        return []
    markers = sorted(formatter.markers() - known)
    return [f"formatter: this model reads {', '.join(markers)} as plain text."] if markers else []


def _end_tokens(source: Source, tokenizer: PreTrainedTokenizerBase, ending: str) -> list[int]:
    """Return every token that ends a reply. Fine-tunes often declare one, and close turns with another."""
    closers = [token for text, token in special_tokens(tokenizer).items() if ending.lstrip().startswith(text)]
    found = [tokenizer.eos_token_id, *closers[:1]]
    for file in source.files & {CONFIG, GENERATION_CONFIG}:
        declared = read_json(source, file).get("eos_token_id")
        found += declared if isinstance(declared, list) else [declared]
    return sorted({token for token in found if isinstance(token, int)})


def require_fit(tokenizer: PreTrainedTokenizerBase, rows: int | None, prompt: list[int]) -> None:
    """Refuse a tokenizer that has tokens beyond the model's embedding.

    A special token beyond it is harmless while the formatter does not use it.
    """
    reachable = set(tokenizer.get_vocab().values()) - set(special_tokens(tokenizer).values())
    if rows and max(reachable.union(prompt)) >= rows:
        raise UnusableModel(
            f"The tokenizer has {len(tokenizer)} tokens, but the model's embedding only {rows}.",
            "Call resize_token_embeddings() before saving the model.",
        )


def require_known(eos_token_ids: list[int], vocabulary: int) -> None:
    if beyond := [token for token in eos_token_ids if token >= vocabulary]:
        raise Refusal(
            f"generation_params.eos_token_id: the model has no token {beyond[0]}; "
            f"its ids end at {vocabulary - 1}"
        )
