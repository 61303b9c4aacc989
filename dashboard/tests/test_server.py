# SPDX-License-Identifier: MIT
"""The real server, over sockets."""

import http.client
import json
import re
import socket
import ssl
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner

from harness import processes
from harness.reports import Json, violation
from utiles_dashboard import cli, credentials, tls
from utiles_dashboard.errors import DashboardError
from utiles_dashboard.settings import Settings

from .conftest import NewSettings, Start
from .proxy import round_robin
from .support import PASSWORD, Device, bearer


def post(url: str, device: Device, report: Json, context: ssl.SSLContext | None = None) -> Json:
    address = url.partition("//")[2]
    connection = http.client.HTTPConnection(address)
    if context:
        connection = http.client.HTTPSConnection(address, context=context)
    with closing(connection):
        connection.request(
            "POST", "/api/v1/device/report", json.dumps(report), bearer(device.secret)
        )
        return dict(json.load(connection.getresponse()))


def test_a_crash_neither_loses_nor_repeats_an_event(settings: Settings, start: Start) -> None:
    dashboard = start(settings)
    devices = [dashboard.device() for _ in range(4)]
    queues = {d: [d.report(*[violation()] * 50) for _ in range(12)] for d in devices}
    under_way = threading.Event()

    def drain(url: str, device: Device) -> None:
        with suppress(OSError, http.client.HTTPException, ValueError):
            while queue := queues[device]:
                assert "stored" in post(url, device, queue[0])
                queue.pop(0)
                if len(queue) < 10:
                    under_way.set()

    for crash in (True, False):
        with (
            processes.serve(*options(settings)) as server,
            ThreadPoolExecutor(len(devices)) as pool,
        ):
            running = [pool.submit(drain, server.url, device) for device in devices]
            if crash:
                assert under_way.wait(processes.PATIENCE_S)
                server.crash()
            for each in running:
                each.result()
    assert server.process.returncode == 0
    assert dashboard.faults()[0]["count"] == 4 * 12 * 50
    assert [len(dashboard.events("violation", device=d.uid)) for d in devices] == [600] * 4


def test_two_servers_act_as_one_while_one_is_killed(
    new_settings: NewSettings, start: Start, tmp_path: Path
) -> None:
    dashboard = start(new_settings("postgresql"))
    credentials.add_user(dashboard.db, "ann", "admin", PASSWORD)
    devices = [dashboard.device() for _ in range(4)]
    events = [violation(offset % 5) for offset in range(50)]

    def send(device: Device) -> None:
        report = device.report(*events)
        # The proxy's own error says nothing of what was stored, so a device sends it all again.
        while "stored" not in (answer := post(proxy.url, device, report)):
            assert answer == {}

    def browse(path: str, **form: str) -> str:
        """Like a browser that reaches the proxy by HTTPS."""
        headers = {"Cookie": "; ".join(cookies), "Referer": proxy.url.replace("http", "https")}
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        with closing(http.client.HTTPConnection(proxy.url.partition("//")[2])) as connection:
            connection.request("POST" if form else "GET", path, urlencode(form) or None, headers)
            response = connection.getresponse()
            assert response.status == (302 if form else 200)
            if cookie := response.headers["Set-Cookie"]:
                cookies[:] = [cookie.partition(";")[0]]
            return response.read().decode()

    def send_form(path: str, page: str, **form: str) -> None:
        browse(path, csrf_token=re.findall(r'csrf_token" value="([^"]+)', browse(page))[0], **form)

    with ExitStack() as stack:
        own = (replace(dashboard.settings, data=tmp_path / name) for name in "ab")
        servers = [stack.enter_context(processes.serve(*options(s), "--behind-proxy")) for s in own]
        proxy = stack.enter_context(round_robin([server.url for server in servers]))
        cookies: list[str] = []
        # The form comes from one server, and goes to the other.
        send_form("/login", "/login", name="ann", password=PASSWORD)
        assert ["ann" in browse("/") for _ in servers] == [True, True]
        assert set(proxy.answered.values()) == {2}

        with ThreadPoolExecutor(len(devices)) as pool:
            list(pool.map(send, devices))
            with dashboard.db.write("LOCK TABLE fleet_buckets") as connection:
                running = pool.map(send, devices)
                # Both servers now wait in a transaction, with reports half stored.
                waiting = """SELECT count(*) > 1 FROM pg_locks WHERE NOT granted AND pid IN
                    (SELECT pid FROM pg_locks WHERE granted AND relation = 'events'::regclass)"""
                processes.wait_for(lambda: connection.exec_driver_sql(waiting).scalar())
                servers[0].crash()
            list(running)
            list(pool.map(send, devices))
        assert len(proxy.dead) == 1
        send_form("/faults/1/state", "/faults/1", state="resolved")
    assert [(fault["count"], fault["devices"]) for fault in dashboard.faults()] == [(120, 4)] * 5
    assert [len(dashboard.events("violation", device=d.uid)) for d in devices] == [150] * 4
    assert dashboard.api("faults/1")["resolved_by"] == "ann"


def options(settings: Settings) -> list[str]:
    return [f"--data={settings.data}", f"--database={settings.database or ''}", "--workers=1"]


def test_devices_use_tls_on_their_own_port(new_settings: NewSettings, start: Start) -> None:
    dashboard = start(new_settings("sqlite"))
    device, settings = dashboard.device(), dashboard.settings
    more = ["--device-port=0", "--tls-self-signed=127.0.0.1"]
    with processes.serve(*options(settings), *more) as server:
        assert (server.url[:5], server.device_url[:6]) == ("http:", "https:")
        report = device.report(violation())
        with pytest.raises(ssl.SSLCertVerificationError):
            post(server.device_url, device, report, ssl.create_default_context())
        trusting = ssl.create_default_context(cafile=settings.tls / "cert.pem")
        assert post(server.device_url, device, report, trusting)["stored"] == 1

        command = ["symbols", "upload", f"--url={server.url}", "/bin/true"]
        key = dashboard.admin["Authorization"].split()[1]
        for secret, said in (("x", "valid API key"), (key, "1 stored"), (key, "1 already there")):
            environment = {"UTILES_DASHBOARD_KEY": secret}
            assert said in CliRunner().invoke(cli.main, command, env=environment).output


def test_a_self_signed_certificate_is_never_replaced(tmp_path: Path) -> None:
    certificate, key = tls.self_signed(tmp_path, ["a.test", "127.0.0.1"])
    first = certificate.read_bytes()
    assert key.stat().st_mode & 0o077 == 0
    tls.self_signed(tmp_path, ["a.test"])
    with pytest.raises(DashboardError, match=r"not for b\.test"):
        tls.self_signed(tmp_path, ["b.test"])
    assert certificate.read_bytes() == first


def test_a_stalled_request_is_cut_off(tmp_path: Path) -> None:
    script = "from utiles_dashboard import cli, server; server.REQUEST_DEADLINE_S = 1; cli.main()"
    command = (sys.executable, "-c", script)
    with processes.serve(*options(Settings(tmp_path)), command=command) as server:
        address = ("127.0.0.1", int(server.url.rpartition(":")[2]))
        with socket.create_connection(address, processes.PATIENCE_S) as stalled:
            stalled.sendall(b"POST /api/v1/device/report HTTP/1.1\r\n")
            assert stalled.recv(1) == b""
        assert server.process.poll() is None
