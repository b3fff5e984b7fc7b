"""Choose the data, titles and notes of each plot."""

from collections.abc import Iterable, Mapping, Sequence

from paddock.contracts.api import RatingPoint
from paddock.contracts.record import Record
from paddock.web.pages.figures import counted, moment
from paddock.web.pages.plots import Plot, Point, Series
from paddock.web.pages.standings import Standing

_LATENCIES = {"latency_mean": "mean", "latency_p90": "90th percentile", "latency_p50": "median"}
_MOST_POINTS = 120  # Of a rating's history. More would not be seen.


def stress(records: Mapping[str, Record]) -> Plot | None:
    def points(record: Record) -> list[Point]:
        stage = record.stage("stress_check")
        seconds = ((stage and stage.metrics) or {}).get("percentiles", {})
        return sorted(Point(int(rank), each, f"p{rank}: {each:.2f} s") for rank, each in seconds.items())

    series = (Series(name, points(record)) for name, record in records.items())
    return Plot.of("Percentile", "Latency, s", series, from_zero=True)


def profile(record: Record) -> Plot | None:
    series = (Series(name, _levels(record, key)) for key, name in _LATENCIES.items())
    return Plot.of("Clients at once", "Latency, s", series, from_zero=True)


def profiles(records: Mapping[str, Record]) -> Plot | None:
    series = (Series(name, _levels(record, "latency_mean")) for name, record in records.items())
    return Plot.of("Clients at once", "Mean latency, s", series, from_zero=True)


def ratings_over_time(histories: Mapping[str, Sequence[RatingPoint]]) -> Plot | None:
    def points(history: Sequence[RatingPoint]) -> Iterable[Point]:
        for fit in history[:: -(1 + len(history) // _MOST_POINTS)][::-1]:  # Thinned from the latest back.
            note = f"{fit.rating:.0f} after {counted(fit.battles, 'battle')}, {moment(fit.time)}"
            yield Point(fit.time.timestamp(), fit.rating, note, (fit.low, fit.high))

    series = (Series(name, list(points(history))) for name, history in histories.items())
    return Plot.of("Time, UTC", "Rating", series, over_time=True)


def rating_against_latency(best: Sequence[Standing], listed: Iterable[Standing]) -> Plot | None:
    """Plot the group's best for their speed, and in grey the other models that are listed."""
    frontier = [point for each in best if (point := _placed(each))]
    others = [point._replace(label=None) for each in listed if each not in best and (point := _placed(each))]
    series = [
        Series("best for their speed, of the whole group", frontier, joined=False),
        Series("others on this page", others, joined=False, is_minor=True),
    ]
    return Plot.of("Mean latency at one client, s", "Rating", series, width=1200)


def _placed(row: Standing) -> Point | None:
    if not row.rank or row.rating is None or row.low is None or row.high is None or row.latency_mean is None:
        return None
    note = f"{row.name} ({row.submission_id}): {row.rating:.0f}, {row.latency_mean:.2f} s"
    return Point(row.latency_mean, row.rating, note, (row.low, row.high), row.submission_id, f"#{row.rank}")


def _levels(record: Record, key: str) -> list[Point]:
    return [
        Point(
            level["batch_size"],
            level[key],
            f"{level[key]:.2f} s at {level['batch_size']}; {level['throughput']:.2f} replies a second",
        )
        for level in record.latencies or []
    ]
