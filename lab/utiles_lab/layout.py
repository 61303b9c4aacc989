# SPDX-License-Identifier: MIT
"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CI = ROOT / "ci"
LAB = ROOT / "lab"
MODULES = LAB / "kernel/modules"
LAYER = ROOT / "meta-utiles"
KERNEL_FILES = LAYER / "recipes-kernel/linux/files"
OVERLAY = KERNEL_FILES / "overlay"
PATCHES = KERNEL_FILES / "patches"
UAPI = OVERLAY / "include/uapi"
KERNEL_TESTS = LAYER / "recipes-kernel/utile-selftests"
CORE = LAYER / "recipes-core"
APPS = LAYER / "recipes-apps"
TESTLIB = LAYER / "recipes-test/utile-testlib"
LIBUTILE = CORE / "libutile"
