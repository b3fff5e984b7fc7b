"""`rate`, which needs no Airflow."""

from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table

from paddock.cli.output import AsJson, emit, plain, warn
from paddock.errors import Refusal


def rate(
    file: Annotated[Path, typer.Argument(help="Battles as CSV or JSON Lines, or - for standard input.")],
    prior: Annotated[
        float | None,
        typer.Option(help="Imagined ties with an average model: 1 unless given; 0 is maximum likelihood."),
    ] = None,
    control_length: Annotated[
        bool, typer.Option("--control-length", help="Rate as if all replies were equally long.")
    ] = False,
    judge: Annotated[
        str | None, typer.Option(help="Rate only this judge's verdicts, or `people` for people's votes.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rate the models in a file of battles, on the Elo scale with 95% intervals."""
    from paddock.arena import files, ratings

    battles = files.read_battles(file, judge, warn)
    alone = int((battles.left == battles.right).sum())
    if alone == len(battles):
        raise Refusal(f"{file} holds no battle between two models.")
    if control_length and battles.left_length is None:
        raise Refusal(f"--control-length: {file} has no values in the columns left_length and right_length.")
    if alone:
        warn([f"Battles of a model with itself say nothing, and were left out: {alone:,}."])
    warn([f"{one!r} and {other!r} are rated as two models." for one, other in battles.lookalikes()[:10]])
    prior = ratings.DEFAULT_PRIOR if prior is None else prior
    rated = ratings.rate(battles, prior=prior, control_length=control_length)

    titles = ("rating", "95% interval", "battles", "chats", "wins", "ties")
    figures = (Column(title, justify="right") for title in titles)
    table = Table(Column("name", overflow="fold"), *figures, "flags", box=None, pad_edge=False)
    for row, chats in zip(rated.rows, rated.chats, strict=True):
        interval = f"{row.low:.0f} to {row.high:.0f}"
        counts = (f"{count:,}" for count in (row.battles, chats, row.wins, row.ties))
        table.add_row(plain(row.name), f"{row.rating:.0f}", interval, *counts, ", ".join(row.flags))
    emit(as_json, rated.rows, table)
