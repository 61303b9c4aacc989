# SPDX-License-Identifier: MIT
"""Lays out charts, which a template draws as SVG. Positions are percentages of the plot."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import clock
from ..series import Series
from .numbers import compact, percent

# Samples further apart than this are not joined: the device was away.
_LONGEST_JOIN = 5 * clock.MINUTE


class Column(NamedTuple):
    x: float
    tip: str
    # The series, top and height of each stacked bar.
    bars: list[tuple[int, float, float]]


@dataclass(frozen=True)
class Chart:
    names: list[str]
    width: float
    columns: list[Column]
    # For each series, its runs of points.
    lines: list[list[list[tuple[float, float]]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    is_empty: bool
    zone: str


def _ceiling(value: float) -> float:
    """The next round number whose half is round too."""
    power = 10.0 ** math.floor(math.log10(max(value, 2)))
    return next(power * n for n in (1, 2, 4, 6, 8, 10) if power * n >= max(value, 2))


def _chart(
    sums: Series,
    data: dict[str, Sequence[float | None]],
    top: float,
    exact: Callable[[float], str],
    short: Callable[[float], str],
    *,
    as_lines: bool,
) -> Chart:
    period = sums.period
    width = 100 / period.points
    long_form = "%b %d" if period.width >= clock.DAY else "%b %d, %H:%M %Z"
    short_form = "%b %d" if period.width > clock.HOUR else "%H:%M"
    columns, x_ticks, offset = [], [], period.offset()
    # Summer time can move a day's start into the evening before.
    into = clock.HOUR if period.width >= clock.DAY else 0
    for index, (start, *values) in enumerate(zip(sums.starts, *data.values(), strict=True)):
        moment, x = clock.to_datetime(start + into).astimezone(period.zone), round(index * width, 2)
        if (start + offset) // period.width % period.tick == 0 and 5 < x < 96:
            x_ticks.append((x, moment.strftime(short_form)))
        readings = (
            f"{name}: {'no data' if value is None else exact(value)}"
            for name, value in zip(data, values, strict=True)
        )
        bars, y = [], 100.0
        for number, value in enumerate(() if as_lines else values):
            if value:
                # One violation stays visible beside a million.
                height = max(value / top * 100, 1.5)
                y -= height
                bars.append((number, round(y, 2), round(height, 2)))
        columns.append(Column(x, " · ".join((moment.strftime(long_form), *readings)), bars))
    reach = max(1, _LONGEST_JOIN // period.width)
    lines = [_runs(values, width, reach) for values in data.values()] if as_lines else []
    y_ticks = [(100 - share * 100, short(top * share)) for share in (0, 0.5, 1)]
    is_empty = not any(lines) and not any(column.bars for column in columns)
    zone = moment.strftime("%Z")
    return Chart(list(data), round(width, 3), columns, lines, x_ticks, y_ticks, is_empty, zone)


def _runs(
    shares: Sequence[float | None], width: float, reach: int
) -> list[list[tuple[float, float]]]:
    runs: list[list[tuple[float, float]]] = []
    last = -math.inf
    for index, share in enumerate(shares):
        if share is not None:
            if index - last > reach:
                runs.append([])
            runs[-1].append((round((index + 0.5) * width, 2), round(100 - share * 100, 2)))
            last = index
    return runs


def bars(sums: Series, *names: str) -> Chart:
    data: dict[str, Sequence[float | None]] = {n.capitalize(): sums.values[n] for n in names}
    highest = max(map(sum, zip(*(sums.values[name] for name in names), strict=True)))
    return _chart(sums, data, _ceiling(highest), "{:,}".format, compact, as_lines=False)


def _shares(parts: Sequence[int], wholes: Sequence[int]) -> list[float | None]:
    return [part / whole if whole else None for part, whole in zip(parts, wholes, strict=True)]


def hit_rate(sums: Series) -> Chart:
    hits, misses = sums.values["hits"], sums.values["misses"]
    shares = _shares(hits, [a + b for a, b in zip(hits, misses, strict=True)])
    return _chart(sums, {"Hit rate": shares}, 1, percent, percent, as_lines=True)


def load(sums: Series) -> Chart:
    data: dict[str, Sequence[float | None]] = {
        "CPU": _shares(sums.values["cpu_busy"], sums.values["cpu_total"]),
        "Memory": _shares(sums.values["memory_used"], sums.values["memory_total"]),
    }
    return _chart(sums, data, 1, percent, percent, as_lines=True)


def sparkline(values: Sequence[int]) -> str:
    """A path of bars, each 4 units apart and up to 24 high."""
    top = max(values)
    return "".join(
        f"M{index * 4} 24v-{max(2, round(value / top * 24))}h3V24z"
        for index, value in enumerate(values)
        if value
    )
