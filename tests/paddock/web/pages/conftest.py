from html.parser import HTMLParser

import pytest


class Shown(HTMLParser):
    """A page as a browser reads it."""

    def __init__(self, response):
        super().__init__()
        self.status, self.location = response.status_code, response.headers.get("location")
        self.elements, self.text, self.form, self._select = [], "", {}, None
        self._area = None
        self.feed(response.text)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, attrs := dict(attrs)))
        if tag == "input" and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.form[attrs["name"]] = attrs.get("value", "on")
        elif tag == "textarea":
            self._area, self.form[attrs["name"]] = attrs["name"], ""
        elif tag == "select":
            self._select = attrs["name"]
        elif tag == "option" and self._select and ("selected" in attrs or self._select not in self.form):
            self.form[self._select] = attrs["value"]

    def handle_data(self, data):
        self.text += data
        if self._area:
            self.form[self._area] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._area = None

    def all(self, tag, attribute):
        return [attrs[attribute] for name, attrs in self.elements if name == tag and attribute in attrs]


class Visitor:
    """Signed in by a cookie, as a browser is."""

    def __init__(self, site, name):
        self.http = site.client(under="")
        self.http.cookies["_token"] = name
        self.http.headers["Sec-Fetch-Site"] = "same-origin"

    def open(self, path, **query):
        return Shown(self.http.get(path, params=query))

    def press(self, path, button, form=None, **fields):
        return Shown(self.http.post(path, data={**(form or {}), **fields, "do": button}))


@pytest.fixture
def visit(site):
    return lambda name: Visitor(site, name)


@pytest.fixture
def ada(visit):
    return visit("ada")
