# SPDX-License-Identifier: MIT
"""What the bbappends add to a kernel recipe."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bb
import bb.parse
import pytest

from utiles import kconfig

FILES = "recipes-kernel/linux/files"
YOCTO = "recipes-kernel/linux/linux-yocto_%.bbappend"
PI = "dynamic-layers/raspberrypi/recipes-kernel/linux/linux-raspberrypi_%.bbappend"


@pytest.mark.parametrize("bbappend", [YOCTO, PI])
def test_nothing_is_added_without_the_feature(parse: Callable[..., Any], bbappend: str) -> None:
    d = parse(bbappend, DISTRO_FEATURES="systemd", SRC_URI="git://linux")
    assert d.getVar("SRC_URI") == "git://linux"
    assert not d.getVar("__BBTASKS")
    assert not d.getVarFlag("do_patch", "prefuncs")


@pytest.mark.parametrize("bbappend", [YOCTO, PI])
def test_patches_are_the_directory_in_name_order(
    parse: Callable[..., Any], layer: Path, bbappend: str
) -> None:
    patches = layer / FILES / "patches"
    ours = sorted(path.name for path in patches.glob("*.patch"))
    for name in ("zzzz.patch", "0000.patch", "0000.patch.orig"):
        (patches / name).touch()

    d = parse(bbappend, DISTRO_FEATURES="utiles", SRC_URI="git://linux")

    assert d.getVar("SRC_URI").split() == [
        "git://linux",
        "file://overlay;subdir=utiles",
        *(f"file://patches/{name}" for name in ["0000.patch", *ours, "zzzz.patch"]),
        "file://utiles.cfg",
    ]
    assert bb.parse.check_dependency(d, str(patches)), "a new patch would go unnoticed"


def test_patches_are_fit_for_yocto(root: Path) -> None:
    patches = list((root / "meta-utiles" / FILES / "patches").glob("*.patch"))
    assert patches
    for patch in patches:
        header = patch.read_text().split("\n---")[0]
        for field in ("From", "Date", "Subject", "Upstream-Status"):
            assert re.search(rf"^{field}: \S", header, re.MULTILINE), f"{patch.name}: {field}"


def test_no_symbolic_link_hides_a_file_from_bitbake(root: Path) -> None:
    assert [path for path in (root / "meta-utiles").rglob("*") if path.is_symlink()] == []


@pytest.mark.parametrize("more", [[], ["utiles-image.cfg", "utiles-hardening.cfg"]])
def test_the_task_checks_every_option_of_the_fragments(
    parse: Callable[..., Any],
    run: Callable[[Any, str], None],
    layer: Path,
    tmp_path: Path,
    caplog: pytest.LogCaptureFixture,
    more: list[str],
) -> None:
    d = parse(
        PI,
        DISTRO_FEATURES="utiles",
        UTILES_KERNEL_FRAGMENTS=" ".join(more),
        B=str(tmp_path),
        UNPACKDIR=str(tmp_path),
        FILESPATH="${FILESEXTRAPATHS}",
    )
    assert d.getVarFlag("do_kernel_configme", "postfuncs").split() == ["utiles_add_lsm"]
    names = ["utiles.cfg", *more]
    assert d.getVar("SRC_URI").split()[-len(names) :] == [f"file://{name}" for name in names]
    fragment = "".join((layer / FILES / name).read_text() for name in names)
    config = tmp_path / ".config"
    config.write_text(fragment + 'CONFIG_LSM=""\n')
    run(d, "utiles_add_lsm")
    run(d, "do_utiles_configcheck")

    good = config.read_text()
    for name, value in kconfig.parse(fragment).items():
        config.write_text(f"{good}{name}={'n' if value == 'y' else 'y'}\n")
        caplog.clear()
        with pytest.raises(bb.BBHandledException):
            run(d, "do_utiles_configcheck")
        assert name in caplog.text


def test_the_check_comes_before_every_compilation(parse: Callable[..., Any]) -> None:
    d = parse(PI, DISTRO_FEATURES="utiles")
    assert "do_configure" in d.getVarFlag("do_utiles_configcheck", "deps")
    assert "do_utiles_configcheck" in d.getVarFlag("do_compile", "deps")
    # menuconfig changes the .config and makes bitbake repeat no task before do_compile.
    assert "do_utiles_configcheck" in d.getVarFlag("do_compile", "prefuncs").split()
