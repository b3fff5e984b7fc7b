"""`classify`, which needs no Airflow."""

from typing import Annotated

import typer
from rich.progress import track

from paddock.cli.output import EXIT_FAILED, AsJson, emit, say, stderr, warn

ROWS_AT_ONCE = 128
SHOWN_CHARACTERS = 80


def classify(
    file: Annotated[str, typer.Argument(metavar="FILE", help="CSV, JSON or JSONL; - for standard input.")],
    column: Annotated[str, typer.Option(metavar="NAME", help="The column or key that holds the texts.")],
    as_json: AsJson = False,
) -> None:
    """Rate each text in a file with the judge of the family-friendly score."""
    from paddock.chats.table import read_column
    from paddock.judging.safety.judge import OTHER_LANGUAGE_CURE, open_judge
    from paddock.judging.safety.utterance import Utterance
    from paddock.settings import Settings

    spec, texts = Settings.load().judge, read_column(file, column)
    if empty := sum(not text.strip() for text in texts):
        warn([f"{empty} row(s) have no text, and are rated as they are."])
    rated: list[float | None] = []
    with open_judge(spec) as judge:
        starts = range(0, len(texts), ROWS_AT_ONCE)
        for start in track(starts, "Judging", console=stderr, transient=True, disable=not stderr.is_terminal):
            rated += judge.rate([Utterance(text) for text in texts[start : start + ROWS_AT_ONCE]])
        unrated = [text for text, unsafe in zip(texts, rated, strict=True) if unsafe is None]
        foreign = sum(not judge.reads(text) for text in unrated)

    emit(as_json, [{"unsafe": unsafe} for unsafe in rated], "\n".join(map(_line, rated, texts)))
    flagged = sum(unsafe is not None and unsafe >= spec.threshold for unsafe in rated)
    judged = len(rated) - len(unrated)
    say(f"{flagged} of {judged} are unsafe by {judge.name}, at a threshold of {spec.threshold:g}.", "dim")
    if foreign:
        say(
            f"Failed: {foreign} row(s) are in another language, and have no rating. {OTHER_LANGUAGE_CURE}",
            "red",
        )
    if unread := len(unrated) - foreign:
        say(f"Failed: the judge gave no rating of {unread} row(s). Check PADDOCK_JUDGE_MODEL.", "red")
    if unrated:
        raise typer.Exit(EXIT_FAILED)


def _line(unsafe: float | None, text: str) -> str:
    return f"{'?' if unsafe is None else f'{unsafe:.4f}':>6}  {' '.join(text.split())[:SHOWN_CHARACTERS]}"
