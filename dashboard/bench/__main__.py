# SPDX-License-Identifier: MIT
"""Prints the tables. The data stays in the directory, and a second run uses it again."""

import argparse
import functools
import os
import resource
import ssl
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from harness import processes
from utiles_dashboard import credentials, schema
from utiles_dashboard.database import Database, count
from utiles_dashboard.settings import Settings

from . import downloads, fleet, load, seed

EVENTS_PER_S = 2000
DOWNLOADS = 1000
# Devices, and events in a report.
FLEETS = {"SQLite": (1000, 20), "PostgreSQL": (10_000, 100)}
PAGES = (
    *("/", "/?range=30d", "/faults", "/faults?q=httpd&image=1.2&sort=devices", "/faults/1"),
    *("/faults/1?range=30d", "/devices", "/devices?q=device-00&sort=last_seen&page=2"),
    *("/devices?fault=1", f"/devices/{fleet.uid(1)}", f"/devices/{fleet.uid(7)}?range=30d"),
    *("/policies", "/settings", "/api/v1/events?fault=1"),
)


def _cpu_seconds(roots: Sequence[int]) -> float:
    """Of these processes and all their descendants."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(") ")[2].split()
    family = list(roots)
    for pid in family:
        family += [child for child, fields in stats.items() if int(fields[1]) == pid]
    return sum(int(n) for pid in family for n in stats[pid][11:15]) / os.sysconf("SC_CLK_TCK")


def _p95(seconds: Sequence[float]) -> str:
    return f"{sorted(seconds)[-(-len(seconds) * 95 // 100) - 1] * 1000:,.0f}" if seconds else "-"


def _median(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds) * 1000:,.1f}"


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _heading(*cells: str) -> str:
    return f"\n{_row(*cells)}\n|---|{'--:|' * (len(cells) - 1)}"


def _prepare(settings: Settings, devices: int, events: int) -> tuple[int, str]:
    """Returns the number of events stored, and a password."""
    password = credentials.generate_password()
    with closing(Database.open(settings)) as db:
        with db.read() as connection:
            is_seeded = bool(credentials.list_users(connection))
        if is_seeded:
            credentials.set_password(db, "bench", password)
        else:
            print(f"seeding {events:,} events", file=sys.stderr)
            seed.fill(db, devices, events)
            credentials.add_user(db, "bench", "admin", password)
        with db.read() as connection:
            return count(connection, sa.select(schema.events)), password


def _shake_hands(client: load.Client) -> None:
    with closing(client):
        client.request("GET", "/healthz", None, {})


@dataclass(frozen=True)
class Subject:
    """A running server."""

    url: str
    cpu: Callable[[], float]
    settings: Settings
    password: str

    @functools.cached_property
    def trust(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.settings.tls / "cert.pem")

    def connect(self) -> load.Client:
        return load.Client(self.url, self.trust)

    def browse(self, paths: Sequence[str]) -> load.Browser:
        browser = load.Browser(self.url, self.trust)
        browser.sign_in("bench", self.password)
        # A worker compiles each template when it first needs it.
        for path in paths:
            browser.time(path)
        return browser

    def each(self, action: Callable[[int], object], repeats: int) -> tuple[str, str]:
        action(0)
        before, times = self.cpu(), []
        for index in range(1, repeats + 1):
            start = time.perf_counter()
            action(index)
            times.append(time.perf_counter() - start)
        return f"{(self.cpu() - before) / repeats * 1000:.1f}", _p95(times)


def _measure_reports(server: Subject, args: argparse.Namespace) -> Iterator[str]:
    each, connect = server.each, server.connect
    devices, client = load.Devices(args.fleet), connect()
    yield _heading("One request at a time", "Server CPU, ms", "p95, ms")
    for title, events in (("A state", 0), ("1 event", 1), ("20 events", 20), ("100 events", 100)):

        def report(index: int, events: int = events) -> None:
            devices.report(client, index % args.fleet + 1, events)

        yield _row(title, *each(report, 5 * args.repeats))
    metrics = each(lambda n: devices.metrics(client, n % args.fleet + 1), 5 * args.repeats)
    yield _row("A metrics page", *metrics)
    client.close()
    yield _row("A new connection", *each(lambda _: _shake_hands(connect()), args.repeats))


def _measure_load(server: Subject, args: argparse.Namespace) -> Iterator[str]:
    devices, cpu = load.Devices(args.fleet), server.cpu
    clients = load.connect_all(server.connect, args.fleet)
    interval = devices.report(clients[1], 1, 0)
    browser = server.browse(PAGES)
    busy: dict[str, list[float]] = {path: [] for path in PAGES}
    seconds, before, own = args.seconds or max(60, interval), cpu(), time.process_time()
    with ThreadPoolExecutor(1) as pool:
        rates = (EVENTS_PER_S, args.fleet / interval)
        running = pool.submit(load.sustain, clients, devices, rates, args.each_report, seconds)
        while not running.done():
            for path in PAGES:
                busy[path].append(browser.time(path))
                time.sleep(seconds / len(PAGES) / 30)
    outcome = running.result()
    yield _heading(f"Sustained for {seconds} s", "Offered", "Achieved")
    yield _row(
        f"Events/s, {args.each_report} a report",
        f"{EVENTS_PER_S:,}",
        f"{outcome.events // seconds:,}",
    )
    achieved = f"{outcome.states / seconds:.0f}"
    yield _row(f"States and metrics pages/s (every {interval} s)", f"{rates[1]:.0f}", achieved)
    yield _row("Devices that had to reconnect", "", f"{outcome.handshakes:,}")
    yield _row("Report acknowledged, p95, ms", "", _p95(outcome.delays))
    yield _row("Server cores busy", "", f"{(cpu() - before) / seconds:.2f}")
    yield _row("Load generator's cores busy", "", f"{(time.process_time() - own) / seconds:.2f}")
    for client in clients.values():
        client.close()

    yield _heading("Page", "Server CPU, ms", "p95 alone, ms", "p95 under that load, ms")
    for path in PAGES:

        def fetch(_index: int, path: str = path) -> None:
            browser.time(path)

        yield _row(f"`{path}`", *server.each(fetch, args.repeats), _p95(busy[path]))
    browser.close()


def _measure_downloads(server: Subject, args: argparse.Namespace) -> Iterator[str]:
    """Times reports and pages, first alone and then while a rollout's devices download."""
    devices, seconds, cpu = load.Devices(args.fleet), args.seconds or 30, server.cpu
    with (
        downloads.rollout(server.settings, min(DOWNLOADS, args.fleet)) as (rollout, tickets),
        closing(server.browse(pages := ("/", "/faults", f"/rollouts/{rollout}"))) as browser,
        closing(server.connect()) as client,
    ):
        times = ("Report, median, ms", "Report, p95, ms", "Page, median, ms", "Page, p95, ms")
        yield _heading("Devices downloading", *times, "MB/s", "Server cores busy")
        for busy in ([], tickets):
            reports: list[float] = []
            shown: list[float] = []
            with downloads.Streaming(server.url, server.trust, busy) as streaming:
                before, received, start = cpu(), streaming.received.value, time.monotonic()
                while (elapsed := time.monotonic() - start) < seconds:
                    sent = time.perf_counter()
                    devices.report(client, len(reports) % args.fleet + 1, 1)
                    reports.append(time.perf_counter() - sent)
                    shown.append(browser.time(pages[len(shown) % len(pages)]))
                    time.sleep(0.1)
                rate = (streaming.received.value - received) / elapsed / 1e6
                cores = (cpu() - before) / elapsed
            delays = (figure(each) for each in (reports, shown) for figure in (_median, _p95))
            yield _row(f"{len(busy):,}", *delays, f"{rate:.0f}", f"{cores:.2f}")


