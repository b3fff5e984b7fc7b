"""The client, against the app on a socket."""

import os
import subprocess
import sys

import pytest
from fastapi import Request, Response

from paddock.client import Client, Failure, NotFound, Refusal, connection, waiting
from paddock.embedded import configuration
from paddock.errors import Diagnosis
from paddock.registry import submissions, timeline
from paddock.settings.embedded import INSTANCE_FILE, Instance
from paddock.store.folder import FolderStore
from paddock.system.clock import now
from paddock.system.processes import ProcessId
from tests.paddock.web.site import listening
from tests.stand_ins.http import serving


@pytest.fixture
def url(site, monkeypatch):
    monkeypatch.setattr(waiting, "POLL_SECONDS", 0.001)
    monkeypatch.setattr(connection, "PAUSES", (0,))
    with listening(site.server) as url:
        yield url


def test_the_client_imports_nothing_heavy_even_to_find_the_embedded_paddock(settings):
    instance = Instance(mark="", launcher=ProcessId.of(os.getpid()), port=1, started=now(), model_roots=[])
    FolderStore(settings.home).save(INSTANCE_FILE, instance)
    configuration.login(settings, instance.port)
    code = "import sys, paddock.client; paddock.client.Client(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"airflow", "torch", "numpy", "sqlalchemy", "fastapi", "boto3"}.intersection(loaded.split())


def test_waiting_ends_in_the_failure_or_the_timeout_or_with_the_run(site, url):
    ada = Client(url, token="ada")
    with pytest.raises(TimeoutError):
        ada.submit("team/model", best_of=2, wait=True, timeout=0)
    site.airflow.state = "failed"
    with pytest.raises(Failure, match="ended unsettled"):
        ada.wait("team-model_v1")
    with site.registry.transaction() as session:
        cause = Diagnosis(fault="submitter", message="No weights.", advice="Upload them.")
        timeline.fail(session, submissions.get(session, "team-model_v1"), "inspect", cause, "airflow")
    with pytest.raises(Failure, match="failed at inspect: No weights"):
        ada.wait("team-model_v1")
    assert ada.get("team-model_v1").best_of == 2


def test_fields_are_laid_over_a_whole_submission(url):
    document = {"model_repo": "team/model", "generation_params": {"best_of": 4, "top_k": 5}}
    params = Client(url, token="ada").submit(document, best_of=2).generation_params
    assert (params["best_of"], params["top_k"], document["generation_params"]["best_of"]) == (2, 5, 4)


def test_an_expired_token_is_renewed_and_a_lost_answer_submits_once(site, monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0,))
    tokens, lost = iter(["expired", "ada"]), []
    site.server.post("/auth/token")(lambda: {"access_token": next(tokens)})

    @site.server.middleware("http")
    async def lose_one(request: Request, call_next):
        response = await call_next(request)
        if site.airflow.runs and not lost:
            lost.append(response)
            return Response(status_code=502)
        return response

    with listening(site.server) as url:
        assert Client(url, username="ada", password="p").submit("team/model").submission_id == "team-model_v1"
    assert (len(lost), len(site.airflow.runs)) == (1, 1)


def test_every_page_is_read_and_an_id_cannot_change_the_route(site, url, monkeypatch):
    monkeypatch.setattr(connection, "_PAGE", 2)
    ids, ada = [site.add() for _ in range(5)], Client(url, token="ada")
    assert [record.submission_id for record in ada.models()] == ids[::-1]
    for odd in ("..", "", f"{ids[0]}?x", "a/b"):
        with pytest.raises(NotFound):
            ada.get(odd)
    with pytest.raises(Refusal, match="PADDOCK_ADMINS"):
        ada.create_key("ios")


def test_an_export_that_breaks_off_fails_even_if_a_proxy_ends_it_cleanly():
    headers = {"Content-Type": "application/jsonl", "X-Total-Count": "2"}
    with (
        serving(lambda _: (200, headers, b"{}\n")) as url,
        pytest.raises(Failure, match="broke off after 1 rows"),
    ):
        list(Client(url, token="admin").export_battles())
