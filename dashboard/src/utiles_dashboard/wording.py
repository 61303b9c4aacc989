# SPDX-License-Identifier: MIT
"""Words that the pages, their search, the logs and notifications share."""

from collections.abc import Sequence

from .database import Row

_LISTED = 10
_TOUCHES = {"read": "read", "write": "wrote to", "exec": "executed"}
_ESCAPES = {"read": "read", "write": "write", "exec": "jump"}


def deed(access: str, breach: str, syscall: int | str | None = None) -> str:
    if breach == "syscall":
        if syscall is None:
            return "tried a forbidden system call in"
        return f"tried the forbidden system call {syscall} in"
    if breach == "rule":
        return "tried an ioctl on" if access == "ioctl" else "tried to reach"
    if breach == "stray":
        return f"tried to {_ESCAPES.get(access, 'reach')} protected memory in"
    if breach == "confined":
        return f"tried to {_ESCAPES.get(access, 'reach')} outside"
    return _TOUCHES.get(access, "touched")


def lead_in(item: Row) -> str:
    """What stands between the function and the tile's name, for a fault or an event."""
    words = deed(item.access, item.breach, item.syscall_name or item.syscall)
    kind = item.tile_kind
    if not item.tile_name and item.breach not in ("rule", "stray"):
        return f"{words} an unnamed {kind or 'tile'}"
    return f"{words} the {kind}" if kind else words


def title(fault: Row) -> str:
    function = fault.function + ("()" if fault.named else "")
    return f"{function} {lead_in(fault)} {fault.tile_name}".rstrip()


def plural(count: int, word: str, many: str = "") -> str:
    return f"{count:,} {word if count == 1 else many or word + 's'}"


def listed(noun: str, ids: Sequence[object]) -> str:
    """Gives `fault 7`, or `3 faults (7, 8, 9)`."""
    if len(ids) == 1:
        return f"{noun} {ids[0]}"
    shown = ", ".join(map(str, ids[:_LISTED])) + ", …" * (len(ids) > _LISTED)
    return f"{plural(len(ids), noun)} ({shown})"
