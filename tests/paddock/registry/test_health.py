"""Real services under a real supervisor."""

import shutil
import time

import pytest

from paddock.doctor.installation import check_deployed
from paddock.errors import Failure
from paddock.pipeline.reconcile.steps import Compare, Missing
from paddock.registry import health, submissions
from paddock.registry.database import open_registry
from paddock.services import open_services
from paddock.services.supervisor import Supervisor
from paddock.system.connections import AMBIENT
from tests.paddock.pipeline.runs import due, perform
from tests.stand_ins.http import serving


@pytest.fixture
def supervise(settings):
    """Returns a function that tends the services, and notes their health, until a condition holds."""
    services = open_services(settings.services_uri)
    supervisor = Supervisor(services)

    def until(condition):
        deadline = time.monotonic() + 240
        while not condition():
            assert time.monotonic() < deadline
            supervisor.tend()
            health.note(open_registry(settings), services)
            time.sleep(0.2)

    yield until
    supervisor.stop()


def address(model):
    with model.registry.reading() as session:
        return health.address_of(model.settings, submissions.get(session, model.id))


def test_a_service_whose_port_is_taken_moves_and_no_chat_goes_to_the_other_program(settings, live, supervise):
    model, services = live(), open_services(settings.services_uri)
    old, name = model.record.predict_url, model.record.service_name
    with serving(lambda request: (200, {}, b"{}"), services.spec(name).port):
        assert services.state(name).phase == "starting"
        with pytest.raises(Failure, match="is down"):
            address(model)
        with pytest.raises(Failure, match="does not answer"):
            check_deployed(settings, AMBIENT)
        supervise(lambda: model.record.predict_url != old)
    assert (address(model), check_deployed(settings, AMBIENT)) == (model.record.predict_url, "1 answering")


def test_a_service_whose_files_have_moved_is_shown_as_down_until_it_is_repaired(
    settings, live, supervise, tmp_path
):
    model = live()
    settings.store_uri = shutil.move(settings.home / "store", tmp_path / "moved").as_uri()
    supervise(lambda: model.record.down)
    assert (model.record.status, due(settings, Missing)) == ("deployed", [])
    with pytest.raises(Failure, match=f"{model.id} is down. Its service exited"):
        check_deployed(settings, AMBIENT)
    settings.ready_timeout = 0.001
    assert due(settings, Missing) == [model.id]

    assert "where the store no longer is" in perform(settings, Compare).metrics["found"][0]
    supervise(lambda: not model.record.down)
    assert check_deployed(settings, AMBIENT) == "1 answering"
