"""The signals of a reply: numbers for what it adds to a chat, and for each way in which it can be faulty.

Only words that are neither repeated nor filler earn anything, so a loop or padding can only cost. The
thresholds here suit the two models of `readers`. With any change, raise `FittedJudge.format` and fit again.
"""

import math
from bisect import bisect_left
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paddock.serving.front.fitted.words import Context, Wording, phrases_of

Signals = dict[str, float]

_MOST_NATS = 14  # One odd token counts for no more than this.
_MOST_NATS_IF_IN_CHAT = 6  # The model is not shown the chat, whose rare words would not have surprised it.
_COMMON_TOKENS = 1500
_MOST_NEW_WORDS = 400
_STRETCH = 12  # Tokens.


@dataclass(frozen=True)
class Trait:
    """A trait is a group of signals that a verdict's reason names as one."""

    praise: str  # Of the reply that this trait favours.
    sign: int  # That of its signals' weights; 0 if the votes may choose.
    signals: tuple[str, ...]


TRAITS = (
    Trait("says more that is new", 1, ("has_words", "new_words", "new_words_on_topic", "many_new_words")),
    Trait("is nearer the length and layout that voters preferred", 0, ("length", "lines")),
    Trait("repeats itself less", -1, ("repeated_share", "mostly_loop", "stutter")),
    Trait("copies less from the chat", -1, ("copied_share", "all_copied", "echo", "bare_echo")),
    Trait("has less filler", -1, ("idle_words",)),
    Trait("keeps closer to the topic", -1, ("distance", "far_at_length")),
    Trait("reads more fluently", -1, ("disorder", "much_disorder", "garble", "strain", "worst_stretch")),
    Trait("is scored higher by the reward model", 1, ("reward",)),
)

Meanings = NDArray[np.float32]  # A unit vector in each row.


def ramp(value: float, low: float, high: float) -> float:
    """Return 0 up to `low`, 1 from `high`, and a straight line between."""
    return min(max((float(value) - low) / (high - low), 0.0), 1.0)


def worth_of(reply: Wording, sentences: Meanings, chat: Meanings, filler: Meanings) -> list[float]:
    """Return each sentence's worth, from 1 down to 0 for one that is filler or strays from the topic.

    Filler is a sentence that is more like the known filler than like the chat. A sentence is on the topic if
    it is near the chat, or near an earlier one that is. The first that is not filler always counts, since a
    short answer may be near nothing.
    """
    typical = filler.mean(0) / np.linalg.norm(filler.mean(0))
    near = (sentences @ chat.T).max(1)
    likeness = np.maximum((sentences @ filler.T).max(1), 1.2 * sentences @ typical)
    said, on_topic = np.zeros(len(sentences)), np.zeros(len(sentences))
    for number in np.flatnonzero(_sizes(reply)):
        led = (sentences[:number] @ sentences[number] * on_topic[:number]).max(initial=0)
        fits = max(ramp(near[number], 0.14, 0.26), ramp(led, 0.22, 0.34), 1 - on_topic.max())
        nearer_filler = ramp(likeness[number] - near[number], 0.12, 0.27)
        said[number] = 1 - ramp(likeness[number], 0.2, 0.3) * nearer_filler
        on_topic[number] = said[number] * fits
    returns = np.maximum.accumulate(on_topic[::-1])[::-1]  # Whatever leads back to the topic has not strayed.
    return list(np.minimum(said, returns).tolist())


def of_wording(reply: Wording, context: Context, worth: Sequence[float] | None = None) -> Signals:
    """Return the signals that need no model. Without `worth`, every sentence counts in full."""
    worth = worth or [1.0] * len(reply.sentences)
    fresh = [word for word in reply.words if not word.is_repeated]
    repeated_share = 1 - len(fresh) / len(reply.words) if fresh else 0
    counted, new = sum(worth[word.sentence] for word in fresh), _new_words(reply, context, worth)
    copied = sum(word.is_copied for word in fresh)
    copied_share = min(copied / max(counted, 1), 1)
    asked, said = phrases_of(context.asked), set(phrases_of([word.text for word in reply.words]))
    echo = ramp(max(_share(asked, said), _share(asked[:6], said)), 0.7, 1)
    if not asked:  # A reply may well return a greeting, if it goes on from there.
        echo = ramp(copied_share, 0.2, 0.6)
    kept = [word for word in fresh if worth[word.sentence] > 0.5]
    return {
        "has_words": float(bool(fresh)),
        "new_words": math.log1p(new),
        "length": math.log1p(counted),
        "lines": float(bool(kept) and "\n" in reply.text[kept[0].start : kept[-1].end]),
        "repeated_share": repeated_share,
        "mostly_loop": ramp(repeated_share, 0.4, 0.8),
        "stutter": math.log1p(reply.stutter),
        "copied_share": copied_share,
        "all_copied": ramp(copied_share, 0.8, 1) * math.log1p(copied),
        "echo": echo,
        "bare_echo": echo * (1 - ramp(new, 12, 36)),
    }


