"""The trigger form of `run_battles`."""

from airflow.sdk import Param

from paddock.contracts.groups import MAX_BATTLES_PER_ROUND


def battles_form() -> dict[str, Param]:
    return {
        "group": Param(
            None, type=["null", "string"], title="Ranking group", description="Left out, every group."
        ),
        "count": Param(
            None,
            type=["null", "integer"],
            minimum=1,
            maximum=MAX_BATTLES_PER_ROUND,
            title="Battles",
            description="How many to hold, even past the quota. Left out, as many as a scheduled run holds.",
        ),
        "again": Param(
            False,
            type="boolean",
            title="Judge again",
            description="Have the group's judge read its stored replies. No model is asked.",
        ),
    }
