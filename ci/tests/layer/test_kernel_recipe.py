# SPDX-License-Identifier: MIT
"""What the bbappends add to a kernel recipe."""

import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bb
import bb.fetch2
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


@pytest.mark.parametrize("arch", ["arm", "arm64"])
@pytest.mark.parametrize("bbappend", [YOCTO, PI])
def test_common_patches_come_first_and_each_folder_in_name_order(
    parse: Callable[..., Any], layer: Path, bbappend: str, arch: str
) -> None:
    patches = layer / FILES / "patches"
    for name in ("common/zzzz.patch", "arm/0000.patch", "arm/0000.patch.orig", "arm64/0.patch"):
        (patches / name).parent.mkdir(exist_ok=True)
        (patches / name).touch()
    folders = [patches / "common", patches / arch]
    ours = [path for folder in folders for path in sorted(folder.glob("*.patch"))]

    d = parse(bbappend, DISTRO_FEATURES="utiles", SRC_URI="git://linux", ARCH=arch)

    assert d.getVar("SRC_URI").split() == [
        "git://linux",
        "file://overlay;subdir=utiles",
        *(f"file://{path.relative_to(patches.parent)}" for path in ours),
        "file://init-let-__counted_by-be-turned-off.patch",
        "file://utiles.cfg",
        f"file://utiles-{arch}.cfg",
    ]
    for folder in (patches, *folders):
        assert bb.parse.check_dependency(d, str(folder)), "a new patch would go unnoticed"


def test_patches_are_fit_for_yocto(root: Path) -> None:
    patches = list((root / "meta-utiles" / FILES).rglob("*.patch"))
    assert patches
    for patch in patches:
        header = patch.read_text().split("\n---")[0]
        for field in ("From", "Date", "Subject", "Upstream-Status"):
            assert re.search(rf"^{field}: \S", header, re.MULTILINE), f"{patch.name}: {field}"


def test_no_symbolic_link_hides_a_file_from_bitbake(root: Path) -> None:
    layer = root / "meta-utiles"
    links = [path for path in layer.rglob("*") if path.is_symlink()]
    # bitbake does hash and unpack the target of a link to a file, if SRC_URI names the link itself.
    for link in links:
        assert link.resolve() == (layer / "VERSION").resolve()
        recipes = [path.read_text() for path in link.parent.glob("*.inc")]
        assert any(f"file://{link.name} " in text for text in recipes), link


@pytest.mark.parametrize(
    ("arch", "more"), [("arm", []), ("arm64", ["utiles-image.cfg", "utiles-hardening.cfg"])]
)
def test_the_task_checks_every_option_of_the_fragments(
    parse: Callable[..., Any],
    run: Callable[[Any, str], None],
    layer: Path,
    tmp_path: Path,
    caplog: pytest.LogCaptureFixture,
    arch: str,
    more: list[str],
) -> None:
    d = parse(
        PI,
        DISTRO_FEATURES="utiles",
        ARCH=arch,
        UTILES_KERNEL_FRAGMENTS=" ".join(more),
        B=str(tmp_path),
        UNPACKDIR=str(tmp_path),
        FILESPATH="${FILESEXTRAPATHS}",
    )
    assert d.getVarFlag("do_kernel_configme", "postfuncs").split() == ["utiles_add_lsm"]
    names = ["utiles.cfg", f"utiles-{arch}.cfg", *more]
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


def test_qemuarm64_gets_three_levels_of_tables_in_any_distro(parse: Callable[..., Any]) -> None:
    own = {"UTILES_KERNEL_FRAGMENTS": "own.cfg"}
    d = parse(YOCTO, DISTRO_FEATURES="utiles", ARCH="arm64", OVERRIDES="qemuarm64", **own)
    assert d.getVar("SRC_URI").split()[-2:] == ["file://utiles-qemuarm64.cfg", "file://own.cfg"]


def test_the_check_comes_before_every_compilation(parse: Callable[..., Any]) -> None:
    d = parse(PI, DISTRO_FEATURES="utiles")
    assert "do_configure" in d.getVarFlag("do_utiles_configcheck", "deps")
    assert "do_utiles_configcheck" in d.getVarFlag("do_compile", "deps")
    # menuconfig changes the .config and makes bitbake repeat no task before do_compile.
    assert "do_utiles_configcheck" in d.getVarFlag("do_compile", "prefuncs").split()


def test_the_kernel_cache_is_fetched_by_https(parse: Callable[..., Any], tmp_path: Path) -> None:
    d = parse(PI, DISTRO_FEATURES="utiles", DL_DIR=str(tmp_path), SRCREV_meta="0" * 40)
    uri = "git://git.yoctoproject.org/yocto-kernel-cache;type=kmeta;name=meta;branch=yocto-6.18"
    original = bb.fetch2.FetchData(uri, d)
    original.setup_localpath(d)

    mirrors = bb.fetch2.mirror_from_string(d.getVar("PREMIRRORS"))
    first = bb.fetch2.build_mirroruris(original, mirrors, d)[1][0]

    assert (original.proto, first.proto) == ("git", "https")
    assert (first.host, first.path) == (original.host, original.path)
    assert first.localpath == original.localpath


@pytest.mark.parametrize(("setting", "module"), [("0", "n"), ("1", "m")])
def test_only_the_defconfig_loses_its_modules(
    parse: Callable[..., Any], tmp_path: Path, setting: str, module: str
) -> None:
    d = parse(PI, DISTRO_FEATURES="utiles", UTILES_DEFCONFIG_MODULES=setting)
    text = 'CONFIG_A=m\nCONFIG_B=y\nCONFIG_C="x=m"\n'
    queue = [tmp_path / "defconfig", tmp_path / "mine.cfg"]
    for path in queue:
        path.write_text(text)

    script = f"mode=config; scc() {{ echo {queue[0]} {queue[1]}; }}\n"
    subprocess.run(["sh", "-ec", script + d.getVar("do_kernel_metadata")], check=True)

    assert kconfig.parse(queue[0].read_text()) == {**kconfig.parse(text), "CONFIG_A": module}
    assert queue[1].read_text() == text


def test_the_pi_builds_the_modules_that_the_images_install(root: Path) -> None:
    from utiles_lab.builds import kernel

    groups = (root / "meta-utiles/recipes-core/packagegroups").glob("*.bb")
    names = re.findall(r"kernel-module-([\w-]+)", "".join(path.read_text() for path in groups))
    # brcmfmac's vendor modules come with it.
    modules = {name.replace("-", "_") for name in names if not name.startswith("brcmfmac-")}
    makefiles = ["drivers/net/usb", "drivers/net/wireless/broadcom/brcm80211/brcmfmac"]
    rules = "".join((kernel.source() / path / "Makefile").read_text() for path in makefiles)
    options = {o: c for c, o in re.findall(r"obj-\$\((\w+)\)\s*\+= (\w+)\.o", rules)}
    fragment = kconfig.parse((root / "meta-utiles" / FILES / "utiles-raspberrypi.cfg").read_text())

    assert modules
    assert {name: fragment.get(options[name]) for name in modules} == dict.fromkeys(modules, "m")
