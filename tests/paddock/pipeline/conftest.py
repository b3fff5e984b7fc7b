from itertools import count

import pytest

from tests.paddock.pipeline.runs import Run


@pytest.fixture
def live(settings, tiny):
    """Makes deployed submissions."""
    settings.max_services, numbers = 20, count()

    def live(folder=tiny, predict_url=None, **fields):
        return Run(settings, f"run-{next(numbers)}", folder, **{"quantization": "none"} | fields).go_live(
            predict_url
        )

    return live
