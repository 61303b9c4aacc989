# SPDX-License-Identifier: MIT
"""The manual lists each line of Linux's hardening.config that the image's kernel lacks."""

import re
from pathlib import Path

from utiles import kconfig
from utiles_lab import kernel, layout

UPSTREAM = ("kernel/configs/hardening.config", "arch/arm/configs/hardening.config")


def options(paths: list[Path]) -> dict[str, str]:
    return kconfig.parse("\n".join(path.read_text() for path in paths))


def test_the_exceptions_are_those_in_the_manual(root: Path) -> None:
    distro = "\n".join(p.read_text() for p in (layout.LAYER / "conf/distro").rglob("*.*"))
    names = " ".join(re.findall(r'^UTILES_KERNEL_FRAGMENTS:append = "(.*)"', distro, re.MULTILINE))
    ours = options([layout.KERNEL_FILES / name for name in ["utiles.cfg", *names.split()]])
    wanted = options([kernel.source() / name for name in UPSTREAM])
    lacking = [name for name, value in wanted.items() if ours.get(name) != value]

    section = (root / "docs/image.md").read_text().split("## The kernel\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*`) \| \w.* \|$", section, re.MULTILINE)
    listed = [f"CONFIG_{name}" for row in rows for name in re.findall(r"`(\w+)`", row)]
    assert sorted(listed) == sorted(lacking)
