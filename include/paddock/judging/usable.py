"""Check quickly, without loading a model, that a judge of battles can be used."""

import os
import re
from contextlib import closing

from paddock.contracts.conversation import Conversation
from paddock.contracts.judges import BUILT_IN_JUDGE, BattleJudge, Case
from paddock.errors import Failure, Refusal
from paddock.judging.chat_judge import ChatJudge, NoVerdict
from paddock.judging.endpoint import KEY
from paddock.judging.sources import count_parameters, formatter_for, open_part, read_fitted
from quantizer.errors import UnusableModel
from quantizer.sources import open_source

_GREETING = Case(
    conversation=Conversation().then("You", "Hello!"), left_reply="Hello! How are you?", right_reply="No."
)
_WANTS_A_KEY = re.compile(r" answered HTTP 40[13]:")


def require_usable(spec: BattleJudge, key: str | None = None) -> BattleJudge:
    """Refuse a judge that cannot be opened or does not answer. Return it with its model's size filled in.

    An endpoint is sent `key`, or else the environment's. Only stages may have the installation's, so an
    endpoint that asks for a key when there is none here counts as answering.
    """
    try:
        if not spec.url:
            return spec.model_copy(update={"parameters": _parameters(spec)})
        with closing(ChatJudge(spec, key, patient=False)) as judge:
            judge.verdict(_GREETING)
    except UnusableModel as error:
        raise Refusal(f"judge: {error.cause} {error.advice}") from None
    except (NoVerdict, Failure) as error:
        has_key = os.environ.get(KEY) if key is None else key
        if has_key or not _WANTS_A_KEY.search(str(error)):
            raise Refusal(f"judge: {' '.join(str(error).split())}") from None
    return spec


def _parameters(spec: BattleJudge) -> int:
    if spec.model == BUILT_IN_JUDGE:
        return 0
    source = open_source(spec.model)
    if fitted := read_fitted(source):
        return count_parameters(open_part(fitted.over)) if fitted.over else 0
    formatter_for(source, spec.formatter)
    return count_parameters(source)
