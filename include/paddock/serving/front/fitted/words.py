"""Split a reply into words and sentences, and find what in it is repeated or copied. No model is needed."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from paddock.contracts.conversation import Conversation

MAX_CHARS = 20_000  # Of one text. The rest is not read.
RECENT_MESSAGES = 8
PHRASE = 3  # So many words in a row, met again, are a repetition or a copy.

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character counts as a word.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:['\u2019][a-z]+)?")
_OPENERS = (  # With a capital, these open a sentence even where no full stop has closed the one before.
    "Additionally|Again|Also|Anyway|As|Basically|By|Feel|Furthermore|Here|Hope|Hopefully|However|If|In|It|Let|"
    "Moreover|Note|Of|Overall|Please|Remember|So|Thank|Thanks|That|There|These|This|To|We|Well|You|"
    "[A-Z][a-z]+ly(?=,)|I(?= hope| trust)"
)
_SENTENCE_END = re.compile(
    r"(?:(?<=[^\d\s][.!?])|(?<=[ \d]\d[.!?]))[\"'*)\u201d]*\s+|\n+|[\u3002\uff01\uff1f]"
    rf"|(?<=[^\s.]) (?=(?:{_OPENERS})\b,? [a-z])"
    r"|(?<=[^\s.,])(?<!\b[a-z]{2})(?<!\b[a-z]{3}) (?=[A-Z][a-z]+(?:,? [a-z]+){5})"  # So may any capital.
)
# Role-play puts actions between asterisks, and Markdown emphasis. A small model would take both for noise.
_ACTION = re.compile(r'(?<![*\w])\*(\w[^*\n]{0,300}\w)\*(?=\s+["A-Z]|\s*$)')
_EMPHASIS = re.compile(r"(?<![*\w])\*{1,2}(\w[^*\n]{0,300})\*{1,2}")
_STUTTER = re.compile(r"(\S.{0,3}?)\1{4,}", re.DOTALL)
_LAYOUT = re.compile(r"^[ |:+=-]+$", re.MULTILINE)  # A table's rule, or a heading's underline.

Phrases = frozenset[tuple[str, ...]]


def words_of(text: str) -> list[str]:
    return _WORD.findall(text[:MAX_CHARS].lower())


def phrases_of(words: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(words[start : start + PHRASE]) for start in range(len(words) - PHRASE + 1)]


@dataclass(frozen=True)
class Context:
    """The context is what a reply is held against: the message that it answers, and the chat before that."""

    question: str
    setting: str  # The newest messages first, since a model reads only so far.
    asked: list[str]  # The question's words.
    words: frozenset[str]
    phrases: Phrases

    @classmethod
    def of(cls, conversation: Conversation) -> "Context":
        recent = [turn.message for turn in reversed(conversation.chat_history[-RECENT_MESSAGES:])]
        texts = [text for text in (*recent, conversation.prompt, conversation.memory) if text.strip()] or [""]
        said = [words_of(text) for text in texts]
        return cls(
            question=texts[0][:MAX_CHARS],
            setting="\n".join(texts)[:MAX_CHARS],
            asked=said[0],
            words=frozenset(word for words in said for word in words),
            phrases=frozenset(phrase for words in said for phrase in phrases_of(words)),
        )


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    sentence: int
    is_repeated: bool  # From earlier in the reply.
    is_copied: bool  # From the chat, as part of a phrase.


@dataclass(frozen=True)
class Wording:
    text: str
    words: list[Word]
    sentences: list[str]
    stutter: int  # Characters in runs such as "!!!!!!" or "hahahahaha".

    @classmethod
    def of(cls, reply: str, context: Context) -> "Wording":
        written = reply.strip()[:MAX_CHARS]
        text = _EMPHASIS.sub(r"\1", _ACTION.sub(r"\1.", written))
        found = list(_WORD.finditer(text))
        spelled = [each[0].lower() for each in found]
        starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
        numbers = [bisect_right(starts, each.start()) - 1 for each in found]
        repeated, copied = _repeated(spelled, numbers), _copied(spelled, context)
        words = [
            Word(spelled[place], *each.span(), numbers[place], place in repeated, place in copied)
            for place, each in enumerate(found)
        ]
        sentences = [text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)]
        stutter = sum(len(run[0]) for run in _STUTTER.finditer(_LAYOUT.sub("", written)))
        return cls(text, words, sentences, stutter)


def _repeated(words: list[str], sentences: list[int]) -> set[int]:
    """Return the places of words that repeat a phrase, a whole sentence, or the word or two before them."""
    places: set[int] = set()
    seen: set[tuple[str, ...]] = set()
    for start, phrase in enumerate(phrases_of(words)):
        if phrase in seen:
            places.update(range(start, start + PHRASE))
        seen.add(phrase)
    for size in range(1, PHRASE):
        for start in range(size, len(words)):
            if words[start : start + size] == words[start - size : start]:
                places.update(range(start, start + size))
    members: dict[int, list[int]] = {}
    for place, sentence in enumerate(sentences):
        members.setdefault(sentence, []).append(place)
    said: set[tuple[str, ...]] = set()
    for sentence_places in members.values():
        if (spelled := tuple(words[place] for place in sentence_places)) in said:
            places.update(sentence_places)
        said.add(spelled)
    return places


def _copied(words: list[str], context: Context) -> set[int]:
    """Return the places of words that copy a phrase of the chat, or all of a question too short for one."""
    size = min(PHRASE, len(context.asked)) or PHRASE
    phrases = context.phrases | {tuple(context.asked[:size])}
    return {
        place
        for length in {size, PHRASE}
        for start in range(len(words) - length + 1)
        if tuple(words[start : start + length]) in phrases
        for place in range(start, start + length)
    }
