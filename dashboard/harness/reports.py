# SPDX-License-Identifier: MIT
"""The parts of a device's report, with plausible defaults."""

from typing import Any

Json = dict[str, Any]

HTTPD = "/usr/sbin/httpd"
ENFORCE = "mode = enforce; keys = per-key; sessions = per-session"
AUDIT = "mode = audit; keys = per-key; sessions = per-session"


def address(offset: int, build_id: str = "ab" * 20, file: str = HTTPD) -> Json:
    return {"file": file, "build_id": build_id, "offset": offset}


def violation(offset: int = 0x1000, **changes: Any) -> Json:
    return {
        "kind": "violation",
        "exe": HTTPD,
        "comm": "worker",
        "pid": 412,
        "tid": 431,
        "uid": 33,
        "tile": 1,
        "tile_name": "tls-key",
        "access": "read",
        "cause": "no-right",
        "origin": "user",
        "action": "signal",
        "policy": "8c1f0e5a77d2b934",
        "pc": address(offset),
        **changes,
    }


def process(pid: int = 412, exe: str = HTTPD, policy: str = ENFORCE, **counters: int) -> Json:
    tiles = [
        {"tile": number, "kind": "tile", "name": name, "prot": "rw-", "fork": "copy"}
        | {"mapped_bytes": 65536, "resident_bytes": 12288, "domain": number + 2}
        for number, name in enumerate(("tls-key", "tls-session", "tls-session"), 1)
    ]
    return {
        "pid": pid,
        "uid": 33,
        "exe": exe,
        "comm": exe.rpartition("/")[2],
        "violation": "audit" if "audit" in policy else "signal",
        "policy_text": policy,
        "counters": {"tiles": 3, "mapped_bytes": 196608, "resident_bytes": 36864, **counters},
        "tiles": tiles,
    }


def unprotected(exe: str = HTTPD, code: str = "keys-outside") -> Json:
    problem = {"code": code, "cause": "A key is in ordinary memory.", "cure": "Set keys = process."}
    return process(exe=exe) | {"protected": False, "problems": [problem], "keys_outside": 1}


def state(*processes: Json, **changes: Any) -> Json:
    """By default, what is installed is what runs."""
    counters = {"processes": len(processes)}
    for each in processes:
        for name, value in each["counters"].items():
            counters[name] = counters.get(name, 0) + value
    return {
        "kernel": "6.12.48",
        "collector": "1.0",
        "abi": 2,
        "cpu": {"count": 4, "busy_ms": 25_000, "total_ms": 100_000},
        "memory": {"total_bytes": 1 << 30, "available_bytes": 3 << 28},
        "counters": counters,
        "processes": list(processes),
        "policies": [
            {"program": each["exe"], "text": each["policy_text"]}
            for each in processes
            if each["policy_text"]
        ],
        **changes,
    }
