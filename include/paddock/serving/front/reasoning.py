"""Know the marks that a model puts around its reasoning, and find them in a prompt or a reply."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Marks:
    opening: str
    closing: str
    # What a model writes on either side of the closing mark. Paddock writes it where it closes the block.
    before: str = "\n"
    after: str = "\n\n"
    noise: tuple[str, ...] = ()  # What may stand inside the block, and is no part of the reasoning.


_CHANNELS = ("<|channel|>analysis<|message|>", "<|channel|>commentary<|message|>")
_NEXT_MESSAGE = "<|end|><|start|>assistant"
_TAGS = ("think", "thinking", "thought", "Thought", "reasoning", "seed:think")
KNOWN_MARKS = (
    *(Marks(f"<{name}>", f"</{name}>") for name in _TAGS),
    Marks("[THINK]", "[/THINK]", "", ""),  # Mistral
    Marks("◁think▷", "◁/think▷", "", ""),  # Kimi
    Marks("<|START_THINKING|>", "<|END_THINKING|>", "", ""),  # Cohere
    Marks("<|inner_prefix|>", "<|inner_suffix|>", "", ""),  # Apertus
    Marks("<|channel>thought", "<channel|>", "\n", ""),  # Gemma
    Marks("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker
    Marks("Here is my thought process:", "Here is my response:"),  # Granite 3.2
    *(  # gpt-oss
        Marks(
            channel, "<|channel|>final", _NEXT_MESSAGE, "<|message|>", (*_CHANNELS, _NEXT_MESSAGE, "<|end|>")
        )
        for channel in _CHANNELS
    ),
)

# What may open the answer once the reasoning is closed, and what then ends it.
ANSWER_MARKS = {
    "<answer>": "</answer>",
    "<response>": "</response>",
    "<|START_RESPONSE|>": "<|END_RESPONSE|>",
    "<|begin_of_solution|>": "<|end_of_solution|>",
    "<|message|>": "<|end|>",
    "<|constrain|>json<|message|>": "<|end|>",
}

_NAMES_THINKING = re.compile(r"[<\[][^/]*(think|thought|reason)[^/]*[>\]]", re.IGNORECASE)
_PREFILL = r"[^<>\[\]]{0,80}\Z"  # A template may also write the reasoning's first words.


def marks_of(added_tokens: Iterable[str], in_template: tuple[str, str] | None) -> tuple[Marks, ...]:
    """Return the known marks, and those that a model's vocabulary or chat template shows to be its own."""
    tokens = set(added_tokens)
    pairs = [(each, f"{each[0]}/{each[1:]}") for each in sorted(tokens) if _NAMES_THINKING.fullmatch(each)]
    own = [pair for pair in pairs if pair[1] in tokens] + ([in_template] if in_template else [])
    new = (pair for pair in own if not any(pair[0] in known.opening for known in KNOWN_MARKS))
    return (*KNOWN_MARKS, *(Marks(*pair) for pair in dict.fromkeys(new)))


def opened_by_prompt(prompt: str, typed: list[str], marks: Iterable[Marks]) -> Marks | None:
    """Return the marks of the block that a prompt leaves open. `typed` is what people wrote in it."""
    end = prompt[-256:]
    for each in marks:
        if found := re.search(re.escape(each.opening) + _PREFILL, end):
            is_bare = found[0].rstrip() == each.opening
            if is_bare or not (each.closing in found[0] or any(each.opening in text for text in typed)):
                return each
    return None


def opened_by_reply(text: str, marks: Iterable[Marks]) -> Marks | None:
    """Return the marks that a reply starts with. A model that skips its reasoning may start by closing it."""
    text = text.lstrip()
    return next((each for each in marks if text.startswith((each.opening, each.closing))), None)


def unmentioned(typed: list[str], marks: Iterable[Marks]) -> tuple[Marks, ...]:
    text = "\n".join(typed)
    return tuple(each for each in marks if each.opening not in text and each.closing not in text)


def closed_unopened(text: str, marks: Iterable[Marks]) -> Marks | None:
    """Return the marks of a block that a reply closes and never opened.

    A mark that is plain words, or that stands in a sentence or in code, may be part of an answer.
    """
    for each in marks:
        before, closing, _ = text.partition(each.closing)
        is_quoted = closing[:1].isalpha() or before.endswith(tuple(" \"'(*")) or before.count("`") % 2
        if closing and not is_quoted and each.opening.rstrip(">") not in before:
            return each
    return None


def may_open(text: str, marks: Iterable[Marks]) -> bool:
    """Return whether more tokens could make this the start of a block."""
    text = text.lstrip().rstrip("\ufffd")
    return any(each.opening.startswith(text) or each.closing.startswith(text) for each in marks)
