"""The part of the fault suite that is quick enough for every change."""

import pytest

from tests.faults.drill import FAULTS, Drill

pytestmark = pytest.mark.slow


def test_reconcile_clears_up_after_runs_that_lost_the_registry(open_site, tiny):
    with open_site("local") as site:
        drill = Drill(site, [], lambda stage: tiny)
        drill.hold(("upload", "deploy", "remove_services"))
        FAULTS["registry_away"](drill)
        assert site.breaches() != []
        drill.recover()
        assert site.breaches() == []
        assert drill.endings() == {
            "upload": "failed at upload",
            "deploy": "failed at deploy",
            "remove_services": "finished",
        }
