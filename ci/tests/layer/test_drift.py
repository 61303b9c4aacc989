# SPDX-License-Identifier: MIT
"""The build stops if one of our kernel patches applied with less than its whole context."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bb
import pytest

SUBJECT = "mm: add a hook, under a subject that is long enough for git to fold it in the patch"
LINES = [f"line {number}\n" for number in range(20)]


class Kernel:
    """A git tree, and the recipe with one patch that adds a hook to it."""

    def __init__(
        self, tree: Path, layer: Path, parse: Callable[..., Any], run: Callable[[Any, str], None]
    ) -> None:
        self.tree, self._run = tree, run
        tree.mkdir()
        self.git("init")
        self.commit("utile: add the new files", LINES)
        self.commit(SUBJECT, [*LINES[:10], "hook\n", *LINES[10:]])
        self.patch = layer / "recipes-kernel/linux/files/hook.patch"
        self.git("format-patch", "-1", f"--output={self.patch}")
        self.git("reset", "--hard", "HEAD^")
        self.d = parse(
            "recipes-kernel/linux/linux-yocto_%.bbappend",
            DISTRO_FEATURES="utiles",
            S=str(tree),
            FILESPATH="${FILESEXTRAPATHS}",
        )
        self.d.setVar("UTILES_PATCH_URIS", "file://hook.patch")

    def git(self, *arguments: str | Path) -> None:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *arguments], cwd=self.tree, check=True)

    def commit(self, subject: str, lines: list[str]) -> None:
        Path(self.tree, "fault.c").write_text("".join(lines))
        self.git("add", ".")
        self.git("commit", "-m", subject)

    def apply(self) -> None:
        """As the second try of kern-tools does."""
        self.git("am", "-C1", self.patch)

    def check(self) -> None:
        for function in self.d.getVarFlag("do_patch", "postfuncs").split():
            self._run(self.d, function)


@pytest.fixture
def kernel(
    tmp_path: Path, layer: Path, parse: Callable[..., Any], run: Callable[[Any, str], None]
) -> Kernel:
    return Kernel(tmp_path / "linux", layer, parse, run)


def test_other_patches_may_move_a_hunk_or_change_it_later(kernel: Kernel) -> None:
    kernel.commit("An earlier patch", ["new\n", *LINES])
    kernel.apply()
    kernel.commit("A later patch", [*LINES[:10], "hook\n"])
    kernel.check()


def test_a_hunk_whose_context_has_changed_stops_the_build(
    kernel: Kernel, caplog: pytest.LogCaptureFixture
) -> None:
    kernel.commit("An earlier patch", [*LINES[:8], "return\n", *LINES[8:]])
    kernel.apply()
    with pytest.raises(bb.BBHandledException):
        kernel.check()
    assert "hook.patch" in caplog.text
    assert "fault.c" in caplog.text


def test_a_patch_that_was_skipped_stops_the_build(
    kernel: Kernel, caplog: pytest.LogCaptureFixture
) -> None:
    with pytest.raises(bb.BBHandledException):
        kernel.check()
    assert "hook.patch was not applied" in caplog.text
