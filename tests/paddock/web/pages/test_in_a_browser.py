"""What only a browser shows: the script, and the layout on a phone. No Airflow runs."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from paddock.web.pages.lists import PAGE_ROWS
from tests.paddock.web.pages.fights import fight, retire_the_worse
from tests.paddock.web.site import listening
from tests.stand_ins.service import chat_service


@pytest.fixture(scope="module")
def browser():
    if not (path := os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium or Chrome on PATH, or its path in CHROMIUM")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser, site):
    """A tab that is signed in as the admin."""
    errors = []
    with listening(site.server) as url, browser.new_context(base_url=f"{url}/paddock/") as context:
        context.add_cookies([{"name": "_token", "value": "admin", "url": url}])
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
    assert errors == []


def test_ticks_outlast_a_page_and_a_group_is_shown_once_chosen(site, tab):
    oldest, *_, newest = (site.add() for _ in range(PAGE_ROWS + 1))
    apart = site.add(fields={"ranking_group": "poets"})
    tab.goto("")
    tab.get_by_label(f"Compare {newest}", exact=True).check()
    tab.get_by_role("link", name="Next").click()
    expect(tab.get_by_label(f"Untick {newest}")).to_be_visible()
    tab.get_by_label(f"Compare {oldest}", exact=True).check()
    tab.get_by_role("button", name="Compare the two ticked").click()
    expect(tab).to_have_url(re.compile(f"compare[?]id={newest}&id={oldest}$"))

    tab.go_back()
    tab.get_by_label("Group", exact=True).select_option("poets")
    expect(tab.get_by_label(f"Compare {apart}", exact=True)).to_be_visible()
    expect(tab.get_by_role("link", name="Export CSV")).to_have_attribute("href", re.compile("group=poets"))


@pytest.mark.parametrize("path", ["chat", "arena"])
def test_back_returns_to_the_conversation(site, tab, path):
    with chat_service(lambda _: "Aye") as (url, received):
        site.add(url=url), site.add(url=url)
        tab.goto(path)
        tab.get_by_text("The character", exact=True).click()
        tab.get_by_label("Its name").fill("Wren")
        tab.get_by_label("Your message").fill("One")
        tab.keyboard.press("Enter")
        if path == "arena":
            tab.get_by_role("button", name="Left is better").click()
        tab.get_by_role("log").get_by_role("link", name="team/model").click()
        expect(tab.locator("#status")).to_have_text("deployed")
        tab.go_back()
        expect(tab.get_by_role("log")).to_contain_text("Aye")
        tab.get_by_label("Your message").fill("Two")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("log")).to_contain_text("Two")
    history = [tuple(turn.values()) for turn in received[-1].conversation["chat_history"]]
    assert history == [("You", "One"), ("Wren", "Aye"), ("You", "Two")]


def test_a_retirement_notice_leads_to_a_lost_battle_and_its_reason(site, tab):
    retire_the_worse(site)
    tab.goto("")
    tab.get_by_role("link", name="Parrot").click()
    tab.locator("#retirement").get_by_role("link", name="See the battles behind it").click()
    expect(tab.locator(".battle").first).to_contain_text("lost against Wren")
    tab.get_by_role("link", name="Read the whole battle").first.click()
    expect(tab.locator("#reason")).to_have_text("The right reply only repeats the question.")


def test_the_pages_fit_a_phone(site, tab):
    long = "Long" * 30
    one, two = (site.add(fields={"model_name": long, "tags": {"odd": long}}) for _ in range(2))
    (battle,) = fight(site, one, two, ["left"], chat=long, said=long, reason=long)
    tab.set_viewport_size({"width": 360, "height": 740})
    lists = ("", "submissions", f"submissions/{one}/battles", f"compare?id={one}&id={two}")
    for path in (*lists, f"submissions/{one}", f"battles/{battle}", "groups", "chat"):
        tab.goto(path)
        edges = tab.locator("td, th, nav a, .card, select").evaluate_all(
            "all => all.map(e => e.getBoundingClientRect().right)"
        )
        assert 0 < max(edges) <= 360, path
