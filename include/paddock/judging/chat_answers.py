"""Find which candidate a chat model chose, in an answer that may discuss both by their labels."""

import re
from typing import Literal

Choice = Literal["A", "B", "tie"]

_MARKUP = re.compile(r"[*`#\"“”]|(?<![a-z])_|_(?![a-z])|\\text(?:bf)?|\$", re.IGNORECASE)
_NOUN = r"(?:candidate|reply|response|answer|option|assistant)[ _]?"
_SIDE = rf"(?:{_NOUN})?[(\['{{]*\b(?P<label>[AB])\b"
_LABEL = rf"(?:{_NOUN}|(?:it.s |it is )?a )?[(\['{{]*(?<![^\W_])(?<!-)(?P<label>[AB]|tie|draw)\b[)\]'}}]*"
_BETTER = (
    r"(?:wins|is (?:\w+ly |much |far |the )*(?:better|best|stronger|superior|preferred|preferable|winner))"
)
# What may follow a label that is a verdict. "A good reply", "A/B" and "A, B or TIE" are none.
_ENDS = rf"(?=[ \t\r]*(?:$|[.!;:<}}(—]|- |,(?! *(?:[AB]|tie)\b)|because\b|since\b|{_BETTER}))"
_IS = r"(?:[ \t]*(?:[:=>—\n-]|is\b|would be\b|goes to\b))+\s*"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.MULTILINE)


# Ways to declare a verdict, the plainest first. Of several in one way, the last stands.
_DECLARATIONS = [
    _pattern(rf"^\W*(?:(?:my|final|overall) )*verdict{_IS}{_LABEL}{_ENDS}"),
    _pattern(rf"(?:verdict|winner|final[ _](?:answer|choice|decision))'?{_IS}{_LABEL}{_ENDS}"),
    _pattern(r"(?:\[\[|\\boxed\{+) *(?P<label>[ABC]|tie) *(?:\]\]|\})"),
    _pattern(rf"(?:^|[.!?]\s)[^\w\n]*{_LABEL}[^\w:?]*\Z"),
    _pattern(
        rf"(?:^|[.,{{<]) *(?:(?:my|the) )?(?:answer|choice|decision|judge?ment|conclusion|result|preference"
        rf"|(?:better|best|preferred)(?:[ _]\w+)?){_IS}{_LABEL}{_ENDS}"
    ),
]
_OPENING = _pattern(rf"\A\W*{_LABEL}{_ENDS}")
_HEADING = _pattern(rf"(?:^|[.!?;] )[^\w\n]*(?:\d\W+)?{_SIDE}[)\]]? *(?:$|[:.,(—)-])")
_STATEMENTS = [
    _pattern(
        rf"{_SIDE} {_BETTER}(?: overall| choice| one| reply| response)?(?: than (?:{_NOUN})?[AB])?{_ENDS}"
    ),
    _pattern(
        rf"\bI(?: would|'d| will|'ll)? (?:prefer|choose|pick|select|go with) {_SIDE}(?: over\b|{_ENDS})"
    ),
    _pattern(rf"\b(?:it.s|it is|this is|call it) a (?P<label>tie|draw){_ENDS}"),
]
_DOUBT = _pattern(r"\b(?:not|cannot|if|whether|neither|might|may|could|but|though|although|while)\b|n't|\?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LONGEST = 20_000  # Characters. A verdict stands at the start or the end.


def read_choice(answer: str) -> Choice | None:
    """Return the choice, or None if the answer does not make one plain. A mere mention is no choice."""
    if len(answer) > _LONGEST:
        answer = f"{answer[: _LONGEST // 2]} … {answer[-_LONGEST // 2 :]}"
    lines = _MARKUP.sub("", answer).replace("\N{EN DASH}", "—").splitlines()
    text = "\n".join(filter(None, map(str.strip, lines)))
    for declaration in _DECLARATIONS:
        if found := list(declaration.finditer(text)):
            return _choice(found[-1])
    return _stated(text) or _opened_with(text)


def _stated(text: str) -> Choice | None:
    """Return the choice that sentences such as "B is better." state, if they agree and none is hedged."""
    stated = [
        (_choice(found), bool(_DOUBT.search(re.split(r"\b(?:because|since)\b", sentence)[0])))
        for sentence in _SENTENCE_END.split(text)
        for statement in _STATEMENTS
        for found in statement.finditer(sentence)
    ]
    match list(set(stated)):
        case [(choice, False)]:
            return choice
    return None


def _opened_with(text: str) -> Choice | None:
    """Return the label that opens the answer, unless it heads a discussion of that candidate."""
    if not (opening := _OPENING.match(text)):
        return None
    rest = text[opening.end() :]
    is_bare = re.fullmatch(r"\W*(?:[AB]|tie)\W*", text.partition("\n")[0], re.IGNORECASE)
    discussed = {_choice(found) for found in _HEADING.finditer(rest)}
    if _choice(opening) == "tie" or (is_bare and discussed == {"A", "B"}):
        return _choice(opening)
    is_heading = discussed - {_choice(opening)} or (rest.startswith(":") and len(opening[0]) > 3)
    is_contested = any(statement.search(text) for statement in _STATEMENTS)
    return None if is_heading or is_contested else _choice(opening)


def _choice(found: re.Match[str]) -> Choice:
    label = found["label"].upper()
    return "A" if label == "A" else "B" if label == "B" else "tie"
