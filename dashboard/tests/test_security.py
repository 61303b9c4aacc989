# SPDX-License-Identifier: MIT
import re
from collections.abc import Iterator

import pytest

from harness.reports import address, process, state, violation
from utiles_dashboard import credentials
from utiles_dashboard.web import create_app

from .conftest import NewSettings, Start
from .support import PASSWORD, Clock, Dashboard, bearer, submit, words
from .updating import Rollout, Updatable

PUBLIC = {"/healthz", "/login", "/static/<path:filename>"}
FOR_ADMINS = ("/settings", "/provision", "/api/v1/symbols", "/api/v1/refusals", "/api/v1/audit")
OWN_ACCOUNT = {"/account", "/logout"}


def routes(dashboard: Dashboard) -> Iterator[tuple[str, str]]:
    """Every private route, so that a new one is tested too."""
    device = dashboard.device()
    device.send(violation(), state=state(process()))
    device.send_metrics(b"a 1\n")
    Updatable(dashboard)
    Rollout(dashboard)
    for rule in dashboard.app.url_map.iter_rules():
        if rule.rule not in PUBLIC and not rule.endpoint.startswith("device_api."):
            path = re.sub(r"<.*?>", "1", rule.rule.replace("<uid>", device.uid))
            yield from ((method, path) for method in (rule.methods or set()) - {"HEAD", "OPTIONS"})


def test_nothing_is_shown_or_changed_without_a_login(plain: Dashboard) -> None:
    admin, stranger = plain.browser(), plain.app.test_client()
    for method, path in routes(plain):
        response = (
            submit(stranger, path) if method == "POST" else stranger.open(path, method=method)
        )
        assert response.status_code == 401 or response.location.startswith("/login"), path
        if method == "GET":
            assert admin.get(path).status_code == 200, path
    assert stranger.get("/healthz").get_json() == {"status": "ok"}


def test_there_is_no_default_account(plain: Dashboard) -> None:
    assert "There is no account yet" in words(plain.client.get("/login"))
    assert submit(plain.client, "/login", name="admin", password="admin").status_code == 403


def test_a_viewer_changes_nothing(plain: Dashboard) -> None:
    viewer, admin = plain.browser("viewer"), plain.browser("admin")
    key = bearer(credentials.create_key(plain.db, "reader", "viewer"))
    for method, path in sorted(routes(plain)):
        if method == "GET":
            expected = 403 if path.startswith(FOR_ADMINS) else 200
            assert viewer.get(path).status_code == expected, path
        elif path.startswith("/api/"):
            assert viewer.open(path, method=method, headers=key).status_code == 403, path
            assert viewer.open(path, method=method, headers=plain.admin).status_code != 403, path
        elif path not in OWN_ACCOUNT:
            assert submit(viewer, path).status_code == 403, path
            assert submit(admin, path).status_code != 403, path


def test_a_cookie_alone_changes_nothing(plain: Dashboard) -> None:
    admin = plain.browser()
    for method, path in routes(plain):
        if method != "GET":
            response = admin.open(path, method=method, data={"state": "resolved"})
            assert response.status_code == 401 or "came from another site" in response.text, path
    assert plain.faults()[0]["state"] == "open"
    submit(admin, "/faults/1/state", state="resolved")
    assert plain.faults()[0]["resolved_by"] == "admin"


@pytest.mark.parametrize("how", ["logout", "password", "removal", "expiry"])
def test_a_copied_cookie_ends_with_its_session(dashboard: Dashboard, time: Clock, how: str) -> None:
    browser, copy = dashboard.browser(), dashboard.app.test_client()
    cookie = browser.get_cookie("utiles")
    assert cookie
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    copy.set_cookie("utiles", cookie.value)
    assert copy.get("/").status_code == 200
    if how == "logout":
        submit(browser, "/logout")
    elif how == "password":
        new = {"new": "x" * 12, "again": "x" * 12}
        assert submit(browser, "/account", current="wrong", **new).status_code == 400
        submit(browser, "/account", current=PASSWORD, **new)
        assert browser.get("/").status_code == 200
    elif how == "removal":
        credentials.remove_user(dashboard.db, "admin")
    else:
        time.advance(credentials.SESSION_LIFETIME)
    assert copy.get("/").status_code == 302


def test_guessing_is_limited(dashboard: Dashboard, time: Clock) -> None:
    credentials.add_user(dashboard.db, "ann", "viewer", PASSWORD)

    def attempt(password: str, source: str = "127.0.0.2") -> int:
        client = dashboard.app.test_client()
        client.environ_base |= {"REMOTE_ADDR": source, "HTTP_X_FORWARDED_FOR": password}
        return submit(client, "/login", name="ann", password=password).status_code

    assert [attempt(f"guess{n}") for n in range(11)] == [403] * 10 + [429]
    assert (attempt(PASSWORD), attempt(PASSWORD, "127.0.0.3")) == (429, 302)
    time.advance(credentials.LOGIN_WINDOW)
    assert attempt(PASSWORD) == 302


def test_signing_in_leads_nowhere_else(plain: Dashboard) -> None:
    client = plain.browser()
    targets = {"/faults?q=a": "/faults?q=a", "//a.test": "/", "/%5Ca.test": "/"}
    for target, expected in (targets | {"/%09/a.test": "/", "https://a.test": "/"}).items():
        response = submit(client, f"/login?next={target}", name="admin", password=PASSWORD)
        assert response.location == expected


def test_what_a_device_says_stays_text(plain: Dashboard) -> None:
    text = "\"'><img src=x>"
    device = plain.device(text, text)
    names = dict.fromkeys(("exe", "comm", "tile_name", "access", "cause", "action"), text)
    running = process(1, text, text) | {"violation": text, "tiles": [{"name": text, "kind": text}]}
    events = violation(pc=address(1, file=text)) | names, {"kind": "gap", "reason": text}
    device.send(*events, state=state(running, kernel=text))
    browser = plain.browser()
    for path in ("/", "/faults", "/faults/1", "/devices", f"/devices/{device.uid}", "/policies"):
        response = browser.get(path, query_string={"q": text, "image": text})
        assert "<img src=x>" not in response.text, path
        assert text in words(response), path
        assert (
            "default-src 'none'; script-src 'self';" in response.headers["Content-Security-Policy"]
        )


def test_behind_a_proxy_cookies_need_https(new_settings: NewSettings, start: Start) -> None:
    dashboard = start(new_settings("sqlite"), https=True, behind_proxy=True)
    headers = dashboard.client.get("/login").headers
    assert re.match(r"__Host-utiles=.*; Secure; HttpOnly", headers["Set-Cookie"])
    assert "max-age" in headers["Strict-Transport-Security"]


def test_the_device_port_serves_devices_only(plain: Dashboard) -> None:
    app = create_app(plain.settings, devices_only=True)
    try:
        assert {rule.rule for rule in app.url_map.iter_rules()} == {
            "/healthz",
            *(f"/api/v1/device/{name}" for name in ("enrol", "report", "metrics")),
            "/api/v1/device/bundles/<ticket>.raucb",
        }
        assert app.test_client().get("/login").status_code == 404
    finally:
        app.extensions["utiles"].db.close()
