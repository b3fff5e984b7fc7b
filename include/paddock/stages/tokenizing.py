"""Check a model's tokenizer and find its end tokens, for `inspect`."""

from contextlib import suppress

from transformers import PreTrainedTokenizerBase

from paddock.errors import Refusal
from paddock.serving.front.guard import special_tokens
from paddock.serving.front.prompts import apply_chat_template
from quantizer.checkpoint import CONFIG, read_json
from quantizer.errors import UnusableModel
from quantizer.sources import Source


def end_tokens(source: Source, tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """Return every token that ends a reply. Fine-tunes often declare one, and close turns with another."""
    found = [tokenizer.eos_token_id, _end_of_turn(tokenizer)]
    for file in source.files & {CONFIG, "generation_config.json"}:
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


def _end_of_turn(tokenizer: PreTrainedTokenizerBase) -> int | None:
    if not tokenizer.chat_template:
        return None
    turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Farewell"}]
    with suppress(Refusal):
        after = apply_chat_template(tokenizer, turns).partition("Farewell")[2].lstrip()
        return next(
            (number for text, number in special_tokens(tokenizer).items() if after.startswith(text)), None
        )
    return None
