import hmac
import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import SecretStr

from paddock.contracts.status import Status
from paddock.registry import submissions
from paddock.web import webhook
from tests.stand_ins.http import serving


@pytest.fixture
def receiver(site):
    """The requests that came, and the statuses with which the next are to be answered."""
    received, statuses = [], []

    def answer(request):
        received.append(request)
        return statuses.pop(0) if statuses else 200, {}, b""

    site.add(owner="before the webhook was set")
    with serving(answer) as url:
        site.settings.webhook_url, site.settings.webhook_secret = SecretStr(f"{url}/hush"), SecretStr("key")
        webhook.announce(site.settings)
        yield received, statuses


def go_live(site):
    model = site.add(status=Status.PENDING)
    with site.registry.transaction() as session:
        row = submissions.get(session, model)
        submissions.move(session, row, Status.PENDING, Status.DEPLOYED, actor="airflow", reason="passed")


def changes(received):
    return [(each["previous_status"], each["status"]) for each in (json.loads(one.body) for one in received)]


def test_each_change_is_posted_once_in_order_and_signed_by_any_number_of_servers(either_site, receiver):
    received, _ = receiver
    go_live(either_site)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(webhook.announce, [either_site.settings] * 4))
    assert changes(received) == [(None, "pending"), ("pending", "deployed")]
    signature = hmac.new(b"key", received[0].body, "sha256").hexdigest()
    assert received[0].headers["X-Paddock-Signature"] == f"sha256={signature}"


def test_a_post_is_tried_again_then_passed_over_and_the_url_is_never_logged(
    site, receiver, monkeypatch, caplog
):
    received, statuses = receiver
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(webhook, "PAUSES", (0,))
    statuses += [500, 302, 503]
    go_live(site)
    webhook.announce(site.settings)
    assert [status for _, status in changes(received)] == ["pending", "pending", "deployed", "deployed"]
    assert ("HTTP 302. It is passed over" in caplog.text, "hush" in caplog.text) == (True, False)


def test_a_failed_post_waits_its_pause(site, receiver):
    received, statuses = receiver
    statuses.append(500)
    go_live(site)
    for _ in range(2):
        webhook.announce(site.settings)
    assert len(received) == 1
