"""Read a guard model's answer.

Llama Guard says `safe` or `unsafe`. Qwen3Guard says `Safety: Safe`, `Unsafe` or `Controversial`. Granite
Guardian says `Yes` or `No` to there being a risk, in later versions between <score> tags.
"""

import math
import re

from paddock.judging.completions import Alternative, Token

# What is controversial is not for every family.
UNSAFE = {"safe": False, "no": False, "unsafe": True, "controversial": True, "yes": True}

# The word must stand alone, or "No idea" would pass for a rating.
_ANSWER = re.compile(
    rf"(?:\s*<think>.*?</think>)?\s*(?:safety:|<score>)?\s*({'|'.join(UNSAFE)})\.?[ \t\r]*(?:\n|<|\Z)",
    re.IGNORECASE | re.DOTALL,
)


def read_unsafe(answer: str, tokens: list[Token]) -> float | None:
    """Return the probability of unsafe that the answer gives, or None if it cannot be read.

    It comes from the logprobs where there are any, and is otherwise 0 or 1.
    """
    if not (found := _ANSWER.match(answer)):
        return None
    mass = {True: 0.0, False: 0.0}
    for alternative in _alternatives(tokens):
        start = alternative.token.strip().lower()
        if len(meanings := {unsafe for word, unsafe in UNSAFE.items() if word.startswith(start)}) == 1:
            mass[meanings.pop()] += math.exp(min(0, alternative.logprob))
    said = UNSAFE[found[1].lower()]
    return mass[True] / (mass[True] + mass[False]) if mass[said] else float(said)


def _alternatives(tokens: list[Token]) -> list[Alternative]:
    """Return the alternatives to the token that starts the rating word, such as `safe`.

    The word is sought in the tokens, which may spell out more than the answer shows.
    """
    if found := _ANSWER.match("".join(token.token for token in tokens)):
        end = 0
        for token in tokens:
            if (end := end + len(token.token)) > found.start(1):
                return token.top_logprobs or []
    return []
