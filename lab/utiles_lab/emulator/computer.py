# SPDX-License-Identifier: MIT
"""Boots systemd from a card that lasts from one boot to the next, and runs commands there."""

import os
import shlex
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, NamedTuple, Self

from utiles_lab.architecture import ARCH
from utiles_lab.errors import LabError, Status

from . import frames, kernel_log, qemu
from .disk import Card
from .network import Network
from .root import Root

BOOT_TIMEOUT = 600
# For what a device that still works does at once
_ANSWER_TIMEOUT = 30
# A unit with Restart= may never count as failed.
_LIST_FAILED = "systemctl list-units --state=failed,auto-restart --plain --no-legend"
# A Pi cannot turn itself off, but QEMU ends when its guest resets.
_REBOOT = ("systemctl", "start", "--no-block", "reboot.target")


class Result(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


class UnitsFailedError(LabError):
    """The device is running all the same."""


def _ignore(_data: bytes) -> None:
    pass


class _Boot:
    """One QEMU, and the conversation with its agent."""

    def __init__(self, process: "subprocess.Popen[bytes]", line: IO[bytes], log: IO[bytes]) -> None:
        assert process.stdin
        self.process = process
        self.decoder = frames.Decoder(_ignore, _ignore)
        self.greeted = 0
        # How much of the log a test has dealt with
        self.excused = 0
        self._input = process.stdin.fileno()
        self._unsent = bytearray()
        self._line, self._log = line, log
        os.set_blocking(self._input, False)

    def send(self, data: bytes) -> None:
        self._unsent += data

    def wait(self, done: Callable[[], object], timeout: float) -> bool:
        """Returns false if the time runs out, or the machine stops, first."""
        deadline = time.monotonic() + timeout
        while True:
            stopped = self.process.poll() is not None
            self.decoder.feed(self._line.read())
            if done():
                return True
            if stopped or time.monotonic() > deadline:
                return False
            with suppress(BlockingIOError, BrokenPipeError):
                del self._unsent[: os.write(self._input, self._unsent)]
            time.sleep(qemu.POLL_SECONDS)

    def log(self) -> str:
        return qemu.text(self._log)[self.excused :]


class Computer(ABC):
    """A board that boots systemd from a card, and runs the lab's agent.

    As a context manager, it has booted on entry and is gone on exit.

    Until then, `root` may be changed. Trouble in the kernel fails whichever call sees it first.
    """

    root: Root

    def __init__(self, board: qemu.Board, network: Network | None) -> None:
        self._board = board
        self._network = network
        self._disk: Card | None = None
        self._last_log = ""
        self._boot: _Boot | None = None
        self._power = ExitStack()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_details: object) -> None:
        try:
            if self._boot and not kind:
                self.cut_power()
        finally:
            self.close()

    def close(self) -> None:
        self._boot = None
        self._power.close()
        if self._disk:
            self._disk.close()
            self._disk = None

    @abstractmethod
    def make_disk(self) -> Card:
        """Puts `root` in place, unless that has been done. The first boot calls this."""

    def _boot_options(self) -> tuple[list[str], list[str]]:
        """Returns more options for QEMU, and the start of the kernel's command line."""
        return [], []

    def power_on(self) -> None:
        """Returns at once, for a test that interrupts the boot."""
        if self._boot:
            raise LabError("the device is running already")
        line, log = (self._power.enter_context(tempfile.TemporaryFile()) for _ in range(2))  # noqa: SIM115
        process = self._power.enter_context(self._emulator("run", log, line))
        self._boot = _Boot(process, line, log)

    def start(self, timeout: float = BOOT_TIMEOUT) -> None:
        """Boots, and returns when every unit has started."""
        self.power_on()
        deadline = time.monotonic() + timeout
        self._await_agent(timeout)
        self._await_units(deadline, timeout)

    def _await_agent(self, timeout: float) -> None:
        boot = self._running()
        if not boot.wait(lambda: boot.decoder.ready > boot.greeted, timeout):
            raise self._lost("the boot", timeout)
        boot.greeted = boot.decoder.ready
        boot.send(frames.clock(time.time_ns()))

    def _await_units(self, deadline: float, timeout: float) -> None:
        try:
            script = f"systemctl is-system-running --wait --quiet; exec {_LIST_FAILED}"
            listing = self.output(["sh", "-c", script], deadline - time.monotonic())
        except LabError as error:
            if error.status != Status.TIMEOUT or not self._boot:
                raise
            jobs = self.output(["systemctl", "list-jobs", "--no-legend"], _ANSWER_TIMEOUT)
            message = f"time-out after {timeout:g} s, in the boot. systemd still had to do:\n{jobs}"
            raise LabError(message, Status.TIMEOUT) from None
        self._check_listing(listing)

    def _check_listing(self, listing: str) -> None:
        """Fails, with their journals, if it names any units."""
        if units := [line.split()[0] for line in listing.splitlines()]:
            journal = self.output(["journalctl", "--lines=40", *(f"--unit={u}" for u in units)])
            text = kernel_log.quote(journal.splitlines())
            raise UnitsFailedError(f"failed on the device: {', '.join(units)}\n{text}")

    def stream(
        self,
        argv: Sequence[str],
        stdout: frames.Sink,
        stderr: frames.Sink,
        timeout: float = qemu.DEFAULT_TIMEOUT,
        stdin: bytes = b"",
    ) -> int:
        """Runs a command as root in /tmp, and returns its exit status.

        What it leaves behind keeps running, but must have sent its output elsewhere.
        """
        boot = self._running()
        boot.decoder.expect(stdout, stderr)
        boot.send(frames.command(argv, stdin))
        in_time = boot.wait(lambda: boot.decoder.exit, timeout)
        if not in_time:
            boot.send(frames.KILL)
            boot.wait(lambda: boot.decoder.exit, _ANSWER_TIMEOUT)
        if not boot.decoder.exit:
            raise self._lost("the program", timeout)
        kernel_log.check(boot.log(), boot.decoder.exit.taint)
        if not in_time:
            raise LabError(f"time-out after {timeout:.0f} s: {shlex.join(argv)}", Status.TIMEOUT)
        return boot.decoder.exit.status

    def run(
        self, argv: Sequence[str], stdin: bytes = b"", timeout: float = qemu.DEFAULT_TIMEOUT
    ) -> Result:
        stdout, stderr = bytearray(), bytearray()
        try:
            status = self.stream(argv, stdout.extend, stderr.extend, timeout, stdin)
        except LabError as error:
            if text := kernel_log.tail((stdout + stderr).decode(errors="replace")):
                raise LabError(f"{error}\nIts output ends:\n{text}", error.status) from None
            raise
        return Result(status, bytes(stdout), bytes(stderr))

    def output(self, argv: Sequence[str], timeout: float = qemu.DEFAULT_TIMEOUT) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        return self._must(argv, b"", timeout).decode(errors="replace")

    def sh(self, script: str, timeout: float = qemu.DEFAULT_TIMEOUT) -> str:
        """The same for a script, which stops at its first failure."""
        return self.output(["sh", "-ec", script], timeout)

    def read(self, path: str) -> bytes:
        return self._must(["cat", "--", path])

    def write(self, path: str, data: bytes, mode: int = 0o644) -> None:
        self._must(["install", "-D", f"--mode={mode:o}", "--", "/dev/stdin", path], data)

    def host_port(self, port: int) -> int:
        """Returns the port of 127.0.0.1 that leads to this one of the guest."""
        if not self._network or port not in self._network.host_ports:
            raise LabError(f"the device's network does not forward port {port}")
        return self._network.host_ports[port]

    def console(self) -> str:
        """Returns the latest boot's kernel log and, on virt, what programs wrote to the console."""
        return self._boot.log() if self._boot else self._last_log

    def cut_power(self) -> None:
        """Loses whatever the guest has not written to its card."""
        log = self._last_log = self._running().log()
        self._boot = None
        self._power.close()
        kernel_log.check(log)

    def shut_down(self, timeout: float = BOOT_TIMEOUT, argv: Sequence[str] = _REBOOT) -> None:
        """Runs a command that leads to a reset, and waits for that."""
        boot = self._running()
        boot.decoder.expect(_ignore, _ignore)
        boot.send(frames.command(argv))
        if not boot.wait(lambda: boot.process.poll() is not None, timeout):
            raise self._lost("the shutdown", timeout)
        self.cut_power()

    def reboot(self, timeout: float = BOOT_TIMEOUT) -> None:
        self.shut_down(timeout)
        self.start(timeout)

    def interact(self, argv: Sequence[str]) -> None:
        """Boots a new card, and runs a command on this terminal."""
        self.root.set_command(argv)
        with tempfile.TemporaryFile() as log:
            with self._emulator("shell", log, None) as process:
                process.wait()
            kernel_log.check(qemu.text(log))

    def _must(
        self, argv: Sequence[str], stdin: bytes = b"", timeout: float = qemu.DEFAULT_TIMEOUT
    ) -> bytes:
        result = self.run(argv, stdin, timeout)
        if result.status:
            text = (result.stdout + result.stderr).decode(errors="replace")
            raise LabError(f"{shlex.join(argv)} ended with status {result.status}:\n{text}")
        return result.stdout

    def _running(self) -> _Boot:
        if not self._boot:
            raise LabError("the device is not running")
        return self._boot

    def _lost(self, what: str, timeout: float) -> LabError:
        """Turns off a device that has stopped answering, and says why it has."""
        boot = self._running()
        stopped, log = boot.process.poll() is not None, boot.log()
        self.cut_power()
        return qemu.unfinished(what, log, None if stopped else timeout)

    @contextmanager
    def _emulator(
        self, mode: str, log: IO[bytes], line: IO[bytes] | None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        machine, image = ARCH.machines[self._board.machine], self.make_disk().file
        # What QEMU has written survives QEMU, so the host need not flush it.
        drive = f"file={qemu.path(image)},format=raw,cache=unsafe,file.locking=off,id=disk"
        options, arguments = self._boot_options()
        options += ["-drive", *f"{drive},aio={qemu.disk_io()},{machine.disk_options}".split()]
        arguments += [
            f"{machine.device_arguments} rootfstype=ext4 rootwait ro",
            f"systemd.setenv=LAB_MODE={mode}",
            f"systemd.setenv=LAB_LINE={machine.line}",
            # Neither board has a clock.
            f"systemd.clock_usec={time.time_ns() // 1000}",
            "systemd.service_watchdogs=0",
        ]
        if self._network:
            options += ["-netdev", self._network.backend(), "-device", f"{machine.card},netdev=net"]
        else:
            arguments.append(qemu.NO_USB)
        with self._board.start(options, arguments, image, log, line, waits=True) as process:
            yield process
