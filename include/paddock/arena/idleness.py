"""Decide which models have gone unused for too long."""

from collections.abc import Container, Mapping

from paddock.arena.retirement import Decision


def idle(hours: Mapping[str, float], protected: Container[str], limit: float) -> list[Decision]:
    """Choose the models to retire because they have been unused for `limit` hours.

    `hours` gives the idle time of each model that the group still has. One model always stays.
    """
    names = sorted(
        (name for name in hours if hours[name] >= limit and name not in protected), key=hours.__getitem__
    )
    return [
        Decision(
            name,
            f"Retired after {hours[name]:.1f} hours with no battle and no chat; the limit is {limit:g}.",
            {"reason": "idle", "idle_hours": hours[name], "limit": limit},
        )
        for name in (names[1:] if len(names) == len(hours) else names)
    ]
