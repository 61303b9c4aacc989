# SPDX-License-Identifier: MIT
"""The production image refuses what belongs on a developer's desk."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bb
import bb.parse
import bb.utils
import pytest

CLASS = "classes-recipe/utiles-production.bbclass"
CLEAN = {"IMAGE_FEATURES": "read-only-rootfs", "PACKAGE_INSTALL": "apache2 iptest-free"}
ACCOUNTS = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nsshd:x:9:9::/:/bin/false\n",
    "etc/shadow": "root:*:1::::::\nsshd:!:1::::::\nsystemd-resolve:!*:1::::::\n",
}


@pytest.mark.parametrize(
    ("variable", "word"),
    [
        ("IMAGE_FEATURES", "allow-empty-password"),
        ("IMAGE_FEATURES", "allow-root-login"),
        ("IMAGE_FEATURES", "empty-root-password"),
        ("IMAGE_FEATURES", "ptest-pkgs"),
        ("IMAGE_FEATURES", "tools-debug"),
        ("PACKAGE_INSTALL", "apache2-ptest"),
        ("PACKAGE_INSTALL", "ptest-runner"),
    ],
)
def test_the_recipe_is_skipped(parse: Callable[..., Any], variable: str, word: str) -> None:
    parse(CLASS, **CLEAN)
    with pytest.raises(bb.parse.SkipRecipe, match=f"for production.* {word}.*utiles-image-dev"):
        parse(CLASS, **{**CLEAN, variable: f"{CLEAN[variable]} {word}"})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("etc/shadow", "root::1::::::\n", "root needs no password in /etc/shadow"),
        ("etc/passwd", "pi::9:9::/:/bin/sh\n", "pi needs no password in /etc/passwd"),
        ("etc/shadow", "root:$6$salt$hash:1::::::\n", "root has a password"),
        ("etc/shadow", "root:!$6$salt$hash:1::::::\n", "root has a password"),
        ("etc/ssh/ssh_host_rsa_key", "", "/etc/ssh/ssh_host_rsa_key is a baked-in key"),
        ("root/.ssh/authorized_keys", "", "/root/.ssh/authorized_keys is a baked-in key"),
        ("var/lib/utiles-provision/authorized_keys", "", "is a baked-in key"),
        ("var/lib/utiles-sshd/ssh_host_ed25519_key", "", "is a baked-in key"),
        ("var/lib/apache2-tls/key.pem", "", "is a baked-in key"),
        ("usr/lib/apache2/ptest/run-ptest", "", "/usr/lib/apache2/ptest is a test suite"),
    ],
)
def test_the_finished_root_is_checked(
    parse: Callable[..., Any],
    run: Callable[[Any, str], None],
    tmp_path: Path,
    caplog: pytest.LogCaptureFixture,
    name: str,
    text: str,
    cause: str,
) -> None:
    def write(files: dict[str, str]) -> None:
        for path, content in files.items():
            (tmp_path / "root" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "root" / path).write_text(content)

    d = parse(CLASS, IMAGE_ROOTFS=str(tmp_path / "root"), **CLEAN)
    (check,) = d.getVar("IMAGE_QA_COMMANDS").split()
    write(ACCOUNTS)
    with pytest.raises(bb.BBHandledException):
        run(d, check)
    assert "utiles-lockdown.service is not enabled" in caplog.text

    link = tmp_path / "root/etc/systemd/system/sysinit.target.wants/utiles-lockdown.service"
    link.parent.mkdir(parents=True)
    link.symlink_to("/usr/lib/systemd/system/utiles-lockdown.service")
    run(d, check)

    write({name: text})
    with pytest.raises(bb.BBHandledException):
        run(d, check)
    assert cause in caplog.text


def test_only_the_production_image_has_the_class(root: Path) -> None:
    images = (root / "meta-utiles/recipes-core/images").iterdir()
    found = [path.name for path in images if "inherit utiles-production" in path.read_text()]
    assert found == ["utiles-image.bb"]
