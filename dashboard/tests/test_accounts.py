# SPDX-License-Identifier: MIT
"""What an admin does in the settings."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from werkzeug.test import TestResponse

from harness.reports import violation
from utiles_dashboard import clock, credentials

from .support import PASSWORD, Clock, Dashboard, submit, words


def shown(response: TestResponse) -> str:
    assert response.status_code == 200, response.text
    return str(re.findall(r"<pre>(.*?)</pre>", response.text)[0].split()[-1])


def sign_in(dashboard: Dashboard, name: str, password: str) -> int:
    return submit(dashboard.app.test_client(), "/login", name=name, password=password).status_code


def test_a_form_that_is_sent_twice_makes_one_secret(dashboard: Dashboard) -> None:
    admin = dashboard.browser()
    cookie = admin.get_cookie("utiles")
    assert cookie

    def send(path: str, once: str = "1") -> str:
        client = dashboard.app.test_client()
        client.set_cookie("utiles", cookie.value)
        return shown(submit(client, f"/settings/{path}", once=once, name="vic", role="viewer"))

    with ThreadPoolExecutor(2) as pool:
        (password,), (token,), (key,) = (
            set(pool.map(send, [path] * 2)) for path in ("users", "tokens", "keys")
        )
    assert sign_in(dashboard, "Vic", password) == 302
    assert dashboard.enrol(token, "a" * 64).status_code == 201
    assert send("tokens", once="2") != token
    credentials.revoke_key(dashboard.db, "vic")
    send("keys")
    with dashboard.db.read() as connection:
        assert len(credentials.list_tokens(connection)) == 2
        assert not credentials.key_holder(connection, key)


def test_roles_and_resets_are_done_and_logged(dashboard: Dashboard) -> None:
    admin, viewer = dashboard.browser(), dashboard.browser("viewer")
    submit(admin, "/settings/users/viewer/role", role="admin")
    assert viewer.get("/settings").status_code == 200
    password = shown(submit(admin, "/settings/users/viewer/password"))
    assert viewer.get("/").status_code == 302
    assert [sign_in(dashboard, "viewer", each) for each in (PASSWORD, password)] == [403, 302]
    assert submit(admin, "/settings/users/admin/role", role="viewer").status_code == 400
    log = words(admin.get("/settings/audit?q=admin"))
    assert "admin reset the password of viewer" in log
    assert "admin gave viewer the admin role" in log
    assert password not in log


def test_one_user_locks_out_nobody_else(plain: Dashboard) -> None:
    for name in ("ann", "vic"):
        credentials.add_user(plain.db, name, "viewer", PASSWORD)
    assert [sign_in(plain, name, "wrong") for name in ["ann"] * 10 + ["ANN"]][-2:] == [403, 429]
    assert sign_in(plain, "vic", PASSWORD) == 302


def test_a_second_tab_signs_in(plain: Dashboard) -> None:
    credentials.add_user(plain.db, "ann", "viewer", PASSWORD)
    (token,) = re.findall(r'csrf_token" value="([^"]+)', plain.client.get("/login").text)
    form = {"name": "ann", "password": PASSWORD, "csrf_token": token}
    for _ in range(2):
        assert plain.client.post("/login?next=/faults", data=form).location == "/faults"
    stranger = plain.app.test_client()
    assert "Type your password again" in stranger.post("/login", data=form).text
    assert stranger.get("/").status_code == 302


def test_every_valid_token_can_be_revoked(plain: Dashboard, time: Clock) -> None:
    for lifetime in [clock.DAY] * 51 + [1] * 50:
        credentials.create_token(plain.db, lifetime, None)
    time.advance(1)
    assert "/settings/tokens/1/revoke" in plain.browser().get("/settings?page=3").text


@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        ("Asia%2FCalcutta", "2026-07-01 17:30:00 IST"),
        ("America%2FNew_York", "2026-07-01 08:00:00 EDT"),
        *((bad, "2026-07-01 12:00:00 UTC") for bad in ("../x", "Europe", "undefined", "%00")),
    ],
)
def test_times_are_in_the_viewers_zone(
    plain: Dashboard, time: Clock, zone: str, expected: str
) -> None:
    time.now = 1782907200 * clock.SECOND
    plain.device().send(violation())
    viewer = plain.browser("viewer")
    viewer.set_cookie("zone", zone)
    page = viewer.get("/faults/1?range=1h").text
    assert expected in page
    assert f"Jul 01, {expected[11:16]} {expected[-3:]} · Violations: 1" in page