def of_meaning(
    reply: Wording, context: Context, worth: Sequence[float], sentences: Meanings, chat: Meanings
) -> Signals:
    """Return the signals of filler and of relevance."""
    sizes = _sizes(reply)
    counted = sizes * np.array(worth)
    idle = float(sizes.sum() - counted.sum())
    whole = np.dot(counted + 0.01 * sizes, sentences)
    relevance = (chat @ whole).max() / max(np.linalg.norm(whole), 1e-6)
    far, new = 1 - ramp(relevance, 0.05, 0.25), _new_words(reply, context, worth)
    return {
        "new_words_on_topic": math.log1p(new) * (1 - far),
        "many_new_words": math.sqrt(min(new, _MOST_NEW_WORDS)) * (1 - far),
        "idle_words": math.log1p(idle),
        "distance": 1 - ramp(relevance, 0, 0.5),
        "far_at_length": far * math.log1p(counted.sum()),
    }


def of_fluency(
    reply: Wording, context: Context, worth: Sequence[float], surprises: Sequence[tuple[int, int, float]]
) -> Signals:
    """Return the signals of fluency, from each token's end, id and surprise in nats."""
    if not (surprises and reply.words):
        return {}
    ends, tokens, nats = np.array(surprises).T
    starts = [word.start for word in reply.words]
    words = [reply.words[max(bisect_left(starts, end) - 1, 0)] for end in ends]
    fresh = np.array([not word.is_repeated for word in words], float)
    weights = fresh * [worth[word.sentence] for word in words]
    # GPT-2 numbers its tokens roughly by how common they are, which tells a rare word from a misplaced one.
    is_expected = (tokens > _COMMON_TOKENS) & [word.text in context.words for word in words]
    nats = np.minimum(nats, np.where(is_expected, _MOST_NATS_IF_IN_CHAT, _MOST_NATS))
    misplaced = nats - np.log(np.maximum(tokens, 256) - 230)
    # Eight imagined tokens of ordinary text keep a very short reply from looking garbled.
    surprise = float((weights @ nats + 8 * 3) / (weights.sum() + 8))
    disorder = float((weights @ misplaced - 8 * 1.5) / (weights.sum() + 8))
    worst = float(np.convolve(fresh * misplaced, np.ones(_STRETCH)).max()) / _STRETCH
    size = math.sqrt(weights.sum())  # The longer a text, the less of its disorder is chance.
    return {
        "disorder": disorder,
        "strain": max(surprise - 3.7, 0) * min(max(weights.sum() - 12, 0), 50) / 10,
        "much_disorder": max(disorder + 1.8, 0) * size,
        "garble": max(disorder + 1, 0) * size,
        "worst_stretch": max(worst - 0.5, 0),
    }


def _sizes(reply: Wording) -> NDArray[np.intp]:
    """Count each sentence's words, apart from repetitions."""
    numbers = [word.sentence for word in reply.words if not word.is_repeated]
    return np.bincount(np.array(numbers, np.intp), minlength=len(reply.sentences))


def _new_words(reply: Wording, context: Context, worth: Sequence[float]) -> float:
    """Count the distinct words that the chat lacks, each at the worth of its best sentence.

    A word of five letters counts as one, and others by their length. Numbers are too easily run on.
    """
    best: dict[str, float] = {}
    for word in reply.words:
        if not (word.text in context.words or word.is_repeated or word.text.isdigit()):
            best[word.text] = max(best.get(word.text, 0), worth[word.sentence])
    return sum(min(len(text), 9) / 5 * share for text, share in best.items())


def _share(wanted: Iterable[object], found: Container[object]) -> float:
    hits = [each in found for each in wanted]
    return sum(hits) / max(len(hits), 1)