PARTS = {"reports": _measure_reports, "load": _measure_load, "downloads": _measure_downloads}


def _run(name: str, args: argparse.Namespace) -> None:
    args.fleet, args.each_report = args.devices or FLEETS[name][0], args.batch or FLEETS[name][1]
    data = args.directory / f"{name.lower()}-{args.fleet}-{args.events}"
    with ExitStack() as stack:
        url, pids = None, []
        if name == "PostgreSQL":
            cluster = stack.enter_context(processes.postgres(Path(f"{data}-cluster")))
            url, pids = cluster.url(), [cluster.pid]
        settings = Settings(data, url)
        stored, password = _prepare(settings, args.fleet, args.events)
        if args.seed_only:
            return
        options = [f"--data={data}", "--tls-self-signed=127.0.0.1", "--retention-days=3650"]
        server = stack.enter_context(processes.serve(*options, f"--database={url or ''}"))
        cpu = functools.partial(_cpu_seconds, [server.process.pid, *pids])
        before = os.getloadavg()[0]
        print(f"## The dashboard on {name}: {args.fleet:,} devices, {stored:,} events stored")
        for part in [args.part] if args.part else PARTS:
            for line in PARTS[part](Subject(server.url, cpu, settings, password), args):
                print(line, flush=True)
        load_average = f"load average {before:.1f} before, {os.getloadavg()[0]:.1f} after"
        print(f"\n{os.cpu_count()} cores; {load_average}\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("directory", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", choices=FLEETS)
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("--devices", type=int, help="default: 1,000 and 10,000")
    parser.add_argument("--batch", type=int, help="events in a report; default: 20 and 100")
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--seconds", type=int, help="default: 60, or until every device reports")
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--seed-only", action="store_true")
    args = parser.parse_args()
    # Each device has a connection.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    args.directory.mkdir(exist_ok=True)
    # PostgreSQL may run as another user.
    args.directory.chmod(args.directory.stat().st_mode | 0o011)
    for name in [args.only] if args.only else FLEETS:
        _run(name, args)


main()
