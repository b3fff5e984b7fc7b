"""Requests made from the OpenAPI document, valid and not, get the answers that it describes."""

import re

import hypothesis
import schemathesis
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.paddock.web.site import listening
from tests.stand_ins.service import chat_service

CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def with_tuples_as_lists(part):
    """Say the same without `prefixItems`, which Schemathesis misreads in a response."""
    if items := part.pop("prefixItems", None):
        assert all(each == items[0] for each in items)
        part["items"] = items[0]
    return part


def test_no_generated_request_breaks_a_route(site, monkeypatch):
    # Setting a judge tries it, and a generated URL or repo must never be called.
    monkeypatch.setattr("paddock.actions.groups.try_judge", lambda judge, connections: judge)
    document = site.client("vic").get("/openapi.json").json(object_hook=with_tuples_as_lists)
    schema = schemathesis.openapi.from_dict(document)
    operations = [each.ok() for each in schema.get_all_operations()]
    with chat_service(lambda _: "hello") as (service, _), listening(site.app) as url:
        model, _ = site.add(url=service), site.add(url=service)
        for operation in operations:
            if operation.path != "/api/models/check":  # It would ask the Hub. It parses as `submit` does.
                fuzz(operation, url, model)
    assert len(operations) > 20


def fuzz(operation, base_url, model):
    cases = strategies.one_of(
        operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
    )

    @hypothesis.settings(max_examples=12, suppress_health_check=list(hypothesis.HealthCheck))
    @hypothesis.given(cases, strategies.booleans())
    def run(case, is_known):
        if is_known and "submission_id" in (case.path_parameters or {}):
            case.path_parameters["submission_id"] = model
        case.call_and_validate(base_url, headers={"Authorization": "Bearer admin"}, checks=CHECKS)

    run()


def test_the_openapi_page_loads_only_what_the_app_serves(site):
    client = site.client("vic")
    page = client.get("/docs")
    links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page.text)
    assert [client.get(page.url.join(link)).status_code for link in links if link != "data:,"] == [200] * 5
    assert any("theme.js" in link for link in links)
    assert "://" not in page.text
