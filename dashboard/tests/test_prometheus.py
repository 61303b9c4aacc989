# SPDX-License-Identifier: MIT
import gzip
import json
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from harness import processes
from harness.reports import AUDIT, Json, process, state, violation
from utiles_dashboard import cli, clock, credentials

from .conftest import NewSettings, Start
from .support import Clock, Dashboard


def write(path: Path, *command: str) -> None:
    path.write_text(CliRunner().invoke(cli.main, ["prometheus", *command]).stdout)


def test_the_alert_rules(tmp_path: Path) -> None:
    write(tmp_path / "utiles-alerts.yml", "rules")
    tests = shutil.copy(Path(__file__).parent / "data/alerts-test.yml", tmp_path)
    subprocess.run(["promtool", "test", "rules", tests], check=True)


def test_the_dashboard_s_own_metrics(dashboard: Dashboard, time: Clock) -> None:
    name = 'a "b" \\'
    silent = dashboard.device("silent")
    silent.send(state=state(process()))
    time.advance(clock.HOUR)
    running = process(policy=AUDIT, misses=9000, evictions=9000)
    loss = {"kind": "loss", "count": 2}
    dashboard.device(name).send(violation(count=3), loss, state=state(running))
    dashboard.keep_house()
    page = dashboard.client.get("/metrics", headers=dashboard.admin).text
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    samples = [each for family in text_string_to_metric_families(page) for each in family.samples]

    def of(device: str) -> Json:
        own = (each for each in samples if each.labels.get("device_name") == device and each.value)
        return {each.name.removeprefix("utiles_device_"): each.value for each in own}

    assert of("silent") == {"silent": 1}
    assert of(name) == {
        **dict.fromkeys(("not_enforcing", "thrashing_processes", "drifting_policies"), 1),
        "unprotected_program": 1,
        "violations_total": 3,
        "lost_events_total": 2,
        "last_loss_timestamp_seconds": time.now // 1000,
    }


def test_a_relayed_page_goes_stale(dashboard: Dashboard, time: Clock) -> None:
    device = dashboard.device()
    path, headers = f"/prometheus/devices/{device.uid}", dashboard.admin
    assert dashboard.client.get(path, headers=headers).status_code == 503
    assert device.send_metrics(b"a 1\n").status_code == 204
    assert dashboard.client.get(path, headers=headers).text == "a 1\n"
    packed = dashboard.client.get(path, headers=headers | {"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == b"a 1\n"
    time.advance(2 * clock.MINUTE)
    device.send()
    assert dashboard.client.get(path, headers=headers).status_code == 503


def test_prometheus_discovers_scrapes_and_alerts(
    new_settings: NewSettings, start: Start, tmp_path: Path
) -> None:
    dashboard = start(new_settings("sqlite"), report_interval=3600)
    fresh, stale = dashboard.device("fresh"), dashboard.device("stale")
    fresh.send(violation())
    fresh.send_metrics(f'node_load1{{device="eth0",instance="{stale.uid}"}} 0.5\n'.encode())
    (tmp_path / "key").write_text(credentials.create_key(dashboard.db, "prometheus", "viewer"))
    data, config = dashboard.settings.data, tmp_path / "prometheus.yml"
    address = f"127.0.0.1:{processes.free_port()}"

    def query(expression: str, label: str) -> Json:
        url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
        try:
            with urllib.request.urlopen(url) as response:
                found = json.load(response)["data"]["result"]
        except urllib.error.HTTPError as error:
            error.close()
            return {}
        except OSError:
            return {}
        return {each["metric"][label]: each["value"][1] for each in found}

    with processes.serve(f"--data={data}", "--workers=1", "--tls-self-signed=127.0.0.1") as server:
        write(tmp_path / "utiles-alerts.yml", "rules")
        files = f"--key-file={tmp_path / 'key'}", f"--ca-file={data / 'tls/cert.pem'}"
        write(config, "config", f"--url={server.url}", *files)
        quick = "global: {scrape_interval: 2s, evaluation_interval: 1s}\n"
        config.write_text(quick + config.read_text())
        command = ["prometheus", f"--config.file={config}", f"--web.listen-address={address}"]
        with subprocess.Popen([*command, f"--storage.tsdb.path={tmp_path / 'tsdb'}"]) as running:
            try:
                up, expected = 'up{job="utiles-devices"}', {"fresh": "1", "stale": "0"}
                processes.wait_for(lambda: query(up, "device_name") == expected)
                loads = processes.wait_for(lambda: query("node_load1", "instance"))
                assert loads == {fresh.uid: "0.5"}
                assert query(f'node_load1{{utiles_device="{fresh.uid}"}}', "device") == {
                    "eth0": "0.5"
                }
                processes.wait_for(lambda: "UtilesNewFault" in query("ALERTS", "alertname"))
            finally:
                running.terminate()
