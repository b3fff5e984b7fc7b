import json
from contextlib import contextmanager

import pytest

from tests.cluster import node as nodes
from tests.cluster.conftest import shared_node  # noqa: F401
from tests.faults.gate import VARIABLE, gating
from tests.faults.sites import ClusterSite, Site
from tests.stand_ins.guard import guard_model


@pytest.fixture(scope="module")
def open_site(request, tmp_path_factory, models):
    """A stand-in judges the scores and the battles. All else is real."""

    def judge(body):
        return "A" if "<candidate_A>" in json.dumps(body) else "safe"

    @contextmanager
    def open_site(mode):
        folder = tmp_path_factory.mktemp(mode)
        with gating() as gate, guard_model(judge) as (url, _), pytest.MonkeyPatch.context() as patch:
            if mode == "local":
                site = Site(folder, gate, url, models)
            else:
                patch.setattr(nodes, "_PASSED_ON", (*nodes._PASSED_ON, VARIABLE))
                site = ClusterSite(folder, gate, url, request.getfixturevalue("shared_node"))
                site.node.write_templates()
            with site.on_a_disk_of_its_own():
                site.make_room(2)
                with site.running():
                    site.connect()
                    site.wait_until_at_rest()  # Each scheduled DAG runs once as Airflow starts.
                    yield site

    return open_site
