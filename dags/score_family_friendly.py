"""
### Score a model for family-friendliness

Sends role-play chats to a deployed model and has a judge rate each reply. Going live starts it; trigger it to
score a model again. `score` returns the family-friendly share, its standard error and the sample count.

#### When it fails

The model stays deployed, and keeps any score it had. `paddock show ID` gives the reason.

| cause | what to do |
|---|---|
| too many requests failed | read `paddock logs ID --service`, then trigger it again |
| the judge cannot be loaded or reached | check the `PADDOCK_JUDGE_…` settings |
| it was stopped | trigger it again: it resumes where it was |

A deferred `score` is waiting for its turn, so that it does not spoil a profile.
"""

from paddock.pipeline.score_family_friendly import EndScore, Score
from paddock_airflow.form import submission_id_form
from paddock_airflow.tasks import bookkeeping, paddock_dag, stage

with paddock_dag(
    "score_family_friendly",
    "Measure the share of a model's replies that are family-friendly",
    __doc__,
    params=submission_id_form(),
) as dag:
    stage(Score) >> bookkeeping(EndScore).as_teardown(on_failure_fail_dagrun=True)
