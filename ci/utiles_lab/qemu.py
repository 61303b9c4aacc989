# SPDX-License-Identifier: MIT
"""Boots a kernel and a root file system in QEMU, with no network."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from . import frames, kernel_log, plugin
from .errors import LabError, Status
from .initramfs import Initramfs
from .kernel import DTB

POLL_SECONDS = 0.02
DEFAULT_TIMEOUT = 300


@dataclass(frozen=True)
class Machine:
    """A board with two serial lines: one for the kernel's log, one for the program."""

    options: str
    console: str
    line: str


MACHINES = {
    # The device tree leaves the mini UART off, but an early console needs only its address.
    "raspi2b": Machine(
        options="-M raspi2b -serial chardev:line -serial chardev:log",
        console="earlycon=uart8250,mmio32,0x3f215040 keep_bootcon console=ttynull",
        line="/dev/ttyAMA0",
    ),
    "virt": Machine(
        options="-M virt,highmem=off -cpu cortex-a7 -m 1G -serial chardev:log"
        " -device virtio-serial-device,max_ports=1 -device virtconsole,chardev=line",
        console="console=ttyAMA0",
        line="/dev/hvc0",
    ),
}

_OPTIONS = "-nodefaults -no-user-config -nic none -display none -no-reboot"
_COUNT_OPTIONS = "-icount shift=0,sleep=off -seed 1 -rtc base=2026-01-01,clock=vm"
# Every message reaches the host, whatever a program does to the log level. A crash ends the run.
_COMMAND_LINE = "ignore_loglevel console_msg_format=syslog printk.devkmsg=on oops=panic panic=-1"


def _path(file: IO[bytes]) -> str:
    return f"/dev/fd/{file.fileno()}"


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").replace("\r\n", "\n")


@dataclass(frozen=True)
class Guest:
    kernel: Path
    root: Initramfs
    machine: str = "raspi2b"
    count: bool = False

    def run(
        self, stdout: frames.Sink, stderr: frames.Sink, timeout: float = DEFAULT_TIMEOUT
    ) -> int:
        """Runs the root's command, and returns its exit status."""
        decoder = frames.Decoder(stdout, stderr)
        # Files and not pipes: a virtio console drops what a slow reader does not take at once.
        with tempfile.TemporaryFile() as line, tempfile.TemporaryFile() as log:
            with self._boot("run", log, line) as qemu:
                deadline = time.monotonic() + timeout
                while qemu.poll() is None and time.monotonic() < deadline:
                    decoder.feed(line.read())
                    time.sleep(POLL_SECONDS)
                timed_out = qemu.poll() is None
            decoder.feed(line.read())
            messages = _text(log)

        kernel_log.check(messages, decoder.exit.taint if decoder.exit else 0)
        if decoder.exit:
            return decoder.exit.status
        ending = f"The kernel's log ends:\n{kernel_log.tail(messages)}"
        if timed_out:
            raise LabError(f"time-out after {timeout:g} s. {ending}", Status.TIMEOUT)
        raise LabError(
            f"the machine stopped before the program ended. {ending}", Status.MACHINE_STOPPED
        )

    def output(self, timeout: float = DEFAULT_TIMEOUT) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        stdout, stderr = bytearray(), bytearray()
        if status := self.run(stdout.extend, stderr.extend, timeout):
            text = (stdout + stderr).decode(errors="replace")
            raise LabError(f"the program ended with status {status}:\n{text}")
        return stdout.decode(errors="replace")

    def interact(self) -> None:
        """Runs the root's command on this terminal."""
        with tempfile.TemporaryFile() as log:
            with self._boot("shell", log, None) as qemu:
                qemu.wait()
            kernel_log.check(_text(log))

    def _command(self, mode: str, initrd: str, log: str, line: str) -> list[str]:
        machine = MACHINES[self.machine]
        command = ["qemu-system-arm", *_OPTIONS.split(), *machine.options.split()]
        command += ["-chardev", f"{log},id=log", "-chardev", f"{line},id=line"]
        command += ["-kernel", str(self.kernel / "zImage"), "-initrd", initrd]
        arguments = [_COMMAND_LINE, machine.console]
        if self.machine == "raspi2b":
            command += ["-dtb", str(self.kernel / Path(DTB).name)]
        else:
            command += ["-smp", "1" if self.count else "4"]
        if self.count:
            command += _COUNT_OPTIONS.split()
            arguments.append("maxcpus=1")
        else:
            command += plugin.options()
        return [*command, "-append", " ".join([*arguments, "--", mode, machine.line])]

    @contextmanager
    def _boot(
        self, mode: str, log: IO[bytes], line: IO[bytes] | None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Yields a running QEMU, whose program line is the file `line` or else this terminal."""
        with ExitStack() as stack:
            initrd, errors = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            self.root.write(initrd)
            backend = f"file,path={_path(line)}" if line else "stdio,signal=off"
            command = self._command(mode, _path(initrd), f"file,path={_path(log)}", backend)
            qemu = subprocess.Popen(
                # QEMU ends with the lab, even if that is killed outright.
                ["setpriv", "--pdeathsig", "TERM", *command],
                pass_fds=[file.fileno() for file in (initrd, log, line) if file],
                stdin=subprocess.DEVNULL if line else None,
                stdout=errors if line else None,
                stderr=errors,
            )
            try:
                yield qemu
                if qemu.poll():
                    raise LabError(f"QEMU failed with status {qemu.returncode}:\n{_text(errors)}")
            finally:
                qemu.terminate()
                qemu.wait()
