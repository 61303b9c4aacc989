# SPDX-License-Identifier: MIT
"""utiles-harden.bbclass hooks into a recipe for the device, and into no other."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bb.parse
import pytest

from utiles.harden import flags, policy, qa

CLASS = "classes/utiles-harden.bbclass"
RECIPE = {
    "CLASSOVERRIDE": "class-target",
    "DEPENDS": "zlib",
    "DISTRO_FEATURES": "utiles",
    "ERROR_QA": "arch",
    "LDFLAGS": "-Wl,-O1",
    "MLPREFIX": "",
    "PACKAGES": "a",
    "PACKAGESPLITFUNCS": "populate_packages",
    "PACKAGE_PREPROCESS_FUNCS": "rename",
    "SELECTED_OPTIMIZATION": "-O2 -g",
    "TARGET_CC_ARCH": "-mthumb",
    "TOOLCHAIN": "gcc",
}


@pytest.fixture
def inherit(parse: Callable[..., Any]) -> Callable[..., Any]:
    return lambda **changes: parse(CLASS, **RECIPE | changes)


def test_defaults(inherit: Callable[..., Any]) -> None:
    d = inherit(MLPREFIX="lib32-")
    values = {key: d.getVar(policy.variable(key)) for key in policy.KEYS}
    assert values == dict.fromkeys(policy.KEYS, "")
    assert d.getVar("DEPENDS").split() == ["zlib", "lib32-libutile-harden"]
    assert d.getVar("LDFLAGS").split() == ["-Wl,-O1", *flags.linker_flags(threads=False)]
    assert d.getVar("ERROR_QA").split() == ["arch", *qa.CHECKS]
    assert d.getVar("PACKAGE_PREPROCESS_FUNCS").split() == ["rename", "utiles_harden_install"]
    assert "harden/qa.py:True" in d.getVarFlag("do_package", "file-checksums")


@pytest.mark.parametrize(
    ("changes", "threads"),
    [
        ({"UTILES_STACKS": "private"}, True),
        ({"UTILES_HEAPS": " Private"}, True),
        ({"UTILES_LOCKDOWN": "first-accept"}, True),
        ({"UTILES_THREAD_RUNTIME": "1"}, True),
        ({"UTILES_STACKS": "Shared", "UTILES_LOCKDOWN": "off", "UTILES_THREADS": "a()"}, False),
    ],
)
def test_thread_runtime(
    inherit: Callable[..., Any], changes: dict[str, str], threads: bool
) -> None:
    d = inherit(**changes)
    assert (flags.THREADS_SPECS in d.getVar("LDFLAGS")) == threads
    assert ("-fexceptions" in d.getVar("TARGET_CC_ARCH")) == threads


@pytest.mark.parametrize(
    ("changes", "levels"),
    [
        ({}, ["-D_FORTIFY_SOURCE=2"]),
        ({"SELECTED_OPTIMIZATION": "-O2 -O0"}, []),
        ({"TARGET_CC_ARCH": "-D_FORTIFY_SOURCE=3"}, ["-D_FORTIFY_SOURCE=3"]),
        ({"CFLAGS": "-O2 ${LEVEL}", "LEVEL": "-D_FORTIFY_SOURCE=3"}, ["-D_FORTIFY_SOURCE=3"]),
        ({"CXXFLAGS": "-Wp,-D_FORTIFY_SOURCE=0"}, ["-D_FORTIFY_SOURCE=0"]),
        ({"CPPFLAGS": "-D_FORTIFY_SOURCE"}, ["-D_FORTIFY_SOURCE"]),
        ({"EXTRA_OEMAKE": "'CFLAGS=-D_FORTIFY_SOURCE=1'"}, ["-D_FORTIFY_SOURCE=1"]),
    ],
)
def test_fortify(inherit: Callable[..., Any], changes: dict[str, str], levels: list[str]) -> None:
    words = inherit(**changes).getVar("TARGET_CC_ARCH").split()
    assert [word for word in words if "FORTIFY" in word] == levels


@pytest.mark.parametrize(
    "changes",
    [
        {"DISTRO_FEATURES": "systemd"},
        {"CLASSOVERRIDE": "class-native"},
        {"CLASSOVERRIDE": "class-nativesdk"},
        {"CLASSOVERRIDE": "class-cross"},
    ],
)
def test_changes_nothing(inherit: Callable[..., Any], changes: dict[str, str]) -> None:
    d = inherit(UTILES_STACKS="private", **changes)
    assert {name: d.getVar(name) for name in RECIPE} == RECIPE | changes
    assert not d.getVarFlags("do_package")
    assert not d.getVarFlags("do_package_qa")


def test_clang_is_refused(inherit: Callable[..., Any]) -> None:
    with pytest.raises(bb.parse.SkipRecipe, match='TOOLCHAIN = "gcc"'):
        inherit(TOOLCHAIN="clang")


def test_the_manual_has_every_variable_and_check(inherit: Callable[..., Any], root: Path) -> None:
    variables = [name for name in inherit() if name.startswith("UTILES_")]
    # That one is the layer's.
    variables.remove("UTILES_VERSION")
    manual = (root / "docs/harden-class.md").read_text()
    assert [name for name in (*variables, *qa.CHECKS) if f"`{name}`" not in manual] == []
