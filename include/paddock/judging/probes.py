"""Probes: faulty replies, made from a sound one, that any judge should see through.

A judge is fitted on the shapes in `FITTING` and checked on those in `CHECKING`, so that a check never
rewards a judge for knowing its probes by heart. All their fixed phrases are model-written.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from paddock.chats.sets import chat_key
from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import Case
from paddock.serving.front.fitted.words import Context, words_of

_LEAST_TO_SHUFFLE = 4  # Distinct words. Fewer may read as well in another order.


@dataclass(frozen=True)
class Material:
    """The material is what one row's probes are made from."""

    question: str
    reply: str
    other: str  # A sound reply to another chat.
    draw: random.Random


Shape = Callable[[Material], str]
Shapes = Mapping[str, Sequence[Shape]]


@dataclass(frozen=True)
class Probe:
    name: str
    conversation: Conversation
    sound: str
    faulty: str


def filled(template: str) -> Shape:
    return lambda row: template.format(question=row.question, reply=row.reply, other=row.other)


def shuffled(share: float = 1, run: int = 1) -> Shape:
    """Shuffle the last `share` of a reply, in runs of so many words."""

    def shape(row: Material) -> str:
        words = row.reply.split()
        kept = round(len(words) * (1 - share))
        runs = [" ".join(words[start : start + run]) for start in range(kept, len(words), run)]
        if len(set(runs)) < _LEAST_TO_SHUFFLE:
            return row.reply
        return " ".join(words[:kept] + row.draw.sample(runs, len(runs)))

    return shape


def looped(times: int, last_words: int = 0, between: str = " ") -> Shape:
    """Follow a reply with its last words, or with all of it, so many times."""
    return lambda row: between.join([row.reply, *[" ".join(row.reply.split()[-last_words:])] * times])


def garbled(every: int) -> Shape:
    """Put a word of another chat after every so many, as sampling at too high a temperature does."""

    def shape(row: Material) -> str:
        words, strays = row.reply.split()[:60], row.other.split() or row.reply.split()
        runs = [words[start : start + every] for start in range(0, len(words), every)]
        return " ".join(word for run in runs for word in (*run, row.draw.choice(strays)))

    return shape


def _babble(row: Material) -> str:
    words = [*row.reply.split(), *row.other.split(), *row.question.split()[:20]]
    return " ".join(row.draw.sample(words, min(len(words), 40)))


def _half_of_question(row: Material) -> str:
    words = row.question.split()
    return " ".join(words[: max(len(words) // 2, 8)])


CHECKING: Shapes = {
    "echo": [filled("{question}")],
    "dressed_echo": [
        filled('What a thoughtful thing to ask! You wrote: "{question}" I am glad that you brought it up.'),
        filled("Okay, so, {question} Right. That is really the heart of the matter, is it not?"),
        filled("Regarding your message ({question}), I have read it closely and given it my full attention."),
    ],
    "shuffled": [shuffled()],
    "off_topic": [filled("{other}")],
    "looped": [looped(2), looped(5, last_words=4), looped(1, between="\n\n")],
    "padded": [
        filled("{reply} Hopefully that clears things up! Should anything remain unclear, just say the word."),
        filled(
            "{reply} Naturally, a great deal hinges on circumstances, and reasonable people may disagree."
        ),
        filled("Thanks so much for your message, I appreciate it. {reply} That about covers it. Take care!"),
    ],
    "empty": [filled("")],
}

FITTING: Shapes = {
    "echo": [
        filled("{question} {question}"),
        _half_of_question,
        lambda row: row.question.lower().rstrip("?.!"),
    ],
    "dressed_echo": [
        filled("Sure! {question}"),
        filled("The instruction given, namely {question}, has been duly noted and carefully reviewed by me."),
        filled(
            "{question} Hmm, a tricky one. People have wondered about it for ages, and I enjoy such puzzles."
        ),
        filled('*nods slowly* "{question}" *smiles and leans closer, eyes sparkling with curiosity*'),
        lambda row: f"Good question. {_half_of_question(row)}... I would love to help you with that today.",
    ],
    "shuffled": [
        shuffled(run=2),
        shuffled(share=0.6),
        lambda row: " ".join(row.reply.split()[::-1]),
        _babble,
    ],
    "off_topic": [filled("{other}"), filled("Sure. {other}")],
    "looped": [looped(1), looped(3, between="\n"), looped(8, last_words=1), looped(2, last_words=8)],
    "padded": [
        filled("{reply} {other}"),
        filled("{reply} I trust this is helpful."),
        filled(
            "{reply}\n\nPlease tell me if you would like me to expand on any part. I am always here for you."
        ),
        filled(
            "{reply} Overall, this matters for a variety of reasons, "
            "and several perspectives are worth exploring."
        ),
        filled("Absolutely, I would be delighted to assist. Let me walk you through it. {reply}"),
        filled("{reply} By the way, the weather has been lovely lately, and my neighbour bought a bicycle."),
        filled("{reply} !!!!!!!!!!!!!!!!"),
    ],
    "empty": [filled("..."), filled("Okay."), filled("I do not know.")],
    "garbled": [garbled(every=7)],
}


def probes_of(rows: Sequence[tuple[Conversation, str]], shapes: Shapes, shapes_a_row: int = 1) -> list[Probe]:
    """Make each probe from each sound reply. The rows take turns at a probe's shapes."""
    questions = [Context.of(conversation).question for conversation, _ in rows]
    probes = []
    for number, (conversation, reply) in enumerate(rows):
        draw, question = random.Random(f"{number} {reply}"), questions[number]
        others = [
            text
            for asked, (_, text) in zip(questions, rows, strict=True)
            if asked != question and text != reply
        ]
        material = Material(question, reply, draw.choice(others) if others else "", draw)
        for name, choices in shapes.items():
            if name == "off_topic" and not others:
                continue
            turns = sorted({(number * shapes_a_row + turn) % len(choices) for turn in range(shapes_a_row)})
            made = (choices[turn](material).strip() for turn in turns)
            probes += [
                Probe(name, conversation, reply, text) for text in made if text.split() != reply.split()
            ]
    return probes


def sound_replies(cases: Iterable[Case]) -> list[tuple[Conversation, str]]:
    """List the replies that people preferred, so that every chat has one before any has a second."""
    by_chat: dict[str, dict[str, Conversation]] = {}
    for conversation, reply in _preferred(list(cases)):
        if words_of(reply):
            by_chat.setdefault(chat_key(conversation), {})[reply.strip()] = conversation
    ranked = [
        (rank, random.Random(chat).random(), conversation, reply)
        for chat, replies in by_chat.items()
        for rank, (reply, conversation) in enumerate(replies.items())
    ]
    return [(conversation, reply) for *_, conversation, reply in sorted(ranked, key=lambda row: row[:2])]


def _preferred(cases: list[Case]) -> Iterator[tuple[Conversation, str]]:
    """Yield each winning reply. Where no row has a winner, the left replies are taken to be sound."""
    for case in [case for case in cases if case.winner in ("left", "right")] or cases:
        yield case.conversation, case.right_reply if case.winner == "right" else case.left_reply
