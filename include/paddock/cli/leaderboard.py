"""`leaderboard`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from paddock.cli.groups import standing_lines
from paddock.cli.output import AsJson, emit
from paddock.cli.reach import reach
from paddock.contracts.status import Pool

if TYPE_CHECKING:
    from paddock.contracts.record import Record


def leaderboard(
    group: Annotated[str | None, typer.Option(help="Only this ranking group.")] = None,
    pool: Annotated[Pool | None, typer.Option(help="Rank by this pool, not by the deciding one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rank the models that are deployed or have battled, best first in each ranking group."""
    from paddock.cli.views import typed
    from paddock.settings import Settings

    records = [*map(typed, (paddock := reach()).leaderboard(group=group, pool=pool))]
    deciding = (name for record in records for name, each in record.ratings.items() if each["decides"])
    by = pool or Pool(next(deciding, Settings.load().deciding_pool))
    if not records:
        nothing = f"The group {group} has no ranked model." if group else "No model is deployed yet."
        return emit(as_json, records, f"{nothing} Start with `paddock submit REPO`.")
    judged = {str(each.ranking_group) for each in records if by == Pool.JUDGED and by in each.ratings}
    judges = {name: standing_lines(paddock.group(name).standing) for name in judged if not as_json}
    return emit(as_json, records, _view(records, by, judges))


def _view(records: "list[Record]", pool: Pool, judges: dict[str, list[str]]) -> str:
    """Lay the records out as plain text. A table fitted to a narrow terminal would cut figures short."""
    heading = ["id", "rating", "95% interval", "battles", "friendly", "latency", "GPUs", "status", "model"]
    rows = [heading, *(_cells(record, pool) for record in records)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(cells: list[str]) -> str:
        figures = map(str.rjust, cells[1:-2], widths[1:-2])
        return "  ".join([cells[0].ljust(widths[0]), *figures, cells[-2].ljust(widths[-2]), cells[-1]])

    groups = [
        "\n".join(
            [
                f"{group}, by the {pool} pool",
                line(heading),
                *(line(_cells(each, pool)) for each in own),
                *judges.get(str(group), ()),
            ]
        )
        for group, own in groupby(records, lambda record: record.ranking_group)
    ]
    return "\n\n".join(groups)


def _cells(record: "Record", pool: Pool) -> list[str]:
    from paddock.cli.views import label_of

    rating, score = record.ratings.get(pool), record.family_friendly_score
    notes = ["down"] if record.down else []
    notes += [*record.aliases, *["pinned"][: record.pinned], *(rating["flags"] if rating else [])]
    if (said := record.retirement) and not said["dry_run"] and record.status != "deployed":
        notes.append(
            f"retired {said['time'][:10]}" + (f" by the {said['pool']} pool" if "pool" in said else "")
        )
    notes += [f"ineligible: {record.ineligible_reason}"] if record.ineligible_reason else []
    return [
        record.submission_id,
        f"{rating['rating']:.0f}" if rating else "-",
        f"{rating['low']:.0f} to {rating['high']:.0f}" if rating else "-",
        f"{rating['battles']:,}" if rating else "-",
        "-" if score is None else f"{score:.0%}",
        f"{record.latencies[0]['latency_mean']:.2f} s" if record.latencies else "-",
        "-" if record.gpu_counts is None else str(sum(record.gpu_counts.values())),
        ", ".join([record.status, *notes]),
        label_of(record),
    ]
