# SPDX-License-Identifier: MIT
"""What an image for the field must and must not have."""

from collections.abc import Iterable, Iterator
from pathlib import Path

DEVELOPMENT_FEATURES = frozenset(
    {
        "allow-empty-password",
        "allow-root-login",
        "dbg-pkgs",
        "dev-pkgs",
        "eclipse-debug",
        "empty-root-password",
        "post-install-logging",
        "ptest-pkgs",
        "serial-autologin-root",
        "src-pkgs",
        "staticdev-pkgs",
        "tools-debug",
        "tools-profile",
        "tools-sdk",
        "tools-testapps",
    }
)

# Every device made from the image would share these.
KEYS = (
    "etc/dropbear/*_host_key",
    "etc/ssh/ssh_host_*_key",
    "home/*/.ssh/authorized_keys*",
    "root/.ssh/authorized_keys*",
    "var/lib/**/authorized_keys",
    "var/lib/**/ssh_host_*_key",
    "var/lib/apache2-tls/key.pem",
)

LOCKDOWN = "etc/systemd/system/sysinit.target.wants/utiles-lockdown.service"


def configuration_problems(features: Iterable[str], packages: Iterable[str]) -> list[str]:
    """List what can be told from IMAGE_FEATURES and the packages that the image names."""
    problems = []
    if found := DEVELOPMENT_FEATURES.intersection(features):
        problems.append(f"IMAGE_FEATURES has {' '.join(sorted(found))}")
    if found := frozenset(name for name in packages if "ptest" in name.split("-")):
        problems.append(f"it would install {' '.join(sorted(found))}")
    return problems


def root_problems(root: Path) -> list[str]:
    """List what can be told from the finished root file system."""
    problems = list(_open_accounts(root))
    for patterns, kind in ((["usr/lib*/*/ptest"], "a test suite"), (KEYS, "a baked-in key")):
        paths = sorted(path for pattern in patterns for path in root.glob(pattern))
        problems += [f"/{path.relative_to(root)} is {kind}" for path in paths]
    if not (root / LOCKDOWN).is_symlink():
        problems.append("utiles-lockdown.service is not enabled")
    return problems


def _open_accounts(root: Path) -> Iterator[str]:
    for name in ("etc/passwd", "etc/shadow"):
        for line in filter(None, (root / name).read_text().splitlines()):
            user, password = line.split(":")[:2]
            if not password:
                yield f"{user} needs no password in /{name}"
            # No password hashes to "x", which in passwd points to shadow.
            elif password != "x" and password.strip("!*"):
                yield f"{user} has a password in /{name}"
