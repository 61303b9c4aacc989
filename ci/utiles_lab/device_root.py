# SPDX-License-Identifier: MIT
"""Assembles the device's root file system: Debian's systemd, with every component over it."""

import re
import uuid
from collections.abc import Sequence
from pathlib import PurePosixPath

from . import archive, component, layout
from .component import Build
from .errors import LabError
from .network import Network
from .root import Root, guest_program
from .trees import File

PACKAGES = (
    *("busybox", "coreutils", "dash", "dbus", "grep", "libstdc++6", "libatomic1", "mount"),
    *("ncurses-base", "netbase", "sed", "systemd", "systemd-sysv", "util-linux"),
)
# Only the packages' scripts would use these.
_WITHOUT = ("adduser", "debconf", "dpkg", "init-system-helpers", "passwd", "perl-base", "usrmerge")
_BUSYBOX = (
    *("awk", "clear", "cmp", "diff", "find", "free", "gunzip", "gzip", "hexdump", "hostname"),
    *("ip", "kill", "killall", "less", "nc", "netstat", "pidof", "ps", "strings", "sysctl", "tar"),
    *("top", "vi", "wget", "which", "xargs", "xxd", "zcat"),
)

# Each process costs a boot a part of a second, so of all that Debian would start only this runs.
_STARTED = (
    *("dbus.socket", "local-fs.target", "sys-kernel-debug.mount", "systemd-sysctl.service"),
    *("systemd-journald.service", "systemd-journald.socket", "systemd-journald-dev-log.socket"),
    *("systemd-sysusers.service", "systemd-tmpfiles-setup.service"),
)
_LEFT_OUT = re.compile(
    r"/usr/lib/systemd/(system-generators|system-preset|system/[^/]+\.target\.wants)/"
    r"|/usr/lib/(sysctl|sysusers|tmpfiles)\.d/|/usr/lib/[^/]+/gconv/"
    # This would hide what --file puts in /tmp.
    r"|/usr/lib/systemd/system/tmp\.mount$"
)
_ETC = {
    "passwd": "root:x:0:0:root:/root:/bin/sh\nmessagebus:x:100:100::/:/bin/false\n"
    "nobody:x:65534:65534:nobody:/:/bin/false\n",
    "group": "root:x:0:\ntty:x:5:\nmessagebus:x:100:\nsystemd-journal:x:101:\nnogroup:x:65534:\n",
    "hostname": "utiles\n",
    "hosts": f"127.0.0.1 localhost utiles\n{Network.HOST} host\n",
    "os-release": 'ID=utiles-lab\nPRETTY_NAME="uTiles lab device"\n',
}
_LAB_UNITS = ("lab-agent.service", "lab-network.service")
_LOCAL_UNITS = "/etc/systemd/system"
_LINKS = {
    "WantedBy": "{value}.wants/{unit}",
    "RequiredBy": "{value}.requires/{unit}",
    "Alias": "{value}",
}


class DeviceRoot(Root):
    mount_points = (*Root.mount_points, "run")

    def __init__(self, extras: Sequence[Build] = ()) -> None:
        super().__init__()
        components = component.load().values()
        self._add_debian([name for each in components for name in each.device_packages])
        builds = [build for each in components for build in (*each.guest, *each.device)]
        self.add_components(component.install([*builds, *extras]))
        self.add_host_path("/etc", layout.CI / "guest/device/etc")
        self.add_host_path("/lab", layout.CI / "guest/device/lab")
        self.add_file("/lab/agent", guest_program("agent"))
        self._enabled: set[str] = set()
        for unit in (*_LAB_UNITS, *(unit for each in components for unit in each.units)):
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
        self.add_file("/etc/machine-id", File(f"{uuid.uuid4().hex}\n".encode()))
        self.add_link("/etc/mtab", "../proc/self/mounts")
        self.add_link("/var/run", "../run")
        for name in ("cache", "lib", "log"):
            self.add_directory(f"/var/{name}")
        for name in _BUSYBOX:
            if f"/bin/{name}" not in self and f"/sbin/{name}" not in self:
                self.add_link(f"/bin/{name}", "busybox")
        self.add_link(f"{_LOCAL_UNITS}/default.target", "/lib/systemd/system/multi-user.target")
        for name in self.mount_points:
            self.entries[PurePosixPath("/", name)] = self.entries[PurePosixPath("/usr")]
        self.entries[PurePosixPath("/var/tmp")] = self.entries[PurePosixPath("/tmp")]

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
