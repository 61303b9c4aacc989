# SPDX-License-Identifier: MIT
"""Delivers one message, to a webhook or by mail. A failure is a DashboardError."""

import email.message
import email.policy
import email.utils
import html
import http.client
import json
import smtplib
import ssl
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable

from .errors import DashboardError
from .notices import Digest
from .protocol import clean
from .tls import is_loopback

TIMEOUT_S = 10
MAIL_PORTS = {"smtp": 587, "smtps": 465}

# Discord takes 2,000 characters, and the others more.
_CHAT_LENGTH = 1900
_MAIL_LENGTH = 20_000


def _fit(message: Digest, render: Callable[[str, str], str], length: int) -> str:
    text = message.title
    for index, line in enumerate(message.lines):
        rendered = render(*line)
        if len(text) + len(rendered) > length:
            return f"{text}\n\nAnd {len(message.lines) - index:,} more, on the dashboard."
        text += rendered
    return text


def _chat_line(text: str, link: str) -> str:
    # As code, with Slack's three escapes, a device's words can neither link nor mention anyone.
    plain = html.escape(text.replace("`", "'").replace("@", "@\u200b"), quote=False)
    return f"\n• `{plain}` {link}"


def post(url: str, message: Digest) -> None:
    """Sends {"text": ...}, the one form that Slack, Mattermost and Google Chat all accept."""
    body = json.dumps({"text": _fit(message, _chat_line, _CHAT_LENGTH)}).encode()
    headers = {"Content-Type": "application/json", "User-Agent": "utiles-dashboard"}
    # Without the usual handlers, no redirect is followed and no status is an exception.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    if not is_loopback(url):
        opener.add_handler(urllib.request.ProxyHandler())
    try:
        with opener.open(urllib.request.Request(url, body, headers), timeout=TIMEOUT_S) as answer:
            if answer.status // 100 != 2:
                raise DashboardError(clean(f"the webhook answered {answer.status} {answer.reason}"))
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = error.reason if isinstance(error, urllib.error.URLError) else error
        raise DashboardError(clean(f"cannot reach the webhook: {cause}")) from None


def mail(url: str, sender: str, recipients: str, message: Digest) -> None:
    """Needs TLS, unless the mail server is on this machine."""
    letter = email.message.EmailMessage(email.policy.SMTP)
    letter["From"], letter["To"], letter["Subject"] = sender, recipients, message.title
    letter["Date"], letter["Auto-Submitted"] = email.utils.formatdate(), "auto-generated"
    letter["Message-ID"] = email.utils.make_msgid(domain=sender.rpartition("@")[2])
    letter.set_content(_fit(message, "\n\n{}\n{}".format, _MAIL_LENGTH), cte="quoted-printable")
    parts, trust = urllib.parse.urlsplit(url), ssl.create_default_context()
    place = parts.hostname or "", parts.port or MAIL_PORTS[parts.scheme]
    try:
        if parts.scheme == "smtps":
            client: smtplib.SMTP = smtplib.SMTP_SSL(*place, timeout=TIMEOUT_S, context=trust)
        else:
            client = smtplib.SMTP(*place, timeout=TIMEOUT_S)
        with client:
            if parts.scheme == "smtp" and not is_loopback(url):
                client.starttls(context=trust)
            if parts.username:
                client.login(*map(urllib.parse.unquote, (parts.username, parts.password or "")))
            client.send_message(letter)
    except (OSError, ValueError) as error:
        raise DashboardError(clean(f"cannot send the mail: {error}")) from None
