# SPDX-License-Identifier: MIT
"""What one device really enforces, and what it leaves unprotected."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from . import clock
from .bulk import upsert
from .schema import device_policies, devices, policy_texts

# From best to worst.
MODES = ("enforce", "audit", "off", "broken")
# Of a device's exposures, in its row. Its page has them all.
_EXPOSURES_KEPT = 16


class Exposure(NamedTuple):
    """Why a program is not protected."""

    program: str
    code: str
    cause: str
    cure: str


_ENFORCE = "Set mode = enforce, and restart the program."
_BY_MODE = {
    "audit": ("audit", "It is in audit mode, which allows violations.", _ENFORCE),
    "off": ("policy-off", "Its policy is off, or has not been applied.", _ENFORCE),
    "broken": ("broken-policy", "Its policy does not load.", "Run utilectl policy check."),
}
_NO_TILES = Exposure(
    "Every program", "no-tiles", "The kernel has no tiles.", "Boot a µTiles image."
)
_UNEXPLAINED = ("unknown", "The device gave no cause.", "Run utilectl status on it.")


class InForce(NamedTuple):
    program: str
    text: str
    mode: str
    # `running`, `installed` (no process has it now), `outdated` (another is installed) or
    # `ending` (what is installed does not enforce).
    status: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.mode}\n{self.text}".encode()).hexdigest()[:16]


def settings(text: str) -> dict[str, str]:
    """Splits a policy's canonical text, `key = value; key = value`."""
    pairs = (item.partition("=") for item in text.split(";") if item.strip())
    return {key.strip(): value.strip() for key, _, value in pairs}


def _mode(text: str) -> str:
    mode = settings(text).get("mode", "enforce")
    return mode if mode in MODES else "broken"


def in_force(state: dict[str, Any]) -> list[InForce]:
    """What the kernel says of a running process counts for more than what is installed."""
    installed = {
        policy["program"]: InForce(policy["program"], policy["error"], "broken", "installed")
        if policy["error"]
        else InForce(policy["program"], policy["text"], _mode(policy["text"]), "installed")
        for policy in state["policies"]
    }
    running = set()
    for process in state["processes"]:
        program, text = process["exe"] or process["comm"], process["policy_text"]
        audits, on_disk = process["violation"] == "audit", installed.get(program)
        if not (text or audits or on_disk):
            continue  # It uses tiles of its own accord.
        mode = "audit" if audits else "enforce" if text else "off"
        if mode == "off" and on_disk and on_disk.mode == "off":
            text = on_disk.text
        status = "outdated" if on_disk and on_disk.text != text else "running"
        if mode == "enforce" and on_disk and on_disk.mode in ("audit", "off"):
            status = "ending"
        running.add(InForce(program, text, mode, status))
    programs = {entry.program for entry in running}
    # A broken file matters even now: the program will not start again.
    idle = {e for e in installed.values() if e.program not in programs or e.mode == "broken"}
    return sorted(running | idle)


def _verdicts(state: dict[str, Any]) -> set[Exposure]:
    found = {
        Exposure(process["exe"] or process["comm"], *problem)
        for process in state["processes"]
        if process.get("protected") is False
        for problem in [each.values() for each in process["problems"]] or [_UNEXPLAINED]
    }
    if state.get("unprotected") and not found:
        return {Exposure("A program", *_UNEXPLAINED)}
    return found


def exposed(state: dict[str, Any], entries: list[InForce]) -> list[Exposure]:
    """The device's own verdict on a program says more than its policy's mode."""
    if not state["supported"]:
        return [_NO_TILES]
    found = _verdicts(state)
    judged = {each.program for each in found}
    weak = (each for each in entries if each.mode != "enforce" and each.program not in judged)
    return sorted(found | {Exposure(each.program, *_BY_MODE[each.mode]) for each in weak})


def stored(found: list[Exposure]) -> str:
    """For a device's column `unprotected`."""
    return json.dumps(found[:_EXPOSURES_KEPT]) if found else ""


def exposures(column: str) -> list[Exposure]:
    return [Exposure(*each) for each in json.loads(column)] if column else []


def protected(connection: sa.Connection, device: int) -> dict[str, bool]:
    """Whether each program is protected, of those that have a policy or a problem."""
    c = device_policies.c
    rows = connection.execute(sa.select(c.program, c.status).where(c.device_id == device)).all()
    problems = connection.scalar(sa.select(devices.c.unprotected).where(devices.c.id == device))
    weak = {each.program for each in exposures(problems or "")}
    weak |= {row.program for row in rows if row.status == "ending"}
    return {row.program: True for row in rows} | dict.fromkeys(weak, False)


def _protection(state: dict[str, Any], entries: list[InForce]) -> str:
    if not state["supported"]:
        return "unsupported"
    worst = max((entry.mode for entry in entries), key=MODES.index, default="enforce")
    if worst != "enforce":
        return worst
    if _verdicts(state):
        return "unprotected"
    if not entries and not state["processes"]:
        return "none"
    return "ending" if any(entry.status == "ending" for entry in entries) else "enforcing"


def summary(image: str, state: dict[str, Any], entries: list[InForce]) -> dict[str, str]:
    """Columns of the device's row. While the digest stays the same, so do its policies."""
    digest = hashlib.sha256(repr((image, [tuple(e) for e in entries])).encode()).hexdigest()[:16]
    return {
        "protection": _protection(state, entries),
        "policy_digest": digest,
        "unprotected": stored(exposed(state, entries)),
    }


def replace_all(
    connection: sa.Connection, latest: Mapping[int, tuple[str, list[InForce]]]
) -> dict[int, list[str]]:
    """Takes each device's image and policies. Returns its programs whose policy has changed."""
    if not latest:
        return {}
    table = device_policies.c
    before = connection.execute(
        device_policies.delete()
        .where(table.device_id.in_(latest))
        .returning(table.device_id, table.program, table.digest)
    ).all()
    texts = sorted({(e.digest, e.text) for _, entries in latest.values() for e in entries})
    now = clock.now()
    upsert(connection, policy_texts, [{"digest": d, "text": t, "created": now} for d, t in texts])
    counts = Counter((n, entry.program) for n, (_, entries) in latest.items() for entry in entries)
    rows = [
        {"device_id": device, "program": entry.program, "digest": entry.digest}
        | {"mode": entry.mode, "status": entry.status, "image": image}
        | {"twin": device if counts[device, entry.program] > 1 else 0}
        for device, (image, entries) in latest.items()
        for entry in entries
    ]
    upsert(connection, device_policies, rows)
    after: set[tuple[Any, ...]] = {
        (row["device_id"], row["program"], row["digest"]) for row in rows
    }
    changed = {tuple(row) for row in before} ^ after
    return {
        device: sorted({program for owner, program, _ in changed if owner == device})
        for device in latest
    }
