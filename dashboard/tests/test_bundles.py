# SPDX-License-Identifier: MIT
"""Uploading, keeping and serving bundles."""

import hashlib
import http.client
import os
import socket
import ssl
import subprocess
import tarfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness import processes
from utiles_dashboard import backup
from utiles_dashboard.database import Database

from .conftest import BACKENDS, NewSettings, Start
from .support import Dashboard, error
from .updating import Rollout, Updatable, bundle, upload


def test_a_version_has_one_bundle_for_each_board(dashboard: Dashboard) -> None:
    statuses = [upload(dashboard, bundle(*each)).status_code for each in (["1.1"], ["1.1"])]
    assert statuses == [201, 200]
    assert error(upload(dashboard, bundle("1.1", size=200_000))) == (409, "exists")
    assert upload(dashboard, bundle("1.1", "pi4")).status_code == 201
    _, found = dashboard.api("bundles")["bundles"]
    assert (found["version"], found["description"]) == ("1.1", "100% <new>")
    assert found["sha256"] == hashlib.sha256(bundle("1.1")).hexdigest()
    assert len(list(dashboard.settings.bundles.iterdir())) == 2


def test_other_files_are_refused(plain: Dashboard) -> None:
    whole = bundle("1.1")
    for content, message in (
        (b"", "not a RAUC bundle"),
        (b"<html>", "not a RAUC bundle"),
        (whole[:-100], "is the file whole?"),
        (whole[:-8] + (100).to_bytes(8), "verity format"),
        (bundle("1.1", form="plain"), "verity format"),
        (bundle("1.1 beta"), "only a version of letters"),
    ):
        assert message in upload(plain, content).get_json()["error"]["message"]
    assert not list(plain.settings.bundles.iterdir())


def test_ranges(plain: Dashboard) -> None:
    device, whole = Updatable(plain), bundle("1.1")
    Rollout(plain)
    device.report()
    first = device.download("0-3")
    assert (first.status_code, first.data) == (206, b"hsqs")
    assert first.headers["Content-Range"] == f"bytes 0-3/{len(whole)}"
    for span, part in (("7-200000", whole[7:200001]), ("9-", whole[9:]), ("-8", whole[-8:])):
        assert device.download(span).data == part
    assert device.download(f"{len(whole)}-").status_code == 416
    assert device.download("0-3", "0" * 32).status_code == 404


def test_a_bundle_in_use_stays(dashboard: Dashboard) -> None:
    Updatable(dashboard)
    rollout = Rollout(dashboard)
    removal = dashboard.client.delete("/api/v1/bundles/1", headers=dashboard.admin)
    assert error(removal) == (409, "conflict")
    rollout.steer("stop")
    dashboard.change("DELETE", "bundles/1")
    assert not dashboard.api("bundles")["bundles"]
    assert not list(dashboard.settings.bundles.iterdir())


def test_every_server_serves_it(new_settings: NewSettings, start: Start, tmp_path: Path) -> None:
    settings = new_settings("postgresql")
    one, other = start(settings), start(settings, data=tmp_path / "other")
    device, large = Updatable(other), bundle("1.1", size=9 << 20)
    upload(one, large)
    one.change("POST", "rollouts", version="1.1")
    assert device.report()
    assert device.download().data == large
    (copy,) = other.settings.bundles.iterdir()
    os.utime(copy, (0, 0))
    other.keep_house()
    assert copy.exists()
    one.change("PATCH", "rollouts/1", action="stop")
    one.change("DELETE", "bundles/1")
    other.keep_house()
    assert not copy.exists()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_rollout_goes_on_from_a_backup(
    dashboard: Dashboard, backend: str, new_settings: NewSettings, start: Start, tmp_path: Path
) -> None:
    device = Updatable(dashboard)
    rollout = Rollout(dashboard)
    device.begin()
    backup.create(dashboard.db, dashboard.settings, tmp_path / "backup")
    settings = new_settings(backend)
    with closing(Database.open(settings)) as db:
        backup.restore(db, settings, tmp_path / "backup")
    data = tmp_path / "second server" if settings.database else settings.data
    device.device.dashboard = rollout.dashboard = start(settings, data=data)
    assert device.download().data == bundle("1.1")
    device.update()
    assert rollout.look()["state"] == "done"


@pytest.mark.parametrize("is_remote", [False, True])
def test_one_command_uploads_both(plain: Dashboard, tmp_path: Path, is_remote: bool) -> None:
    file = tmp_path / "utiles-image-raspberrypi3.rootfs.raucb"
    file.write_bytes(bundle("1.1"))
    env = os.environ | {"UTILES_DASHBOARD_KEY": plain.admin["Authorization"].split()[1]}
    with ExitStack() as stack:
        where = f"--data={plain.settings.data}"
        if is_remote:
            where = f"--url={stack.enter_context(processes.serve(where, '--workers=1')).url}"

        def run() -> str:
            command = [*processes.COMMAND, "bundle", "upload", where, str(file)]
            done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            return done.stdout + done.stderr

        assert "rootfs-dbg.tar.gz. Name the debug files" in run()
        with tarfile.open(file.with_name(f"{file.stem}-dbg.tar.gz"), "w:gz") as archive:
            archive.add(Path("/usr/bin/rauc"))
        assert run() == "debug files: 1 stored\nbundle 1.1 for utiles-image-raspberrypi3: stored\n"
    assert len(plain.api("symbols")["symbols"]) == len(plain.api("bundles")["bundles"]) == 1
    assert plain.api("audit", q="uploaded the bundle")["total"] == 1


def test_stalled_downloads_hold_no_thread(new_settings: NewSettings, start: Start) -> None:
    dashboard, large = start(new_settings("sqlite")), bundle("1.1", size=9 << 20)
    device = Updatable(dashboard)
    upload(dashboard, large)
    dashboard.change("POST", "rollouts", version="1.1")
    path = f"/api/v1/device/bundles/{(device.report() or {})['ticket']}.raucb"
    options = f"--data={dashboard.settings.data}", "--workers=1", "--tls-self-signed=127.0.0.1"
    with processes.serve(*options) as server, ExitStack() as stack:
        trust = ssl.create_default_context(cafile=dashboard.settings.tls / "cert.pem")

        def ask(path: str, method: str = "GET") -> http.client.HTTPSConnection:
            client = http.client.HTTPSConnection(server.url[8:], context=trust, timeout=50)
            stack.enter_context(closing(client)).connect()
            client.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 << 10)
            client.request(method, path)
            return client

        # More than a worker has threads. Each has had its headers, and reads no further.
        stalled = [stack.enter_context(ask(path).getresponse()) for _ in range(40)]
        assert ask("/healthz").getresponse().read() == b'{"status":"ok"}\n'
        assert stalled[-1].read() == large

        # A proxy sends any request over the same connection.
        client = ask(path, "HEAD")
        assert client.getresponse().read() == b""
        for target, headers, begins in (
            (path, {"Range": "bytes=0-3"}, b"hsqs"),
            ("/healthz", {}, b'{"status"'),
            (path.replace(".raucb", "0.raucb"), {}, b'{"error"'),
            (path, {"Range": "bytes=5-300000"}, large[5:300001]),
        ):
            client.request("GET", target, headers=headers)
            assert client.getresponse().read().startswith(begins)
