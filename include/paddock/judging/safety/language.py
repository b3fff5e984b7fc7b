"""Tell whether a text is in English, the only language that the default judge can read."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier  # type: ignore[import-untyped]

# Log odds of another language over English. A few words give weak odds either way, names most of all.
SURE, LIKELY = 4.0, 1.0
PHRASE_WORDS = 4  # A shorter foreign phrase in English text is taken for colour, like "Bonjour, mon ami!"
PHRASE_LETTERS = 6  # The same, in another script.
_AS_ENGLISH = ("en", "pcm", "zxx")  # Slang is often taken for Nigerian Pidgin, and code for no language.
_NOISE = re.compile(r"(.)\1\1|(h.)\2")  # As in "Grrr" and "Mwahaha".


def is_english(text: str, is_known: Callable[[str], bool]) -> bool:
    """Return whether the text, and every sentence in it, is English or in no language at all.

    `is_known` says whether a word is in an English vocabulary, which settles the short texts.
    """
    text = unicodedata.normalize("NFKC", text)
    letters = [letter for letter in text if letter.isalpha()]
    foreign = sum(not unicodedata.name(letter, "").startswith(("LATIN", "MODIFIER")) for letter in letters)
    if foreign >= PHRASE_LETTERS or 2 * foreign > len(letters):
        return False
    sentences = [each for each in re.split(r'[.!?*"“”\n]+', text) if len(_words(each)) >= PHRASE_WORDS]
    return not any(_is_foreign(part, is_known) for part in (text, *sentences))


def _is_foreign(text: str, is_known: Callable[[str], bool]) -> bool:
    if not (words := _words(text)):
        return False
    ranked = _identifier().rank(text)
    language, odds = ranked[0]
    if language in _AS_ENGLISH:
        return False
    lead = math.log(odds / max(1e-30, dict(ranked)["en"]))
    unknown = sum(not (is_known(word) or _NOISE.search(word)) for word in words) / len(words)
    if len(words) > 1 and unknown >= 0.5:
        return lead >= LIKELY
    return lead >= SURE and (len(words) > 2 or unknown > 0)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.lower()))


@cache
def _identifier() -> LanguageIdentifier:
    identifier: LanguageIdentifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    return identifier
