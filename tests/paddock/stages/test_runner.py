import sys
from unittest.mock import Mock

import pytest

from paddock.errors import Overran
from paddock.reports import PROGRESS, Progress
from paddock.stages import runner
from paddock.stages.contracts import ProfileRequest
from paddock.store.folder import FolderStore


def test_the_log_says_where_a_stage_was_when_its_time_ran_out(tmp_path, monkeypatch):
    documents, watcher = FolderStore(tmp_path / "stage"), Mock()

    def hanging(*_):
        documents.save(PROGRESS, Progress(note="trying the formatter"))
        return [sys.executable, "-c", "import time; time.sleep(600)"]

    monkeypatch.setattr(runner, "python_module", hanging)
    request = ProfileRequest(predict_url="unused", requests_per_client=1, timeout=1)
    with pytest.raises(Overran, match="did not finish within 0 s"):
        runner.run_in_subprocess(request, documents, watcher, timeout=0)
    watcher.log.assert_called_with("It was ended at: trying the formatter")
