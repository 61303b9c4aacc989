# SPDX-License-Identifier: MIT
"""Assembles the device's root file system: Debian's systemd, with every component over it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from utiles_lab import component, layout
from utiles_lab.builds import archive
from utiles_lab.component import Build
from utiles_lab.errors import LabError
from utiles_lab.trees import File

from . import users
from .network import Network
from .root import WORKING_DIRECTORY, Root, guest_program

PACKAGES = (
    *("busybox", "coreutils", "dash", "dbus", "grep", "libstdc++6", "libatomic1", "mount"),
    *("ncurses-base", "netbase", "sed", "systemd", "systemd-sysv", "util-linux"),
    *("systemd-resolved", "systemd-timesyncd", "udev"),
)
_WITHOUT = (*archive.INSTALLERS, "procps", "libperl5.36", "perl", "perl-base", "perl-modules-5.36")
_BUSYBOX = (
    *("awk", "clear", "cmp", "diff", "find", "free", "gunzip", "gzip", "hexdump", "hostname"),
    *("ip", "kill", "killall", "less", "nc", "netstat", "pidof", "ps", "strings", "sysctl", "tar"),
    *("top", "vi", "wget", "which", "xargs", "xxd", "zcat"),
)

# Each process costs a boot a part of a second, so of all that Debian would start only this runs.
_STARTED = (
    *("dbus.socket", "local-fs.target", "sys-kernel-debug.mount", "systemd-sysctl.service"),
    *("systemd-journald.service", "systemd-journald.socket", "systemd-journald-dev-log.socket"),
    *("systemd-journal-flush.service", "systemd-tmpfiles-setup.service"),
)
_NETWORK_UNITS = (
    *("systemd-networkd.service", "systemd-resolved.service", "systemd-timesyncd.service"),
    "lab-network.service",
)
_UDEV_UNITS = ("systemd-udevd.service", "systemd-udev-trigger.service")
_LEFT_OUT = re.compile(
    r"/usr/lib/systemd/(system-generators|system-preset|system/[^/]+\.target\.wants)/"
    r"|/usr/lib/(sysctl|sysusers|tmpfiles)\.d/|/usr/lib/[^/]+/gconv/(?!gconv-modules$|UTF-16)"
    r"|/usr/lib/udev/rules\.d/(?!99-systemd)"
)
_ETC = {
    "passwd": "root:x:0:0:root:/root:/bin/sh\nmessagebus:x:100:100::/:/bin/false\n"
    "nobody:x:65534:65534:nobody:/:/bin/false\n",
    "group": "root:x:0:\ntty:x:5:\nmessagebus:x:100:\nsystemd-journal:x:101:\nnogroup:x:65534:\n",
    "hostname": "utiles\n",
    "hosts": f"127.0.0.1 localhost utiles\n{Network.HOST} host\n",
    "machine-id": "",
}
_RELEASE = 'ID=utiles-lab\nPRETTY_NAME="uTiles lab device"\n'
_BASE_UNITS = (
    *("lab-agent.service", "tmp.mount", "var-tmp.mount"),
    *("utiles-firewall.service", "utiles-storage.service"),
)
_LOCAL_UNITS = "/etc/systemd/system"
_LINKS = {
    "WantedBy": "{value}.wants/{unit}",
    "RequiredBy": "{value}.requires/{unit}",
    "Alias": "{value}",
}


def _image_version() -> str:
    return (layout.LAYER / "VERSION").read_text().strip() + "-lab"


def _overlays() -> list[Path]:
    paths = [Path(name) for name in os.environ.get("UTILES_DEVICE_OVERLAY", "").split(":") if name]
    for path in paths:
        if not path.is_dir():
            raise LabError(f"UTILES_DEVICE_OVERLAY: {path} is not a directory")
    return paths


class DeviceRoot(Root):
    mount_points = (*Root.mount_points, "run")

    def __init__(
        self,
        extras: Sequence[Build] = (),
        units: Sequence[str] | None = None,
        without: Sequence[str] = (),
    ) -> None:
        """Enables every component's units, or else only `units` and what all devices need.

        `without` names components to leave out.
        """
        super().__init__()
        components = component.load().values()
        self._add_debian([name for each in components for name in each.device_packages])
        components = {n: each for n, each in component.load().items() if n not in without}.values()
        builds = [build for each in components for build in (*each.guest, *each.device)]
        self.add_components([*component.install([*builds, *extras]), *_overlays()])
        self.add_host_path("/etc", layout.LAB / "guest/device/etc")
        self.add_host_path("/lab", layout.LAB / "guest/device/lab")
        self.add_file("/lab/agent", guest_program("agent"))
        self._enabled: set[str] = set()
        if units is None:
            units = [unit for each in components for unit in each.units]
        for unit in (*_BASE_UNITS, *units):
            self.enable(unit)

    def _add_debian(self, more: Sequence[str]) -> None:
        packages = [archive.Packages(*PACKAGES, without=_WITHOUT, libc=True)]
        # Apart, so that one component's change does not download the rest again.
        packages += [archive.Packages(*more, without=_WITHOUT)] if more else []
        self.add_installations(component.install(packages))
        for path in list(self.entries):
            if _LEFT_OUT.match(str(path)) and path.name not in _STARTED:
                del self.entries[path]

        for name, text in _ETC.items():
            self.add_file(f"/etc/{name}", File(text.encode()))
        release = f"{_RELEASE}IMAGE_VERSION={_image_version()}\n"
        self.add_file("/etc/os-release", File(release.encode()))
        self.add_link("/etc/resolv.conf", "../run/systemd/resolve/resolv.conf")
        self.add_link("/etc/mtab", "../proc/self/mounts")
        self.add_link("/var/run", "../run")
        for name in ("cache", "lib", "log", "tmp"):
            self.add_directory(f"/var/{name}")
        for name in _BUSYBOX:
            if f"/bin/{name}" not in self and f"/sbin/{name}" not in self:
                self.add_link(f"/bin/{name}", "busybox")
        self.add_link(f"{_LOCAL_UNITS}/default.target", "/lib/systemd/system/multi-user.target")
        for name in self.mount_points:
            self.entries[PurePosixPath("/", name)] = self.entries[PurePosixPath("/usr")]

    def add_network(self, network: Network) -> None:
        """A device with no network card boots sooner without these."""
        for unit in _NETWORK_UNITS:
            self.enable(unit)
        for unit in _UDEV_UNITS:
            link = f"{_LOCAL_UNITS}/sysinit.target.wants/{unit}"
            self.add_link(link, f"/lib/systemd/system/{unit}")
        ports = network.opened_ports
        rules = "".join(f"add element inet utiles tcp_ports {{ {port:d} }}\n" for port in ports)
        self.add_file("/etc/utiles/firewall.d/lab.nft", File(rules.encode()))

    def finish(self) -> None:
        """Does what has to wait until nothing more will be added."""
        users.add(self)
        # A tmpfs will hide /tmp, and get a copy of these.
        for path in [path for path in self.entries if path.is_relative_to(WORKING_DIRECTORY)]:
            self.entries["/lab" / path.relative_to("/")] = self.entries[path]
            if path != WORKING_DIRECTORY:
                del self.entries[path]

    def enable(self, unit: str) -> None:
        """What `systemctl enable` does. Presets would add ten seconds to the boot."""
        self._enabled.add(unit)
        template = re.sub(r"@[^.]+", "@", unit)
        places = (f"{top}/{template}" for top in (_LOCAL_UNITS, "/usr/lib/systemd/system"))
        path = next((place for place in places if place in self), None)
        if not path:
            raise LabError(f"cannot enable {unit}: no component installs it")
        settings = re.findall(r"^(WantedBy|RequiredBy|Alias|Also)=(.*)", self.text(path), re.M)
        if not settings:
            raise LabError(f"cannot enable {unit}: it has no [Install] section")
        for key, values in settings:
            for value in values.split():
                if key != "Also":
                    link = _LINKS[key].format(value=value, unit=unit)
                    self.add_link(f"{_LOCAL_UNITS}/{link}", path)
                elif value not in self._enabled:
                    self.enable(value)
