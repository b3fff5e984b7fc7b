import os
import sys
from contextlib import suppress
from unittest.mock import Mock

import pytest

from paddock.contracts.measures import ProfileRequest
from paddock.contracts.reports import PROGRESS, Progress
from paddock.errors import Failure, Overran
from paddock.runners import processes
from paddock.runners.interface import Order
from paddock.store.folder import FolderStore
from tests.faults.sites import tmpfs
from tests.stand_ins.service import chat_service


def test_the_log_says_where_a_stage_was_when_its_time_ran_out(tmp_path, monkeypatch):
    documents, watcher = FolderStore(tmp_path / "stage"), Mock()

    def hanging(*_):
        documents.save(PROGRESS, Progress(note="trying the formatter"))
        return [sys.executable, "-c", "import time; time.sleep(600)"]

    monkeypatch.setattr(processes, "python_module", hanging)
    request = ProfileRequest(predict_url="unused", requests_per_client=1, timeout=1)
    with pytest.raises(Overran, match="did not finish within 0 s"):
        processes.run_in_subprocess(request, documents, Order("a_v1", "profile", watcher, timeout=0), {})
    watcher.log.assert_called_with("It was ended at: trying the formatter")


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a tmpfs needs root")
def test_a_stage_whose_disk_fills_up_says_so(tmp_path):
    def fill_the_disk(_):
        with suppress(OSError), (tmp_path / "ballast").open("ab", buffering=0) as ballast:
            while True:
                ballast.write(bytes(4096))
        return "A reply."

    with tmpfs(tmp_path, "size=1m"), chat_service(fill_the_disk) as (url, _):
        request = ProfileRequest(predict_url=url, requests_per_client=1, timeout=30)
        with pytest.raises(Failure, match=r"The disk is full\. No space left on device for "):
            processes.run_in_subprocess(
                request, FolderStore(tmp_path / "stage"), Order("a_v1", "profile"), {}
            )
