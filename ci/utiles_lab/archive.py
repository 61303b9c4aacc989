# SPDX-License-Identifier: MIT
"""Downloads from the Debian archive, through an apt state of the lab's own.

apt checks the archive's signature and every file's hash. The host's sources, package lists and
architectures are left alone; its mirror and proxy settings are used.
"""

import os
import re
from pathlib import Path

from . import cache
from .errors import LabError
from .steps import Step, output, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror() -> str:
    if override := os.environ.get("UTILES_MIRROR"):
        return override
    # Without release information, this works even if apt-get update has never run.
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    releases = {host_release(), "stable", "oldstable"}
    for line in output([*query, "Component: main"], os.environ).splitlines():
        release, _, uri = line.partition(" ")
        if release in releases:
            return uri
    raise LabError("apt's sources name no Debian mirror; set UTILES_MIRROR to the URL of one")


def host_release() -> str:
    found = re.search(r"^VERSION_CODENAME=(\w+)", Path("/etc/os-release").read_text(), re.M)
    if not found:
        raise LabError("/etc/os-release names no release; the lab needs Debian 12 or 13")
    return found[1]


class Apt:
    """One suite's index of sources (`deb-src`) or of armhf packages (`deb`), freshly updated."""

    def __init__(self, step: Step, state: Path, kind: str, suite: str) -> None:
        self._step = step
        for directory in ("lists/partial", "archives/partial", "empty"):
            (state / directory).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        (state / "sources.list").write_text(
            f"{kind} [arch=armhf signed-by={KEYRING}] {mirror()} {suite} main\n"
        )
        # The host's hooks maintain the host's caches, so they must not run for this state.
        (state / "apt.conf").write_text(
            f"""
            Dir::State "{state}";
            Dir::State::status "{state}/status";
            Dir::Cache "{state}";
            Dir::Etc::SourceList "{state}/sources.list";
            Dir::Etc::SourceParts "{state}/empty";
            Dir::Etc::Preferences "{state}/empty/preferences";
            Dir::Etc::PreferencesParts "{state}/empty";
            APT::Architecture "armhf";
            #clear APT::Architectures;
            #clear APT::Update;
            APT::Update::Error-Mode "any";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
            """
        )
        self._options: list[str | Path] = ["-c", state / "apt.conf"]
        self.get("update")

    def get(self, *arguments: str, cwd: Path | None = None) -> None:
        self._step.run(["apt-get", *self._options, *arguments], cwd=cwd, env=os.environ)

    def source_versions(self, package: str) -> list[str]:
        records = output(
            ["apt-cache", *self._options, "showsrc", "--only-source", package], os.environ
        )
        return re.findall(r"^Version: (\S+)$", records, re.M)


def choose_version(pinned: str, available: list[str]) -> str:
    """Returns the pinned version or, once it has left the archive, the newest of its series."""
    if pinned in available:
        return pinned
    series = ".".join(pinned.split(".")[:2])
    candidates = [version for version in available if version.startswith(f"{series}.")]
    if not candidates:
        raise LabError(
            f"the mirror has neither version {pinned} nor any other of the {series} series; "
            "set UTILES_MIRROR to a snapshot of the archive that has one"
        )
    return max(candidates, key=lambda version: [int(n) for n in re.findall(r"\d+", version)])


def upstream_source(package: str, pinned: str, suite: str) -> Path:
    """Returns the unpacked upstream tarball of a source package, without Debian's patches."""
    name = f"source-{package}"

    def download(into: Path) -> None:
        step = cache.step(name, f"downloading the source of {package} {pinned}")
        work = cache.workspace(name, cache.key(suite))
        apt = Apt(step, work / "apt", "deb-src", suite)
        version = choose_version(pinned, apt.source_versions(package))
        apt.get("source", "--only-source", "--tar-only", f"{package}={version}", cwd=work)
        tarball = work / f"{package}_{version.rpartition('-')[0]}.orig.tar.xz"
        (into / "tree").mkdir()
        step.run(["tar", "-xf", tarball, "--strip-components=1", "--no-same-owner"], into / "tree")
        (into / "version").write_text(version)
        tarball.unlink()

    path = cache.result(name, cache.key(pinned), download)
    if (version := (path / "version").read_text()) != pinned:
        say(f"{package} {pinned} has left the archive; using {version}")
    return path


def armhf_package(package: str) -> Path:
    """Returns an unpacked package of the host's release, whose libc the cross compiler has."""
    name = f"package-{package}"

    def download(into: Path) -> None:
        step = cache.step(name, f"downloading {package} for armhf")
        work = cache.workspace(name, cache.key(host_release()))
        Apt(step, work / "apt", "deb", host_release()).get("download", package, cwd=into)
        (deb,) = into.glob("*.deb")
        step.run(["dpkg-deb", "--extract", deb, into])
        deb.unlink()

    return cache.result(name, cache.key(host_release()), download)
