# SPDX-License-Identifier: MIT
"""The release's version, and an image's in its os-release file, where the collector finds it."""

import re
from pathlib import Path

# os-release(5) prefers lower case, but any of these needs no quotes.
_VERSION = re.compile(r"[A-Za-z0-9._~^+-]{1,255}")


def of_layer(layer: str) -> str:
    return Path(layer, "VERSION").read_text().strip()


def stamp(os_release: Path, name: str, version: str) -> None:
    if not _VERSION.fullmatch(version):
        raise ValueError(f"{version!r} must be 1 to 255 letters, digits and any of . _ ~ ^ + -")
    fields = {"IMAGE_ID": re.sub(r"[^a-z0-9._-]", "-", name.lower()), "IMAGE_VERSION": version}
    lines = [
        line for line in os_release.read_text().splitlines() if line.partition("=")[0] not in fields
    ]
    lines += [f"{key}={value}" for key, value in fields.items()]
    # A root file system may share the file with its package, by a hard link.
    os_release.unlink()
    os_release.write_text("\n".join(lines) + "\n")
    os_release.chmod(0o644)


def stamped_version(os_release: Path) -> str:
    return str(re.findall(r"(?m)^IMAGE_VERSION=(.*)", os_release.read_text())[0])
