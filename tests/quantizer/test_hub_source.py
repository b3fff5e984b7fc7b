"""Ranges of a file, from stand-ins for the Hub's resolver and for the host that it redirects to."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from quantizer.errors import HubUnavailable, UnusableModel
from quantizer.sources import open_source
from quantizer.templates import template_files
from tests.stand_ins.http import serving
from tests.stand_ins.hub import COMMIT, TOKEN, Hub

FILE = "model.safetensors"


class Redirecting:
    def __init__(self, folder):
        self.hub, self.resolved, self.expired, self.refusals, self.tokens = Hub(folder), 0, 0, [], set()
        self.folder = folder

    def resolve(self, request):
        if self.refusals:
            return *self.refusals.pop(0), b""
        if not request.path.endswith(FILE):
            return self.hub(request)
        self.resolved += 1
        size = (self.folder / FILE).stat().st_size
        linked = {"X-Repo-Commit": COMMIT, "X-Linked-Etag": '"0"', "X-Linked-Size": size}
        return 302, {"Location": f"{self.host}{request.path}?signature={self.resolved}", **linked}, b""

    def serve(self, request):
        self.tokens.add(request.headers.get("Authorization"))
        request.path, _, signature = request.path.partition("?signature=")
        return self.hub(request) if int(signature) > self.expired else (403, {}, b"")


@pytest.fixture
def hub(copy, tmp_path, monkeypatch):
    hub = Redirecting(copy)
    hub.waits = []
    monkeypatch.setattr("tenacity.nap.time.sleep", hub.waits.append)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    with serving(hub.resolve) as url, serving(hub.serve) as hub.host:
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        yield hub


def test_a_file_is_resolved_once_and_again_when_its_address_expires(hub, copy):
    source, expected = open_source("team/open"), (copy / FILE).read_bytes()[:1600]
    for resolved in (1, 2):
        with ThreadPoolExecutor(8) as pool:
            assert b"".join(pool.map(lambda at: source.read(FILE, at, 100), range(0, 1600, 100))) == expected
        assert hub.resolved == resolved
        hub.expired = resolved
    assert hub.tokens == {None}


@pytest.mark.parametrize("headers", [{"RateLimit": '"resolvers";r=0;t=240'}, {"Retry-After": "240"}])
def test_a_rate_limit_is_waited_out(hub, headers):
    hub.refusals = [(429, headers)]
    source = open_source("team/open")
    hub.refusals = [(429, headers), (503, {})]
    assert len(source.read(FILE, 0, 8)) == 8
    assert hub.waits == [241, 241, 1]


def test_a_wait_that_is_too_long_is_not_begun(hub):
    source = open_source("team/open")
    hub.refusals = [(429, {"Retry-After": "3600"})]
    with pytest.raises(HubUnavailable, match="429"):
        source.read(FILE, 0, 8)
    assert hub.waits == []


def test_a_gated_file_is_refused_at_once(hub):
    source = open_source("team/open")
    hub.refusals = [(401, {"X-Error-Code": "GatedRepo"})]
    with pytest.raises(UnusableModel, match="is gated"):
        source.read(FILE, 0, 8)


def test_a_template_in_its_subfolder_is_found(hub, copy):
    (copy / "additional_chat_templates").mkdir()
    (copy / "additional_chat_templates/default.jinja").write_text("the named one")
    assert template_files(open_source("team/open")) == {"chat_template.jinja": b"the named one"}


@pytest.mark.parametrize("way", ["a range", "the whole file"])
def test_a_download_that_breaks_off_is_asked_for_again(hub, copy, way):
    source, whole, cuts = open_source("team/open"), (copy / FILE).read_bytes(), [True, True]
    intact = hub.hub

    def cutting(request):
        status, headers, body = intact(request)
        if request.command == "GET" and cuts and cuts.pop():
            return status, headers | {"Content-Length": len(body)}, body[: len(body) // 2]
        return status, headers, body

    hub.hub = cutting
    read = source.read(FILE, 0, len(whole)) if way == "a range" else source.fetch(FILE).read_bytes()
    assert (read, cuts) == (whole, [])
