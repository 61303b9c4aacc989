# SPDX-License-Identifier: MIT
"""The simulated fleet: what its devices are, and what they send."""

import gzip
import hashlib
import random

from harness import reports
from harness.reports import Json

FAULTS = 500
IMAGES = ("1.0", "1.1", "1.2", "1.3")
PROGRAMS = (reports.HTTPD, "/usr/bin/memcached", "/usr/bin/openssl", "/usr/bin/pigz", "/usr/bin/kv")


def secret(device: int) -> str:
    return hashlib.sha256(f"bench {device}".encode()).hexdigest()


def uid(device: int) -> str:
    return f"{device:012x}"


def violation(fault: int, image: int) -> Json:
    """Each image reaches the same faulting address from another caller: four sites a fault."""
    exe = PROGRAMS[fault % len(PROGRAMS)]
    pc = reports.address(0x1000 + 16 * fault, file=exe)
    return reports.violation(exe=exe, pc=pc, lr=reports.address(0x100 + image, file=exe))


def any_fault() -> int:
    """A few faults make most of the events: the first, a fifth."""
    return int(FAULTS * random.random() ** 4)


def state(device: int, uptime_ms: int) -> Json:
    policy = reports.AUDIT if device % 100 == 7 else reports.ENFORCE
    counters = {"hits": uptime_ms, "misses": uptime_ms // 100, "evictions": uptime_ms // 200}
    processes = [
        reports.process(400 + n, exe, policy, **counters) for n, exe in enumerate(PROGRAMS)
    ]
    cpu = {"count": 4, "busy_ms": uptime_ms, "total_ms": 4 * uptime_ms}
    return reports.state(*processes, cpu=cpu)


def metrics_page() -> bytes:
    """About as long, and as hard to compress, as node exporter's."""
    lines = (
        f"# HELP node_m{n} Statistic number {n} of this device.\n# TYPE node_m{n} gauge\n"
        f'node_m{n}{{device="eth0"}} {random.random() * 1e9}\n'
        for n in range(600)
    )
    return gzip.compress("".join(lines).encode())
