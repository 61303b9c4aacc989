# SPDX-License-Identifier: MIT
"""Numbers for people."""

from .. import clock


def _scaled(value: float, base: int, units: tuple[str, ...]) -> str:
    for unit in units:
        if value < 999.5 or unit == units[-1]:
            break
        value /= base
    return (f"{value:.3g}" if value < 999.5 else f"{value:,.0f}") + unit


def compact(value: float) -> str:
    return _scaled(value, 1000, ("", "k", "M", "G", "T"))


def size(value: float) -> str:
    return _scaled(value, 1024, (" B", " KiB", " MiB", " GiB", " TiB"))


def percent(share: float | None) -> str:
    if share is None:
        return "—"
    # Nearly all must not read as all.
    return ">99.9%" if 0.999 < share < 1 else f"{share * 100:.1f}".removesuffix(".0") + "%"


def duration(span: int) -> str:
    for unit, name in ((clock.DAY, "days"), (clock.HOUR, "h"), (clock.MINUTE, "min")):
        if span >= 2 * unit:
            return f"{span // unit} {name}"
    return f"{span // clock.SECOND} s"
