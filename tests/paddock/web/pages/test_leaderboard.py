import csv

from paddock.contracts.status import Pool, Status
from paddock.registry.tables import RatingRow
from paddock.web.pages.lists import PAGE_ROWS


def rate(site, name, rating, pool=Pool.JUDGED):
    figures = {"rating": rating, "low": rating - 20, "high": rating + 20, "battles": 8, "wins": 2, "ties": 0}
    with site.registry.transaction() as session:
        session.add(
            RatingRow(ranking_group="single", pool=pool, name=name, decides=True, flags=[], **figures)
        )


def listed(shown):
    return [label.removeprefix("Compare ") for label in shown.all("input", "aria-label") if "_v" in label]


def exported(visitor, **query):
    text = visitor.http.get("/leaderboard.csv", params=query).content.decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def test_it_ranks_each_pool_and_group_apart_and_the_ineligible_last(either_site, ada):
    site = either_site
    weak, strong, unrated = site.add(), site.add("bob", Status.INACTIVE), site.add()
    barred = site.add(ineligible_reason="max_output_tokens!=64")
    apart, failed = site.add(fields={"ranking_group": "other"}), site.add(status=Status.FAILED)
    for name, judged, voted in ((weak, 990, 1100), (strong, 1010, 900), (barred, 1200, 1200)):
        rate(site, name, judged)
        rate(site, name, voted, Pool.PEOPLE)

    assert listed(board := ada.open("/")) == [strong, weak, unrated, barred]
    assert "ineligible: max_output_tokens!=64" in board.text
    assert "95% interval 990 to 1030" in board.all("svg", "aria-label")
    assert listed(ada.open("/", pool="people")) == [weak, strong, unrated, barred]
    assert listed(ada.open("/", reverse="true")) == [weak, strong, unrated, barred]
    assert listed(ada.open("/", group="other")) == [apart]
    assert listed(ada.open("/", q="BOB", status="")) == listed(ada.open("/", status="inactive")) == [strong]
    assert failed in ada.open("/submissions", status="failed").text

    mine = [(row["submission_id"], row["rank"], row["win_ratio"]) for row in exported(ada, mine="true")]
    assert mine == [(weak, "2", "0.25"), (unrated, "", ""), (barred, "", "0.25")]


def test_pages_keep_their_filters_and_the_export_has_them_all(site, ada):
    ids = [site.add() for _ in range(PAGE_ROWS + 2)]
    first = ada.open("/", sort="name", q="team")
    (following,) = (attrs["href"] for _, attrs in first.elements if attrs.get("rel") == "next")
    assert following == "/paddock/?sort=name&q=team&page=2"
    assert listed(first) + listed(ada.open("/", sort="name", q="team", page=99)) == sorted(ids)
    assert len(exported(ada, page=2)) == len(ids)
