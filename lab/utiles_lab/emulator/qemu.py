# SPDX-License-Identifier: MIT
"""Starts QEMU, and runs the minimal guest in it."""

import functools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from utiles_lab import host, steps
from utiles_lab.architecture import ARCH, INNER_VARIABLE, chosen
from utiles_lab.errors import LabError, Status

from . import frames, kernel_log, plugin, restarter
from .initramfs import Initramfs

POLL_SECONDS = 0.02
DEFAULT_TIMEOUT = 300


_OPTIONS = "-nodefaults -no-user-config -nic none -display none -no-reboot"
_COUNT_OPTIONS = "-seed 1 -rtc base=2026-01-01,clock=vm"
# Every message reaches the host, whatever a program does to the log level. A crash ends the run.
_COMMAND_LINE = "ignore_loglevel console_msg_format=syslog printk.devkmsg=on oops=panic panic=-1"
# A Pi's USB controller takes time to start, and then interrupts a thousand times a second.
NO_USB = "usbcore.nousb"
# A kernel with modules waits ten seconds for the drivers of a device's suppliers. Until a Pi's
# watchdog is probed, the guest cannot reset, which is how a run ends.
_PROBE_AT_ONCE = "fw_devlink=permissive"
# QEMU ends with the lab, even if that is killed outright.
_TIED = ("setpriv", "--pdeathsig", "TERM")
# From Documentation/arch/arm64/booting.rst
_IMAGE_FLAGS = 24


def path(file: IO[bytes]) -> str:
    return f"/dev/fd/{file.fileno()}"


def text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").replace("\r\n", "\n")


@functools.cache
def disk_io() -> str:
    """Returns a drive's `aio`. io_uring saves two thread switches for each sector of an SD card."""
    with tempfile.NamedTemporaryFile() as empty:
        drive = f"if=none,format=raw,aio=io_uring,file={empty.name}"
        command = [ARCH.qemu, *_OPTIONS.split(), "-M", "none", "-monitor", "stdio"]
        trial = subprocess.run(
            [*command, "-drive", drive], input=b"quit\n", capture_output=True, check=False
        )
    # Containers often forbid it.
    return "threads" if trial.returncode else "io_uring"


def unfinished(what: str, log: str, timeout: float | None) -> LabError:
    """For a guest that ran out of time or, with no `timeout`, stopped."""
    ending = f"The kernel's log ends:\n{kernel_log.tail(log)}"
    if timeout is not None:
        return LabError(f"time-out after {timeout:g} s. {ending}", Status.TIMEOUT)
    return LabError(f"the machine stopped before {what} ended. {ending}", Status.MACHINE_STOPPED)


def _processor(image: Path) -> tuple[str, bool]:
    """Returns the CPU of the board that has this kernel's page size, and whether KPTI is on."""
    with image.open("rb") as file:
        file.seek(_IMAGE_FLAGS)
        page_size = 1024 << 2 * (int.from_bytes(file.read(1), "little") >> 1 & 3)
    for board in ARCH.boards.values():
        if board.page_size == page_size:
            return board.cpu, board.has_kpti()
    raise LabError("the kernel is not an uncompressed arm64 Image with pages of 4 or 16 KB")


def _write_tree(command: Sequence[str], tree: str, arguments: str) -> None:
    """Hands U-Boot the kernel's arguments in the device tree, as a Pi's firmware does."""
    host.require(["device-tree-compiler"])
    lines = ["-chardev", "null,id=log", "-chardev", "null,id=line"]
    steps.output([*command, *lines, "-machine", f"dumpdtb={tree}"])
    steps.output(["fdtput", "--type=s", tree, "/chosen", "bootargs", arguments])
    # The image's own U-Boot does not wait for a key either.
    steps.output(["fdtput", "--auto-path", "--type=i", "--", tree, "/config", "bootdelay", "-2"])


