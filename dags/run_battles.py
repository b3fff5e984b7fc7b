"""
### Run model-judged battles

In each ranking group, pairs the deployed, eligible models whose places are most in doubt, has both answer one
chat, and asks the group's judge. With `again`, it has a group's stored replies judged instead. `pair` is
skipped when no group needs battles. People's votes are a pool of their own.

#### When it fails

The verdicts that were reached are kept, none is counted twice, and the next run starts afresh. A service's
error voids a battle; it is no loss.

| cause | what to do |
|---|---|
| every battle is void | the log of `battle` names the service or the judge that gave no answer |
| the judge or the chats cannot be read | `paddock doctor` names the group and the setting |
"""

from airflow.sdk import chain

from paddock.pipeline.run_battles.pair import Pair
from paddock.pipeline.run_battles.steps import Battle, EndBattles
from paddock.settings import Settings
from paddock_airflow.battles_form import battles_form
from paddock_airflow.tasks import bookkeeping, paddock_dag, stage

with paddock_dag(
    "run_battles",
    "Have deployed models battle before a judge, and rate them",
    __doc__,
    battles_form(),
    Settings.load().battles_every,
) as dag:
    chain(bookkeeping(Pair), stage(Battle), bookkeeping(EndBattles).as_teardown())
