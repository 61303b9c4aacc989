# SPDX-License-Identifier: MIT
"""Follows every link and submits every form, as each role, on a filled fleet."""

import urllib.parse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Any

import pytest
from flask.testing import FlaskClient

from harness import processes
from utiles_dashboard import clock

from . import filled
from .support import PASSWORD, Clock, Dashboard, submit

# Pages that differ only in the values of their parameters are visited this often.
ALIKE = 2
# These take away what other forms need, so they come last, in this order.
LAST = ("rejoin", "/revoke", "/remove", "/account", "/logout")


@dataclass
class Form:
    method: str
    url: str
    fields: dict[str, str] = field(default_factory=dict)
    # Each option of a list, and each named button.
    choices: list[tuple[str, str]] = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self, url: str, text: str, typed: dict[str, str]) -> None:
        super().__init__()
        self.url, self.typed = url, typed
        self.links: list[str] = []
        self.forms: list[Form] = []
        self._select = self._ticked = ""
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        name, value = given.get("name", ""), given.get("value", "")
        target = given.get("href") or given.get("src") or given.get("action") or ""
        url = urllib.parse.urldefrag(urllib.parse.urljoin(self.url, target)).url
        if tag == "form":
            ticked = {"id": self._ticked} if given.get("id") == "bulk" else {}
            self.forms.append(Form(given.get("method", "get").upper(), url, ticked))
        elif target:
            self.links.append(url)
        elif "form" in given:
            self._ticked = value
        elif tag in ("select", "datalist"):
            self._select = name
        elif tag == "option" and self._select and "value" in given:
            self.forms[-1].fields.setdefault(self._select, value)
            self.forms[-1].choices.append((self._select, value))
        elif tag == "button" and name:
            self.forms[-1].choices.append((name, value))
        elif tag in ("input", "textarea") and name:
            is_off = given.get("type") == "checkbox" and "checked" not in given
            if not is_off:
                self.forms[-1].fields[name] = value or self.typed.get(name, "")


class Crawler:
    def __init__(self, dashboard: Dashboard, client: FlaskClient) -> None:
        self.client = client
        self.routes = dashboard.app.url_map.bind("localhost")
        self.reached: set[tuple[str, str]] = set()
        self.posts: dict[tuple[str, ...], Form] = {}
        self._visits: Counter[Any] = Counter()
        self._seen: set[str] = set()
        # Nothing listens there.
        nowhere = f"127.0.0.1:{processes.free_port()}"
        self.typed = {
            **dict.fromkeys(("name", "note", "value", "q"), "pump"),
            **dict.fromkeys(("current", "new", "again"), PASSWORD),
            **dict.fromkeys(("sender", "recipients"), "ops@example.org"),
            "url": f"https://{nowhere}",
            "server": nowhere,
        }

    def endpoint(self, url: str, method: str = "GET") -> str:
        return str(self.routes.match(urllib.parse.unquote(url.partition("?")[0]), method)[0])

    def crawl(self) -> None:
        queue = ["/"]
        while queue:
            url = queue.pop(0)
            query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(url).query))
            endpoint = self.endpoint(url)
            # Every fault and device has a visit, and every choice of a filter by itself.
            kind = url if len(query) <= ("list" in endpoint) else (endpoint, *sorted(query)[-2:])
            if url in self._seen or self._visits[kind] >= ALIKE:
                continue
            self._seen.add(url)
            self._visits[kind] += 1
            with self.client.get(url) as response:
                assert response.status_code == 200, url
                self.reached.add(("GET", endpoint))
                if response.mimetype == "text/html":
                    queue += self._read(Page(url, response.get_data(as_text=True), self.typed))

    def _read(self, page: Page) -> Iterator[str]:
        yield from page.links
        for form in page.forms:
            if form.method == "POST":
                kind = self.endpoint(form.url, "POST"), form.fields.get("type", "")
                self.posts.setdefault((*kind, str(form.choices)), form)
            elif "?" not in page.url:
                for pair in (("q", "pump"), *form.choices):
                    yield f"{form.url}?{urllib.parse.urlencode([pair])}"

    def submit_all(self) -> Iterator[tuple[str, int]]:
        def turn(form: Form) -> int:
            return max((n for n, end in enumerate(LAST, 1) if form.url.endswith(end)), default=0)

        for number, form in enumerate(sorted(self.posts.values(), key=turn)):
            for choice in [dict([pair]) for pair in form.choices] or [{}]:
                fields = form.fields | choice | {"role": "viewer"}
                if "/settings/" in form.url and "name" in fields:
                    fields["name"] = f"name{number}"
                response = submit(self.client, form.url, **fields)
                self.reached.add(("POST", endpoint := self.endpoint(form.url, "POST")))
                yield endpoint, response.status_code
                if response.location:
                    assert self.client.get(response.location).status_code == 200, form.url


@pytest.mark.parametrize("role", ["viewer", "admin"])
def test_every_link_and_form(dashboard: Dashboard, time: Clock, role: str) -> None:
    filled.fill(dashboard, lambda: time.advance(clock.SECOND))
    crawler = Crawler(dashboard, dashboard.browser(role))
    crawler.crawl()
    failed = {(endpoint, status) for endpoint, status in crawler.submit_all() if status >= 400}
    if role == "viewer":
        assert not failed
        assert {name for method, name in crawler.reached if method == "POST"} == {
            "account.password",
            "account.logout",
        }
        return
    # These devices are in a rollout already, or cannot be updated.
    assert failed == {("notifications.send_test", 400), ("updates.start", 409)}
    for_people = {
        (method, rule.endpoint)
        for rule in dashboard.app.url_map.iter_rules()
        for method in (rule.methods or set()) & {"GET", "POST"}
        if not rule.rule.startswith(("/api/", "/prometheus/", "/metrics", "/healthz", "/login"))
    }
    assert for_people - crawler.reached == set()
