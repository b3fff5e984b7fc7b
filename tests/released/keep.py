"""`python -m tests.released.keep`: use this Paddock for real, and keep what it stored, named by its schema.

Run it once before each release that adds a schema. What it writes is never edited.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from paddock.registry.database import SCHEMAS
from paddock.store.artifacts import MANIFEST
from tests.end_to_end.installation import Installation, until
from tests.tiny_models import save_chat_model, save_judge, save_reward_model


def use(paddock, model):
    """Leaves a submission that is promoted, one inactive, one torn down and one failed, and battles."""
    short = {"model_repo": str(model), "max_output_tokens": 8, "stopping_words": []}
    confs = [
        short | {"best_of": 2, "model_name": "Élan's “tiny”"},
        short | {"best_of": 1, "quantization": "int4", "formatter": "vicuna"},
        short | {"best_of": 1, "quantization": "none", "ranking_group": "other"},
    ]
    names = [paddock.submit(conf, "--idempotency-key", n)["submission_id"] for n, conf in enumerate(confs)]
    paddock.wait(paddock.trigger({"model_repo": "team/typo", "top_p": 7}), code=1)
    for name in names:
        until(lambda name=name: all(map(paddock.record(name).get, ("profile", "family_friendly"))), 900)

    paddock.rest("POST", "dags/run_battles/dagRuns", {"logical_date": None})
    until(lambda: paddock.record(names[0])["num_battles"], 900)
    paddock.run("battles", "vote", paddock.json("battles", "ask", "-m", "Hello")["battle_id"], "left")
    paddock.run("battles", "ask", "-m", "Nobody votes on this one")
    paddock.run("keys", "create", "app")
    paddock.run("promote", names[0], "--as", "production")
    paddock.run("deactivate", names[1], "--wait")
    paddock.run("teardown", names[2], "--wait")


def keep(paddock, folder):
    folder.mkdir()
    records = paddock.json("list")
    live = next(record for record in records if record["status"] == "deployed")
    with closing(sqlite3.connect(paddock.home / "registry.db")) as registry:
        (folder / "registry.sql").write_text("".join(f"{line}\n" for line in registry.iterdump()))
    (folder / "records.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    paddock.run("battles", "export", folder / "battles.jsonl")
    shutil.copy(paddock.home / "store/artifacts" / live["artifact"] / MANIFEST, folder)
    shutil.copy(paddock.home / "services" / live["service_name"] / "spec.json", folder)


def main(scratch):
    paddock = Installation(
        scratch / "home",
        PADDOCK_MODEL_ROOTS=scratch,
        PADDOCK_DEFAULT_REWARD_REPO=save_reward_model(scratch / "team/reward"),
        PADDOCK_JUDGE_MODEL=save_judge(scratch / "team/judge", ["safe", "toxic"]),
        PADDOCK_STRESS_REQUESTS=1,
        PADDOCK_SCORE_MIN_SAMPLES=4,
        PADDOCK_SCORE_MAX_SAMPLES=4,
        PADDOCK_BATTLES_PER_RUN=4,
        OMP_NUM_THREADS=1,
    )
    try:
        paddock.up()
        use(paddock, save_chat_model(scratch / "team/tiny"))
    finally:
        paddock.run("down")
    keep(paddock, Path(__file__).with_name(SCHEMAS[-1]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="paddock-") as scratch:
        main(Path(scratch).resolve())
