# SPDX-License-Identifier: MIT
"""--image, on a card laid out as wic does it. Its root has nothing of the lab's agent."""

import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from utiles_lab import host
from utiles_lab.architecture import ARCH
from utiles_lab.builds.kernel import Kernel
from utiles_lab.emulator.device_root import DeviceRoot
from utiles_lab.emulator.disk import LabCard
from utiles_lab.emulator.root import Root
from utiles_lab.emulator.updatable import slot_files
from utiles_lab.errors import Status
from utiles_lab.trees import File

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <utile.h>

int main(void)
{
	printf("tile %d\n", utile_create());
	fflush(stdout);
	system("cat brought /boot/note /proc/1/comm /proc/cmdline");
	return 7;
}
"""


def flash(root, path):
    with closing(LabCard(root)) as card:
        subprocess.run(["cp", "--sparse=always", card.path, path], check=True)
        # wic ends its file with the last partition.
        with path.open("r+b") as file:
            file.truncate(card.partitions()[-1].end)


def add_boot_files(root, machine):
    built = Kernel.load("production").build()
    trees = [] if machine == "virt" else [built / Path(ARCH.dtbs[0]).name]
    host.require(["device-tree-compiler"])
    for name, file in slot_files(built / ARCH.kernel_image, trees).items():
        root.add_file(name, file)
    if machine == "virt":
        return
    root.add_file("/boot/kernel7.img", File(b"U-Boot"))
    root.add_file("/boot/cmdline.txt", File(b"console=serial0,115200 from.the=card\n"))


def test_a_program_runs_on_the_image_and_leaves_the_file_alone(lab, machine, tmp_path):
    root = DeviceRoot(units=[])
    root.finish()
    for path in list(root.entries):
        if path.name == "lab-agent.service" or path.is_relative_to("/lab"):
            del root.entries[path]
    add_boot_files(root, machine)
    image = tmp_path / "my image.wic"
    flash(root, image)
    before = image.stat()
    (tmp_path / "first.c").write_text(PROGRAM)
    (tmp_path / "brought").write_text("in tmp\n")
    (tmp_path / "note").write_text("on the card\n")

    files = ["--file", "brought", "--file", "note:/boot/"]
    result = lab("run", "--image", image, "--timeout", "1200", *files, "first.c")
    assert result.returncode == 7, result.stderr.decode()
    assert result.stdout.startswith(b"tile 1\nin tmp\non the card\nsystemd\n")
    assert b"failed on the device" not in result.stderr
    assert (image.stat().st_mtime_ns, image.stat().st_size) == (before.st_mtime_ns, before.st_size)
    if machine == "raspi2b":
        assert b" from.the=card " in result.stdout
        assert b"serial0" not in result.stdout


@pytest.fixture(scope="module")
def small_image(tmp_path_factory):
    root = Root()
    root.add_file(f"/boot/{ARCH.kernel_image}", File(b"never started"))
    path = tmp_path_factory.mktemp("image") / "small.wic"
    flash(root, path)
    return path


def refusal(lab, *options):
    result = lab("run", *options, "true")
    assert result.returncode == Status.LAB_ERROR
    return result.stderr.decode()


def test_what_is_no_image_is_refused(lab, small_image, tmp_path):
    assert "No such file" in refusal(lab, "--image", "missing.wic")

    (tmp_path / "image.wic.bz2").write_bytes(b"BZh9" + bytes(1000))
    assert "give an uncompressed .wic file" in refusal(lab, "--image", "image.wic.bz2")

    with small_image.open("rb") as whole:
        (tmp_path / "cut.wic").write_bytes(whole.read(1 << 20))
    assert "ends before its last partition" in refusal(lab, "--image", "cut.wic")


@pytest.mark.parametrize(
    ("arch", "kernel", "message"),
    [
        ("arm", "kernel8.img", "is for 64-bit ARM; use --arch arm64"),
        ("arm64", "zImage", "is for 32-bit ARM; use --arch arm\n"),
        ("arm64", "kernel_2712.img", "lacks virtio_blk, virtio_console for virt"),
        ("arm64", "Image", "not an uncompressed arm64 Image"),
        ("arm", "vmlinuz", "has no kernel named kernel7.img or zImage"),
    ],
)
def test_a_kernel_that_cannot_boot_is_refused(lab, tmp_path, arch, kernel, message):
    root = Root()
    root.add_file(f"/boot/{kernel}", File(b"virtio-mmio"))
    flash(root, tmp_path / "other.wic")
    assert message in refusal(lab, "--arch", arch, "--image", "other.wic")


def test_nothing_may_change_the_image(lab, small_image, tmp_path):
    shutil.copy(__file__, tmp_path / "unit")
    image = ["--image", small_image]
    assert "takes only /tmp and /boot" in refusal(lab, *image, "--file", "unit:/etc/")
    assert "cannot go with --kernel" in refusal(lab, *image, "--kernel", "debug")
    assert "--reach needs --image" in refusal(lab, "--reach", "8443")