@dataclass(frozen=True)
class Board:
    kernel: Path
    machine: str
    count: bool
    # Four CPUs, unless it counts. One costs the host much less.
    smp: bool = True
    # It loads a kernel like `kernel` from the disk. Such a board restarts after a reset.
    boot_loader: Path | None = None
    # For another project's suite, which measures nothing: whatever costs the host least
    long_run: bool = False

    @contextmanager
    def start(
        self,
        options: Sequence[str],
        arguments: Sequence[str],
        image: IO[bytes],
        log: IO[bytes],
        line: IO[bytes] | None,
        waits: bool = False,
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Yields a running QEMU, to which `options` name the file `image`.

        The program's line writes to the file `line` and reads QEMU's standard input, or else is
        this terminal. A file and not a pipe: a virtio console drops what a slow reader does not
        take at once. If the guest `waits` for the host, its idle time is real even under --count.
        """
        with tempfile.TemporaryFile() as errors, ExitStack() as stack:
            # Opened again, so that QEMU and the reader each have their own position.
            output = stack.enter_context(open(path(line), "ab")) if line else None
            command, fixed = self._machine(waits)
            line_of_kernel = " ".join([*fixed, *arguments])
            if self.boot_loader:
                tree = stack.enter_context(tempfile.NamedTemporaryFile(prefix="utiles-")).name
                command += ["-bios", str(self.boot_loader)]
                _write_tree(command, tree, line_of_kernel)
                command = [sys.executable, "-I", restarter.__file__, *_TIED, *command, "-dtb", tree]
            else:
                command += ["-kernel", str(self.kernel / ARCH.kernel_image)]
                command += ["-append", line_of_kernel]
            command += ["-chardev", f"file,path={path(log)},append=on,id=log"]
            command += ["-chardev", "stdio,signal=off,id=line", *options]
            qemu = subprocess.Popen(
                [*_TIED, *command],
                pass_fds=[image.fileno(), log.fileno()],
                stdin=subprocess.PIPE if line else None,
                stdout=output,
                stderr=errors,
            )
            with qemu:
                try:
                    yield qemu
                    if qemu.poll():
                        message = f"QEMU failed with status {qemu.returncode}:\n{text(errors)}"
                        raise LabError(message)
                finally:
                    qemu.terminate()
                    qemu.wait()

    def _machine(self, waits: bool) -> tuple[list[str], list[str]]:
        """Returns the start of QEMU's command, and of the kernel's."""
        machine = ARCH.machines[self.machine]
        command = [ARCH.qemu, *_OPTIONS.split(), *machine.options.split()]
        fixed = [_COMMAND_LINE, machine.console]
        if ARCH.boards:
            cpu, kpti = _processor(self.kernel / ARCH.kernel_image)
            if self.long_run:
                # The Pi 4's software PAN changes the ASID at each exception, which slows QEMU.
                cpu, kpti = ARCH.boards["pi5"].cpu, ARCH.boards["pi5"].has_kpti()
            command += ["-cpu", cpu]
            fixed.append(f"kpti={kpti:d}")
            if chosen(INNER_VARIABLE, ("on", "off")) == "off":
                fixed.append("utile.inner=off")
        if machine.needs_dtb:
            command += ["-dtb", str(self.kernel / Path(ARCH.dtbs[0]).name)]
        if self.smp and not self.count:
            command += [*machine.four_cpus.split(), *plugin.options()]
        else:
            command += machine.one_cpu.split()
            fixed.append("maxcpus=1")
        if self.count:
            # At 8 ns an instruction, a test that loops for some seconds ends sooner.
            shift = 3 if self.long_run else 0
            command += ["-icount", f"shift={shift},sleep={'on' if waits else 'off'}"]
            command += _COUNT_OPTIONS.split()
        return command, fixed


@dataclass(frozen=True)
class Guest:
    kernel: Path
    root: Initramfs
    machine: str = ARCH.usual_machine
    count: bool = False
    # For the kernel's command line
    arguments: Sequence[str] = ()
    smp: bool = True
    long_run: bool = False

    def run(
        self, stdout: frames.Sink, stderr: frames.Sink, timeout: float = DEFAULT_TIMEOUT
    ) -> int:
        """Runs the root's command, and returns its exit status."""
        decoder = frames.Decoder(stdout, stderr)
        with tempfile.TemporaryFile() as line, tempfile.TemporaryFile() as log:
            with self._boot("run", log, line) as qemu:
                deadline = time.monotonic() + timeout
                while qemu.poll() is None and time.monotonic() < deadline:
                    decoder.feed(line.read())
                    time.sleep(POLL_SECONDS)
                timed_out = qemu.poll() is None
            decoder.feed(line.read())
            messages = text(log)

        kernel_log.check(messages, decoder.exit.taint if decoder.exit else 0)
        if decoder.exit:
            return decoder.exit.status
        raise unfinished("the program", messages, timeout if timed_out else None)

    def output(self, timeout: float = DEFAULT_TIMEOUT) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        stdout, stderr = bytearray(), bytearray()
        if status := self.run(stdout.extend, stderr.extend, timeout):
            printed = (stdout + stderr).decode(errors="replace")
            raise LabError(f"the program ended with status {status}:\n{printed}")
        return stdout.decode(errors="replace")

    def interact(self) -> None:
        """Runs the root's command on this terminal."""
        with tempfile.TemporaryFile() as log:
            with self._boot("shell", log, None) as qemu:
                qemu.wait()
            kernel_log.check(text(log))

    @contextmanager
    def _boot(
        self, mode: str, log: IO[bytes], line: IO[bytes] | None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        board = Board(self.kernel, self.machine, self.count, self.smp, long_run=self.long_run)
        arguments = [NO_USB, _PROBE_AT_ONCE, *self.arguments]
        arguments += ["--", mode, ARCH.machines[self.machine].line]
        with tempfile.TemporaryFile() as initrd:
            self.root.write(initrd)
            with board.start(["-initrd", path(initrd)], arguments, initrd, log, line) as qemu:
                yield qemu
