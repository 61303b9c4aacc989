# SPDX-License-Identifier: MIT
"""Webhooks and mail, with real servers on loopback."""

import email
import email.policy
import json
import ssl
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from harness import processes
from harness.reports import HTTPD, process, state, unprotected, violation
from utiles_dashboard import channels, clock, notices, senders, tls

from .conftest import Start
from .support import Clock, Dashboard, submit, words

EVERYTHING = list(notices.KINDS)


class Hook(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/services/sesame"
        self.status = 200
        self.texts: list[str] = []


class _Handler(BaseHTTPRequestHandler):
    server: Hook

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        assert (list(body), self.headers["Content-Type"]) == (["text"], "application/json")
        self.server.texts.append(body["text"])
        self.send_response_only(self.server.status)
        self.send_header("Location", self.server.url)
        self.end_headers()


@pytest.fixture
def hook() -> Iterator[Hook]:
    with Hook() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def listen(
    dashboard: Dashboard, hook: Hook, time: Clock, *kinds: str
) -> Callable[[int], list[str]]:
    """Gives a function that lets time pass, and returns the messages that have come."""
    channels.add(dashboard.db, "chat", channels.webhook(hook.url), kinds, "https://fleet.test/")

    def wait(span: int) -> list[str]:
        notices.gather(dashboard.db, 0)
        time.advance(span)
        channels.deliver(dashboard.db)
        arrived, hook.texts = hook.texts, []
        return arrived

    return wait


def test_new_and_regressed_faults(dashboard: Dashboard, hook: Hook, time: Clock) -> None:
    device = dashboard.device()
    wait = listen(dashboard, hook, time, "fault")
    device.send(violation(tile_name="<!channel> @all `x`"))
    assert not wait(channels.GATHER - 1)
    assert wait(1) == [
        "µTiles: 1 new or regressed fault\n• `New fault: httpd+0x1000 read &lt;!channel&gt;"
        f" @\u200ball 'x', in {HTTPD}, on pump` https://fleet.test/faults/1"
    ]
    dashboard.set_state(1, "resolved")
    assert not wait(clock.HOUR)
    for expected in (1, 0):
        device.send(violation(tile_name="<!channel> @all `x`"))
        assert sum("Regressed: " in text for text in wait(clock.HOUR)) == expected


def test_a_storm_is_one_message_in_each_gap(dashboard: Dashboard, hook: Hook, time: Clock) -> None:
    noisy, wait = dashboard.device(), listen(dashboard, hook, time, "fault")
    noisy.send(*map(violation, range(400)), violation(exe="/bin/other"))
    (text,) = wait(channels.GATHER)
    assert text.startswith("µTiles: 401 new or regressed faults")
    assert "/bin/other" in text
    assert len(text) < 2000
    texts = []
    for minute in range(10):
        noisy.send(violation(1000 + minute))
        texts += wait(clock.MINUTE)
    assert [text.split()[1] for text in texts] == ["5", "5"]


def test_failures_are_retried_ever_more_slowly(
    dashboard: Dashboard, hook: Hook, time: Clock
) -> None:
    wait, admin = listen(dashboard, hook, time, "fault"), dashboard.browser()
    dashboard.device().send(violation())
    hook.status = 302
    assert [len(wait(clock.MINUTE)) for _ in range(8)] == [1, 1, 0, 1, 0, 0, 0, 1]
    page = admin.get("/settings/notifications")
    assert "The webhook answered 302" in words(page)
    assert "sesame" not in page.text
    hook.status = 200
    assert [len(wait(clock.HOUR)) for _ in range(2)] == [1, 0]
    assert "Failing" not in words(admin.get("/settings/notifications"))


def test_unprotected_programs(dashboard: Dashboard, hook: Hook, time: Clock) -> None:
    device, wait = dashboard.device(), listen(dashboard, hook, time, "unprotected")
    texts = []
    for running in [unprotected(), unprotected(), process()] * 3:
        device.send(state=state(running))
        texts += wait(channels.GAP)
    (text,) = texts
    assert "is not protected on pump. A key is in ordinary memory. Set keys = process." in text
    # A repeat is only put off.
    device.send(state=state(unprotected()))
    assert [len(wait(notices.REPEAT_AFTER)) for _ in range(3)] == [0, 1, 0]


def test_silent_devices(dashboard: Dashboard, hook: Hook, time: Clock) -> None:
    wait = listen(dashboard, hook, time, "silent")
    quiet, lively = dashboard.device("quiet"), dashboard.device("lively")
    quiet.send()
    time.advance(clock.HOUR)
    # The server has only just started, so nobody could have reported.
    notices.gather(dashboard.db, time.now)
    lively.send()
    (text,) = wait(channels.GATHER)
    assert text.startswith("µTiles: 1 silent device\n• `quiet has stopped reporting`")
    time.advance(notices.REPEAT_AFTER)
    lively.send()
    assert not wait(channels.GAP)


def test_two_servers_send_one_message(
    dashboard: Dashboard, start: Start, hook: Hook, time: Clock
) -> None:
    listen(dashboard, hook, time, "fault")
    databases = [dashboard.db, start(dashboard.settings).db] * 2
    dashboard.device().send(violation())
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(notices.gather, databases, [0] * 4))
        time.advance(channels.GATHER)
        list(pool.map(channels.deliver, databases))
    assert [text.count("New fault") for text in hook.texts] == [1]


