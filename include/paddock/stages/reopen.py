"""Find out whether pinned sources still open, so that what was made from them could be made again."""

from functools import cache

from paddock.contracts.artifacts import Pinned
from paddock.contracts.build import Reopened, ReopenRequest
from paddock.contracts.reports import Reporter
from paddock.errors import diagnose
from paddock.judging.sources import read_fitted
from paddock.stages.pinned import open_pinned, read_pinned


def run(request: ReopenRequest, progress: Reporter) -> Reopened:
    problem_of, problems = cache(_problem), {}
    for done, (name, sources) in enumerate(request.sources.items()):
        progress("opening sources", done, len(request.sources))
        problems[name] = next(filter(None, (problem_of(each.model_dump_json()) for each in sources)), None)
    return Reopened(problems=problems)


def _problem(pinned: str) -> str | None:
    try:
        # Paddock's own downloads prove nothing, since they go with the teardown.
        files = Pinned.model_validate_json(pinned)
        fitted = read_fitted(open_pinned(files, keep_downloads=False))
        for model in fitted.models.values() if fitted else [files]:
            read_pinned(model, keep_downloads=False)
    except Exception as error:  # Whatever the doubt, the artifact stays.
        return diagnose(error).message
    return None
