# SPDX-License-Identifier: MIT
"""Where notifications go. Each channel gets every notice once, in few messages."""

import logging
import re
import urllib.parse
from collections.abc import Collection

import sqlalchemy as sa

from . import clock, notices, schema, senders
from .database import Database, Row
from .errors import DashboardError, NotFoundError
from .protocol import clean
from .schema import channels
from .tls import is_loopback

# The first notice waits this long for others with the same cause.
GATHER = 10 * clock.SECOND
# The least time between two messages.
GAP = 5 * clock.MINUTE
# The wait after a failure, which doubles up to the second figure.
RETRY = (clock.MINUTE, clock.HOUR)

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", re.ASCII)
_log = logging.getLogger(__name__)


def _split(url: str, what: str) -> urllib.parse.SplitResult:
    try:
        parts = urllib.parse.urlsplit(url)
        if re.fullmatch(r"[!-~]{1,2000}", url) and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise DashboardError(f"that is not the address of a {what}")


def webhook(url: str) -> dict[str, str]:
    """Checks a webhook's settings, for `add`."""
    parts = _split(url, "webhook")
    if parts.scheme != "https" and not (parts.scheme == "http" and is_loopback(url)):
        raise DashboardError("a webhook's address must start with https://")
    if parts.username:
        raise DashboardError("a webhook's address cannot hold a user name")
    return {"url": url, "sender": "", "recipients": ""}


def mail(server: str, user: str, password: str, sender: str, recipients: str) -> dict[str, str]:
    """Checks the settings of mail, for `add`. `server` is HOST[:PORT]."""
    scheme, _, place = server.rpartition("://")
    parts = _split(f"//{place}", "mail server")
    scheme = scheme or ("smtps" if parts.port == senders.MAIL_PORTS["smtps"] else "smtp")
    if scheme not in senders.MAIL_PORTS or parts.username or parts.path.strip("/"):
        raise DashboardError("give the mail server as HOST or HOST:PORT")
    if bool(user) != bool(password) or not (user + password).isascii():
        raise DashboardError("give both the mail server's user and password, in ASCII, or neither")
    readers = [each for each in re.split(r"[,;\s]+", recipients) if each]
    for address in (sender, *(readers or [""])):
        if not _ADDRESS.fullmatch(address):
            raise DashboardError(f'"{clean(address)}" is not a mail address like ops@example.org')
    login = ":".join(urllib.parse.quote(each, safe="") for each in (user, password))
    url = f"{scheme}://{login + '@' if user else ''}{parts.netloc}"
    return {"url": url, "sender": sender, "recipients": ", ".join(readers)}


def add(db: Database, name: str, target: dict[str, str], kinds: Collection[str], link: str) -> None:
    """The channel hears only of what happens from now on."""
    if not (name := clean(name.strip(), 64)):
        raise DashboardError("a channel needs a name")
    if not kinds or set(kinds) - set(notices.KINDS):
        raise DashboardError("choose at least one thing to hear of")
    _split(link, "dashboard")
    row = {"name": name, "kinds": ",".join(kinds), "link": link.rstrip("/"), **target}
    with db.write_alone() as connection:
        if connection.scalar(sa.select(sa.exists().where(channels.c.name == name))):
            raise DashboardError(f"there is already a channel {name}", "exists", 409)
        latest = connection.scalar(sa.select(sa.func.max(schema.notices.c.id)))
        connection.execute(channels.insert(), row | {"last_notice": latest or 0})


def get(connection: sa.Connection, channel_id: int) -> Row:
    if row := connection.execute(sa.select(channels).where(channels.c.id == channel_id)).first():
        return row
    raise NotFoundError("channel")


def listing(connection: sa.Connection) -> list[Row]:
    return list(connection.execute(sa.select(channels).order_by(channels.c.id)))


def destination(channel: Row) -> str:
    """A webhook's path is its secret, so this is all that is ever shown."""
    host = urllib.parse.urlsplit(channel.url).hostname
    return (
        f"Mail to {channel.recipients} through {host}" if channel.sender else f"Webhook at {host}"
    )


def remove(db: Database, channel_id: int) -> None:
    with db.write() as connection:
        connection.execute(channels.delete().where(channels.c.id == channel_id))


def _send(channel: Row, message: notices.Digest) -> None:
    if channel.sender:
        senders.mail(channel.url, channel.sender, channel.recipients, message)
    else:
        senders.post(channel.url, message)


def send_test(channel: Row) -> None:
    _send(channel, notices.Digest("µTiles: a test", [("This channel works.", f"{channel.link}/")]))


def _change(db: Database, channel: Row, *where: sa.ColumnElement[bool], **values: object) -> bool:
    with db.write() as connection:
        change = channels.update().where(channels.c.id == channel.id, *where)
        return bool(connection.execute(change, values).rowcount)


def deliver(db: Database) -> None:
    """Sends each channel that is due one message, with all that it has not had."""
    with db.read() as connection:
        due = connection.execute(sa.select(channels).where(channels.c.due <= clock.now())).all()
    for channel in due:
        c, now = schema.notices.c, clock.now()
        waiting = sa.select(schema.notices).where(c.id > channel.last_notice).order_by(c.id)
        with db.read() as connection:
            rows = connection.execute(waiting.where(c.kind.in_(channel.kinds.split(",")))).all()
        if not rows or rows[0].time > now - GATHER:
            continue
        # Of several servers, one wins this. If that one dies, another tries after the gap.
        if not _change(db, channel, channels.c.due == channel.due, due=now + GAP):
            continue
        try:
            _send(channel, notices.digest(rows, channel.link))
        except DashboardError as error:
            _log.warning("cannot notify %s: %s", channel.name, error)
            wait = min(RETRY[0] << min(channel.failures, 16), RETRY[1])
            _change(db, channel, due=now + wait, failures=channel.failures + 1, error=str(error))
        else:
            _change(db, channel, last_notice=rows[-1].id, last_sent=now, failures=0, error="")
