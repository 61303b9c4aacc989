# SPDX-License-Identifier: MIT
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest
from click.testing import CliRunner

from harness import processes
from utiles_dashboard import cli

from .support import PASSWORD, Dashboard, bearer, submit

PROJECT = Path(__file__).parents[1]


def run(dashboard: Dashboard, command: str, stdin: str = "", status: int = 0) -> str:
    environment = {
        "UTILES_DASHBOARD_DATA": str(dashboard.settings.data),
        "UTILES_DASHBOARD_DATABASE": dashboard.settings.database,
    }
    result = CliRunner().invoke(cli.main, command, stdin, environment, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output.strip()


def test_users(dashboard: Dashboard) -> None:
    def signs_in(password: str) -> bool:
        return submit(dashboard.client, "/login", name="ann", password=password).status_code == 302

    assert "at least 12" in run(dashboard, "user add ann", "short\n", status=1)
    run(dashboard, "user add ann", PASSWORD + "\n")
    assert "already a user" in run(dashboard, "user add ann --generate-password", status=1)
    assert signs_in(PASSWORD)
    assert dashboard.client.get("/settings").status_code == 403
    run(dashboard, "user role ann admin")
    assert dashboard.client.get("/settings").status_code == 200
    assert signs_in(run(dashboard, "user password ann --generate-password"))
    assert not signs_in(PASSWORD)
    assert "already a user ann" in run(dashboard, "user add Ann --generate-password", status=1)
    run(dashboard, "user add vic --generate-password")
    for command in ("user role ann viewer", "user remove ann"):
        assert "the last admin" in run(dashboard, command, status=1)
    run(dashboard, "user role VIC admin")
    assert "ann" in run(dashboard, "user list")
    run(dashboard, "user remove ann")
    assert "no such user" in run(dashboard, "user remove ann", status=1)


def test_keys_tokens_and_devices(dashboard: Dashboard) -> None:
    key = bearer(run(dashboard, "key create script"))
    assert "script" in run(dashboard, "key list")
    assert dashboard.app.test_client().get("/metrics", headers=key).status_code == 200
    run(dashboard, "key revoke script")
    assert dashboard.app.test_client().get("/metrics", headers=key).status_code == 401

    assert "s, m, h, d" in run(dashboard, "token create --expires 5", status=2)
    token = run(
        dashboard, "token create --expires 2d --uses 1 --note line-3 --group Hall --tag A,b"
    )
    uid = dashboard.enrol(token, "a" * 64).get_json()["device"]
    assert "used up" in run(dashboard, "token list")
    run(dashboard, f"device rename {uid} valve")
    run(dashboard, f"device label {uid} --tag c --untag a")
    assert run(dashboard, "device list --tag c").endswith("Hall   b,c")
    assert "revoke the device before" in run(dashboard, f"device remove {uid}", status=1)
    run(dashboard, f"device revoke {uid}")
    assert f"{uid}  valve  revoked" in run(dashboard, "device list")
    log = [(each["actor"], each["action"]) for each in dashboard.api("audit")["audit"]]
    assert log[0] == ("the command line", f"revoked device {uid}")


def test_a_mistyped_data_directory_is_not_made(tmp_path: Path) -> None:
    for command in (
        f"backup {tmp_path}/file",
        "token create",
        "provision - --device-url https://a",
    ):
        for data in (tmp_path / "typo", tmp_path):
            result = CliRunner().invoke(cli.main, f"{command} --data {data}")
            assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
            assert "is not a dashboard's data directory" in result.output


def test_restoring_needs_a_stopped_server(plain: Dashboard, tmp_path: Path) -> None:
    run(plain, f"backup {tmp_path}/file")
    command = f"restore {tmp_path}/file --data {tmp_path}/new"
    with processes.serve(f"--data={tmp_path}/new", "--workers=1") as server:
        urllib.request.urlopen(f"{server.url}/healthz").close()
        assert "stop it first" in CliRunner().invoke(cli.main, command).output
    assert CliRunner().invoke(cli.main, command).exit_code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--host 0.0.0.0", "needs TLS"),
        (f"--tls-cert {__file__}", "with --tls-key"),
        (f"--tls-cert {__file__} --tls-key {__file__}", "cannot use"),
        ("--tls-self-signed https://a.test", "neither a host name"),
        ("--database mysql://a", "must look like postgresql://"),
        ("--max-size 10", "M, G, T"),
    ],
)
def test_serve_refuses(tmp_path: Path, options: str, message: str) -> None:
    result = CliRunner().invoke(cli.main, f"serve --data {tmp_path} --port 0 {options}")
    assert result.exit_code
    assert message in result.output


def test_it_installs_from_git_and_runs_from_the_wheel(tmp_path: Path) -> None:
    repository, target = tmp_path / "repository", tmp_path / "installed"
    shutil.copytree(PROJECT, repository / "dashboard", ignore=shutil.ignore_patterns(".*", "*.pyc"))
    git = ["git", "-C", str(repository), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy", "--no-gpg-sign"]):
        subprocess.run([*git, *arguments], check=True)
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-index", "--no-deps"]
    url = f"git+{repository.as_uri()}#subdirectory=dashboard"
    subprocess.run([*pip, "wheel", *offline, "--no-build-isolation", url], cwd=tmp_path, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", *offline, f"--target={target}", wheel], check=True)
    shutil.rmtree(repository)

    command = ("env", f"PYTHONPATH={target}", sys.executable, str(target / "bin/utiles-dashboard"))
    assert "UtilesNewFault" in subprocess.check_output([*command, "prometheus", "rules"], text=True)
    with processes.serve(f"--data={tmp_path / 'data'}", "--workers=1", command=command) as server:
        for path, text in (("healthz", "ok"), ("login", "Sign in"), ("static/live.js", "morph")):
            with urllib.request.urlopen(f"{server.url}/{path}") as response:
                assert text in response.read().decode()


def test_the_benchmark_runs() -> None:
    sizes = ["--devices=10", "--events=2000", "--seconds=1", "--repeats=1", "--only=SQLite"]
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "bench", scratch, *sizes]
        assert "| `/policies` |" in subprocess.check_output(command, cwd=PROJECT, text=True)
