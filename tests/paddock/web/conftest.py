import pytest

from paddock.web import refitting
from tests.paddock.web.site import Site


@pytest.fixture
def site(settings, monkeypatch):
    """On SQLite."""
    monkeypatch.setattr(refitting, "DELAY_SECONDS", 0.05)
    return Site(settings)


@pytest.fixture
def either_site(database, site):
    """On SQLite, and on PostgreSQL."""
    return site
