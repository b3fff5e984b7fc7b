import pytest

from paddock.pipeline.core.dag_run import DagRun
from paddock.pipeline.core.subject import Skip
from paddock.pipeline.promote_model import EndPromotion, Promote
from paddock.registry.records import read_record
from tests.paddock.pipeline.runs import perform


def test_a_run_that_is_cut_short_fails_and_leaves_the_name_where_it_was(site):
    old, new = site.add(), site.add()
    perform(site.settings, Promote, submission_id=old, name="production")
    conf = {"submission_id": new, "name": "production"}
    (cancelled := Promote.of_run(site.settings, DagRun("run", "admin", conf))).begin()
    assert "ended before the name was moved" in perform(site.settings, EndPromotion, **conf).failure.message
    with pytest.raises(Skip):  # Its worker may outlive the run, and learn only now that its stage is over.
        cancelled.complete(lambda: None)
    assert read_record(site.registry, "production").submission_id == old
    assert "promotion did not happen" in read_record(site.registry, new).events[-1].reason
    assert site.client("ada").post(f"/models/{new}/unpin").is_success


def test_a_run_that_did_what_it_was_asked_has_nothing_to_clean_up(site):
    old, new = site.add(), site.add()
    for model, conf in (
        (old, {}),
        (new, {"share": 10}),
        (old, {"action": "rollback"}),
        (old, {"action": "remove"}),
    ):
        with pytest.raises(Skip):
            perform(site.settings, Promote, EndPromotion, submission_id=model, name="production", **conf)
    assert read_record(site.registry, new).aliases == {}
