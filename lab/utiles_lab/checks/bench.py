# SPDX-License-Identifier: MIT
"""`make bench`: runs libutile's benchmarks under --count, and judges them against the targets."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from utiles_lab.architecture import ARCH, ARM
from utiles_lab.builds import libutile
from utiles_lab.builds.kernel import Kernel, board_of
from utiles_lab.emulator import program, qemu
from utiles_lab.errors import LabError
from utiles_lab.steps import say

TIMEOUT = 900

Figures = dict[str, float]


@dataclass(frozen=True)
class Target:
    """A bound on a figure divided by its baseline."""

    text: str
    limit: float
    inclusive: bool = True

    def met(self, ratio: float) -> bool:
        return ratio <= self.limit if self.inclusive else ratio < self.limit


def faster(factor: float) -> Target:
    return Target(f"{factor:g}× faster", 1 / factor)


def at_most(percent: float) -> Target:
    return Target(f"at most +{percent:g}%", 1 + percent / 100)


def times(factor: float) -> Target:
    return Target(f"at most {factor:g}×", factor)


_NO_SLOWER = Target("no slower", 1)

LOCK_TARGET = faster(10 if ARCH is ARM else 6)
_DOMAIN_TARGETS = {"evicted_*": Target("cheaper", 1, inclusive=False)}
_TABLE_TARGETS = {
    "round_robin_against_one": at_most(30),
    "writer_and_reader": at_most(10),
}
# The first pattern that fits a row gives its target.
TARGETS = {
    "lock_unlock_*": faster(14) if ARCH is ARM else LOCK_TARGET,
    "mprotect_none*": faster(2),
    "mprotect_read*": _NO_SLOWER,
    "malloc_mean*": faster(1.2),
    # Every size above 64 KB
    "malloc_[1-9][0-9][0-9]k*": _NO_SLOWER,
    "malloc_*[0-9]m*": _NO_SLOWER,
    "mmap_*": at_most(4),
    "clone_join": at_most(2),
    "fork_1000_tiles": times(8),
    "fork_16m": times(4),
    "sleeping_reader_*": times(3),
    "gate_against_syscall": times(4),
    "gate_against_helper": faster(10),
    "hot_10000_tiles": at_most(20),
    **(_DOMAIN_TARGETS if ARCH is ARM else _TABLE_TARGETS),
}
KERNEL_BYTES = "kernel_bytes_per_tile"
KERNEL_BYTES_LIMIT = 1024
NO_TILES_ROWS = ("syscall", "page_fault", "context_switch", "fork")
NO_TILES_TARGET = at_most(2)
NO_RULES_TARGET = at_most(1)
CHECK_LIMIT = 250


@dataclass(frozen=True)
class Row:
    name: str
    value: float
    baseline: float
    target: Target | None

    @property
    def met(self) -> bool:
        return bool(self.target and self.target.met(self.value / self.baseline))

    def cells(self) -> list[str]:
        ratio = self.value / self.baseline
        if ratio < 0.9:
            result = f"{1 / ratio:.2f}× faster"
        else:
            result = f"{ratio - 1:+.1%}" if ratio < 2 else f"{ratio:.1f}× slower"
        cells = [self.name, f"{self.value:,.0f}", f"{self.baseline:,.0f}", result]
        return [*cells, self.target.text, "met" if self.met else "MISSED"] if self.target else cells


def parse(text: str) -> Figures:
    figures = {}
    for line in text.splitlines():
        found = re.fullmatch(r"(\S+)\t(\d+(?:\.\d+)?)", line)
        if not found or not float(found[2]):
            raise LabError(f"a benchmark printed {line!r}, not a name, a tab and a positive number")
        figures[found[1]] = float(found[2])
    return figures


def _figure(figures: Figures, name: str) -> float:
    if name not in figures:
        raise LabError(f"the benchmarks printed no figure for {name}")
    return figures[name]


def target_of(name: str) -> Target | None:
    return next((target for p, target in TARGETS.items() if fnmatchcase(name, p)), None)


def tile_rows(figures: Figures) -> list[Row]:
    names = list(dict.fromkeys(name.rpartition(".")[0] for name in figures))
    for pattern in TARGETS:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise LabError(f"the benchmarks printed no figure for {pattern}")
    return [
        Row(
            name,
            _figure(figures, f"{name}.tile"),
            _figure(figures, f"{name}.base"),
            target_of(name),
        )
        for name in names
    ]


def table(
    title: str,
    header: Sequence[str],
    body: Sequence[Sequence[str]],
    numeric: Container[int] = range(1, 4),
) -> str:
    """Markdown that also lines up in a terminal. The `numeric` columns are set to the right."""
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.rjust(width) if column in numeric else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return f"| {' | '.join(padded)} |"

    rule = [
        "-" * (width - 1) + (":" if column in numeric else "-")
        for column, width in enumerate(widths)
    ]
    return "\n".join([title, "", *map(line, [header, rule, *body])])


def _table(title: str, header: Sequence[str], rows: Sequence[Row]) -> str:
    return table(title, header, [row.cells() for row in rows])


def platform() -> str:
    """Says where the figures were counted."""
    board = ARCH.boards.get(board_of("production"))
    if not board:
        return ARCH.usual_machine
    return f"{board.name}'s {board.cpu} {'with' if board.has_kpti() else 'without'} KPTI"


def measure(path: str, kernel: str = "production", arguments: Sequence[str] = ()) -> Figures:
    """Runs a benchmark, given its path in the guest."""
    root = program.prepare([path, *arguments])
    guest = qemu.Guest(Kernel.load(kernel).build(), root, count=True)
    say(f"running the benchmark {PurePosixPath(path).name} on the {kernel} kernel")
    return parse(guest.output(TIMEOUT))


def monitor_rows() -> tuple[list[Row], list[Row]]:
    """Returns the checked calls with 100 rules against none, and with none against stock Linux."""
    path = f"{libutile.BENCHMARKS}/monitor"
    patched, stock = measure(path, arguments=["rules"]), measure(path, "stock")
    checked, unchecked = [], []
    for name, baseline in stock.items():
        plain = _figure(patched, name)
        target = Target(f"at most {CHECK_LIMIT} more", (plain + CHECK_LIMIT) / plain)
        checked.append(Row(name, _figure(patched, f"{name}.rules"), plain, target))
        unchecked.append(Row(name, plain, baseline, NO_RULES_TARGET))
    return checked, unchecked


def run() -> str:
    """Returns the tables."""
    figures = measure(f"{libutile.BENCHMARKS}/tiles")
    memory = _figure(figures, KERNEL_BYTES)
    rows = tile_rows({name: value for name, value in figures.items() if name != KERNEL_BYTES})
    judged = [row for row in rows if row.target]
    others = [row for row in rows if not row.target]
    plain = f"{libutile.BENCHMARKS}/no-tiles"
    patched, stock = measure(plain), measure(plain, "stock")
    no_tiles = [
        Row(name, _figure(patched, name), _figure(stock, name), NO_TILES_TARGET)
        for name in NO_TILES_ROWS
    ]
    checked, unchecked = monitor_rows()

    header = ["Operation", "Tiles", "Baseline", "Result"]
    kernels = ["Operation", "Patched", "Stock", "Result"]
    verdict = ["Target", "Verdict"]
    verdicts = [row.met for row in judged + no_tiles + checked + unchecked]
    footprint = f"Kernel memory for each of 10,000 tiles: {memory:,.0f} bytes."
    # On arm64 each tile has a page table to itself.
    if ARCH is ARM:
        small = memory < KERNEL_BYTES_LIMIT
        verdicts.append(small)
        footprint += f" The target is under {KERNEL_BYTES_LIMIT:,}: {'met' if small else 'MISSED'}"
    return "\n\n".join(
        [
            f"Guest instructions for one operation, on {platform()}. See docs/performance.md.",
            _table("Operations on tiles", header + verdict, judged),
            _table("A process with no tiles", kernels + verdict, no_tiles),
            _table("Checked calls", ["Call", "100 rules", "None", "Result", *verdict], checked),
            _table("The same calls with no rules", kernels + verdict, unchecked),
            _table("Figures with no target", header, others),
            footprint,
            f"{sum(verdicts)} of {len(verdicts)} targets met",
        ]
    )