class Mailbox:
    def __init__(self) -> None:
        self.letters: list[tuple[list[str], Any]] = []

    async def handle_DATA(self, _server: Any, _session: Any, envelope: Any) -> str:  # noqa: N802
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.letters.append((envelope.rcpt_tos, letter))
        return "250 OK"


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["none", "starttls", "tls", "stripped", "untrusted"])
def test_mail(
    plain: Dashboard, time: Clock, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, security: str
) -> None:
    certificate, key = tls.self_signed(tmp_path, ["127.0.0.1"])
    context: ssl.SSLContext = tls.context(certificate, key)
    if security != "untrusted":
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    # But for "none", the server is treated as one on another machine.
    monkeypatch.setattr(senders, "is_loopback", lambda _url: security == "none")
    options: dict[str, Any] = {
        "ssl_context": context if security == "tls" else None,
        "tls_context": context if security in ("starttls", "untrusted") else None,
        "authenticator": lambda *given: AuthResult(success=given[-1] == (b"me@x", b"p@ss:/w")),
        "auth_required": True,
        "auth_require_tls": False,
    }
    box, port, admin = Mailbox(), processes.free_port(), plain.browser()
    form = {"type": "mail", "name": "ops", "user": "me@x", "password": "p@ss:/w"}
    form |= {"server": f"{'smtps://' * (security == 'tls')}127.0.0.1:{port}"}
    form |= {"sender": "fleet@example.org", "recipients": "a@example.org; b@example.org"}
    assert submit(admin, "/settings/notifications", kind=EVERYTHING, **form).status_code == 302
    plain.device("Ölpumpe").send(violation())
    with ExitStack() as stack:
        (server := Controller(box, "127.0.0.1", port, ready_timeout=120, **options)).start()
        stack.callback(server.stop)
        plain.keep_house()
        time.advance(channels.GATHER)
        plain.keep_house()
    if security in ("stripped", "untrusted"):
        assert not box.letters
        assert "Cannot send the mail" in words(admin.get("/settings/notifications"))
        return
    ((recipients, letter),) = box.letters
    assert recipients == ["a@example.org", "b@example.org"]
    assert letter["Subject"] == "µTiles: 1 new or regressed fault"
    assert "on Ölpumpe\r\nhttp://localhost/faults/1" in letter.get_content()


def test_the_form_names_mistakes_and_sends_a_test(plain: Dashboard, hook: Hook) -> None:
    admin = plain.browser()
    good: dict[str, Any] = {"name": "chat", "url": hook.url, "kind": EVERYTHING}
    mail = {"type": "mail", "server": "127.0.0.1", "sender": "a@b.test", "recipients": "c@b.test"}
    for change, message in (
        ({"url": "http://chat.test/x"}, "must start with https://"),
        ({"url": "https://a b"}, "not the address of a webhook"),
        ({"url": "https://chat.test:x/"}, "not the address of a webhook"),
        ({"kind": []}, "at least one"),
        (mail | {"recipients": "c@b.test\nBcc: d"}, "is not a mail address"),
        (mail | {"user": "me"}, "both the mail server"),
    ):
        response = submit(admin, "/settings/notifications", **good | change)
        assert (response.status_code, message in response.text) == (400, True), change
    submit(admin, "/settings/notifications", **good)
    assert submit(admin, "/settings/notifications/1/test").status_code == 302
    assert "This channel works" in hook.texts[0]
