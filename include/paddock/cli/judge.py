"""`judge check` and `judge fit`, which need no Airflow."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.progress import Progress

from paddock.cli.naming_judges import Criterion, Formatter, Judge, Model, located, model_and_url
from paddock.cli.output import AsJson, emit, say, stderr, warn
from paddock.cli.reach import reach
from paddock.errors import Refusal

if TYPE_CHECKING:
    from paddock.contracts.judges import BattleJudge, Case, JudgeRecord
    from paddock.settings import Settings
    from paddock.store import Store

_BATTLES = "Battles, as `battles export` writes them; - for standard input."


def check(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help=f"{_BATTLES} Without it, people's votes here.")
    ] = None,
    judge: Judge = None,
    model: Model = None,
    criterion: Criterion = None,
    key_from: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="The environment variable with an endpoint's key.")
    ] = None,
    formatter: Formatter = None,
    as_json: AsJson = False,
) -> None:
    """Measure a judge against people's votes, and against probes that any judge should pass."""
    from paddock.contracts.judges import Verdict
    from paddock.judging import check as checking
    from paddock.judging.battles import open_judge
    from paddock.judging.cases import read_rows
    from paddock.judging.usable import require_usable
    from paddock.settings import Settings

    settings = Settings.load()
    spec = _chosen(settings, judge, model, formatter, criterion)
    is_stranger = bool(spec.url) and _base(spec.url) != _base(settings.battle_judge_url)
    if key_from and not os.environ.get(key_from):
        raise Refusal("--key-from: must name an environment variable that is set.")
    key = os.environ[key_from] if key_from else "" if is_stranger else None
    rows = read_rows(file) if file else []
    cases = [case for case in rows if case] or None
    if cases and (erased := len(rows) - len(cases)):
        warn([f"{erased:,} row(s) have no chat and no replies, so they get no verdict."])
    if not file and is_stranger:
        say("The built-in chats are used, since people's go to no endpoint but the settings' own.", "dim")
    elif not file:
        cases = _peoples_cases(settings)
    if not spec.url:
        require_usable(spec)

    opened = open_judge(spec, key)
    with Progress(console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("Judging", total=None)
        found = checking.check(
            opened,
            cases,
            "file" if file else "people",
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    if missing := [each for each in found.outcomes if not isinstance(each, Verdict)]:
        warn([f"{len(missing)} row(s) have no verdict, so no figure counts them. The first: {missing[0]}"])
    winners = (each.winner if isinstance(each, Verdict) else None for each in found.outcomes)
    verdicts = [next(winners) if row else None for row in rows] if file else list(winners)
    if not file and cases is not None and spec == settings.installations_judge:
        try:
            reach().keep_judge_record(found.record)
        except Refusal as refusal:  # A reader of chats may check the judge, but only an admin's check counts.
            say(f"This record is not kept. {refusal}", "dim")
    emit(as_json, found.record.model_dump() | {"verdicts": verdicts}, _shown(found.record))


def fit(
    file: Annotated[Path, typer.Argument(metavar="FILE", help=_BATTLES)],
    out: Annotated[str, typer.Argument(metavar="OUT", help="A folder or an s3:// prefix for the judge.")],
    over: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A reward model whose score is one more signal.")
    ] = None,
    formatter: Formatter = None,
    as_json: AsJson = False,
) -> None:
    """Fit the built-in judge's signals to your own votes. OUT can be named as a judge or as a reward."""
    from paddock.contracts.judges import FITTED_FILE
    from paddock.judging.cases import read_cases
    from paddock.judging.fitting import require_votes
    from paddock.settings import Settings

    if formatter and not over:
        raise Refusal("--formatter: is for the reward model that --over names.")
    settings = Settings.load()
    reward = settings.chosen_judge(settings.mode, located(over), formatter=formatter) if over else None
    votes = require_votes(read_cases(file))
    name, place = _place(out)

    from paddock.judging.scorers import fit_judge

    with stderr.status(f"Fitting a judge to {len(votes):,} votes"):
        fitted, shares = fit_judge(votes, reward)
    place.save(FITTED_FILE, fitted)
    agreement = shares.pop("vote")
    emit(
        as_json,
        {"agreement": agreement, "votes": len(votes), "probes": shares, "out": name},
        f"It agrees with {agreement:.1%} of {len(votes):,} votes, cross-validated by chat.\n"
        f"Saved in {name}. Name that as a judge, or as a submission's reward_repo.",
    )


def _chosen(
    settings: "Settings", judge: str | None, model: str | None, formatter: str | None, criterion: str | None
) -> "BattleJudge":
    """Return the settings' judge, with whatever the options change."""
    own = settings.installations_judge
    if not (judge or model or formatter or criterion):
        return own
    name, url = model_and_url(judge or own.url or own.model, model)
    if url:
        return settings.chosen_judge(
            settings.mode,
            name or (own.model if own.url else settings.battle_judge) or "",
            url,
            None,
            criterion,
        )
    return settings.chosen_judge(
        settings.mode, name, None, formatter or settings.battle_judge_formatter, criterion
    )


def _base(url: str | None) -> str:
    return (url or "").rstrip("/").removesuffix("/chat/completions")


def _peoples_cases(settings: "Settings") -> "list[Case] | None":
    """Return the installation's votes, or None if it does not exist or the caller may not read them."""
    database = settings.registry_url.removeprefix("sqlite:///")
    if not settings.url and database != settings.registry_url and not Path(database).exists():
        return None
    try:
        return reach().people_cases()
    except Refusal as refusal:
        say(f"The built-in chats are used. {refusal}", "dim")
        return None


def _place(out: str) -> "tuple[str, Store]":
    """Return OUT's whole name and its store. It must be new or empty, or hold only an earlier judge."""
    from paddock.contracts.judges import FITTED_FILE
    from paddock.store import open_store
    from paddock.submission import location

    try:
        name = location.normalize(out if location.is_s3(out) or location.is_folder(out) else f"./{out}")
    except ValueError as error:
        raise Refusal(f"OUT: {error}") from None
    if not location.is_s3(name) and any(each.is_file() for each in (Path(name), *Path(name).parents)):
        raise Refusal(f"OUT: {name} cannot be a folder, since a file is in its way.")
    place = open_store(name if location.is_s3(name) else Path(name).as_uri())
    if (files := place.sizes()) and FITTED_FILE not in files:
        raise Refusal(f"OUT: {name} holds other files. Name a new folder.")
    return name, place


def _shown(record: "JudgeRecord") -> str:
    cases = {"file": "the file's", "people": "people's votes", "built-in": "built-in, model-written chats"}
    rows = {"judge": record.judge, "cases": cases[record.source]}
    if record.interval:
        low, high = record.interval
        rows["agreement"] = f"{record.agreement:.1%} of {record.votes:,} votes ({low:.1%} to {high:.1%})"
        rows["the longer reply"] = f"{record.longer_agreement:.1%}"
    rows |= {f"probe: {name}": f"{share:.0%}" for name, share in record.probes.items()}
    if record.flips is not None:
        rows["flipped by order"] = f"{record.flips:.0%}"
    width = max(map(len, rows))
    return "\n".join([*(f"{name:<{width}}  {value}" for name, value in rows.items()), "", record.summary])
