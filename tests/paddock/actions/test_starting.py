from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from paddock.actions.callers import Caller, Role
from paddock.actions.interface import Actions
from paddock.errors import Conflict, Failure, Refusal
from paddock.pipeline.core.step import Wait
from paddock.pipeline.core.subject import Skip
from paddock.pipeline.deactivate_model import Deactivate
from paddock.pipeline.promote_model import Promote
from paddock.pipeline.redeploy_model import Readmit
from paddock.pipeline.submit_model.build import Inspect, Quantize, Upload
from paddock.pipeline.submit_model.launch import Admit
from paddock.pipeline.teardown_model import Confirm, DeleteFiles, RemoveServices
from paddock.services import open_services
from tests.paddock.pipeline.runs import Run, perform
from tests.stand_ins.airflow import Airflow

pytestmark = pytest.mark.usefixtures("database")


@pytest.fixture
def airflow():
    return Airflow()


@pytest.fixture
def accept(settings, airflow):
    """Has an action accepted, and returns a function that performs steps of its run."""

    def accept(action, model, *arguments):
        caller = Caller("admin", Role.ADMIN, "admin")
        me = Actions(settings, caller, lambda: airflow.host.airflow(caller))
        me.services.has_addresses = True  # So that a promotion takes a run, as on a cluster.
        run_id = action(me, model.id, *arguments).run.run_id
        (conf,) = (run["conf"] for run in airflow.runs if run["id"] == run_id)
        return lambda *steps: perform(settings, *steps, run_id=run_id, **conf)

    return accept


def waiting(settings, tiny, name):
    run = Run(settings, name, tiny, quantization="none")
    with suppress(Skip):
        run(Inspect, Quantize)
    return run


def test_one_that_is_torn_down_while_it_waits_takes_no_room_before_its_teardown_runs(
    settings, live, tiny, accept
):
    serving, cancelled, next_in_line = live(), waiting(settings, tiny, "a"), waiting(settings, tiny, "b")
    settings.max_services = 1
    with pytest.raises(Wait):
        cancelled(Admit)
    accept(Actions.teardown, cancelled)
    serving.job(Deactivate)
    with pytest.raises(Skip):
        cancelled(Admit)
    assert (next_in_line(Admit), cancelled.record.status) == (None, "tearing_down")


def test_those_that_share_a_build_get_room_oldest_first_whichever_asks_first(settings, live, tiny):
    live()
    older, younger = waiting(settings, tiny, "a"), waiting(settings, tiny, "b")
    settings.max_services = 2
    with pytest.raises(Wait, match="number 2"):
        younger(Admit)
    assert older(Upload, Admit) is None


@pytest.mark.parametrize("cancel", [Actions.deactivate, Actions.teardown])
def test_a_redeploy_that_is_cancelled_before_its_run_starts_stays_so_and_leaves_an_event(
    live, accept, cancel
):
    model = live()
    model.job(Deactivate)
    redeploy = accept(Actions.redeploy, model)
    accept(cancel, model)
    with pytest.raises(Skip):
        redeploy(Readmit)
    assert (
        sum(each.reason.startswith("The redeploy did not happen: admin") for each in model.record.events) == 1
    )
    assert model.record.stage("readmit").state.is_over


def test_a_deactivation_whose_run_is_late_gives_way_to_a_later_redeploy(settings, live, accept, airflow):
    model = live()
    deactivation = accept(Actions.deactivate, model)
    assert model.record.status == "inactive"
    accept(Actions.redeploy, model), accept(Actions.redeploy, model)
    with pytest.raises(Skip):
        deactivation(Deactivate)
    assert list(open_services(settings.services_uri).created()) == [model.record.service_name]
    assert (model.record.stage("deactivate").state, len(airflow.runs)) == ("skipped", 2)


def test_of_a_teardown_and_a_promotion_at_once_one_is_refused_and_the_other_happens(live, accept):
    model = live()
    with ThreadPoolExecutor(2) as pool:
        teardown = pool.submit(accept, Actions.teardown, model)
        promotion = pool.submit(accept, Actions.promote, model, "production")
    assert {type(teardown.exception()), type(promotion.exception())} == {Conflict, type(None)}
    if promotion.exception():
        teardown.result()(RemoveServices, DeleteFiles, Confirm)
        assert model.record.status == "torndown"
    else:
        promotion.result()(Promote)
        assert list(model.record.aliases) == ["production"]


@pytest.mark.parametrize(("step", "asked"), [(RemoveServices, "teardown"), (Deactivate, "deactivation")])
def test_a_run_that_was_triggered_directly_and_is_refused_leaves_an_event(live, step, asked):
    model = live()
    model.job(Promote, name="production")
    with pytest.raises(Refusal):
        model.job(step)
    event = model.record.events[-1]
    assert (event.status, event.actor) == ("deployed", "admin")
    assert event.reason.startswith(f"The {asked} did not happen: {model.id} is promoted as production")


@pytest.mark.parametrize("action", [Actions.deactivate, Actions.redeploy, Actions.teardown])
@pytest.mark.parametrize(("trouble", "cause"), [("is_paused", "is paused"), ("refuses", "403")])
def test_an_action_whose_run_cannot_start_fails_and_changes_nothing(
    live, accept, airflow, action, trouble, cause
):
    model = live()
    before = model.record
    setattr(airflow, trouble, 403)
    with pytest.raises(Failure, match=cause):
        accept(action, model)
    assert (model.record, airflow.runs) == (before, [])
