"""Check that a judge of battles can be used, with the credentials that its battles will have."""

from paddock.contracts.battles import TryJudgeRequest
from paddock.contracts.judges import BattleJudge
from paddock.contracts.reports import Reporter
from paddock.judging.usable import require_usable


def run(request: TryJudgeRequest, progress: Reporter) -> BattleJudge:
    return require_usable(request.judge)
