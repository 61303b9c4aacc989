# SPDX-License-Identifier: MIT
"""One device goes through good and bad updates, under U-Boot and RAUC."""

import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.image import updates
from tests.image.owner import HOST_KEY, PATIENCE, Identity
from tests.image.updates import HTTP, HTTPS, SOCKET, trial_of

from utiles import boot, bundle
from utiles_lab.builds import rauc
from utiles_lab.components.fleet.waiting import eventually
from utiles_lab.emulator.disk import MIB
from utiles_lab.emulator.updatable import COMPATIBLE, slot_files, trust_files
from utiles_lab.trees import File

slow = pytest.mark.slow


def unit(name, text, target="multi-user"):
    """Returns the files of a service that a boot starts."""
    return {
        f"/etc/systemd/system/{name}": File(text.encode()),
        f"/etc/systemd/system/{target}.target.d/new.conf": File(f"[Unit]\nWants={name}\n".encode()),
    }


@pytest.fixture(scope="module")
def rig(tmp_path_factory, dashboard, owner):
    with updates.enrolled(tmp_path_factory.mktemp("updated"), dashboard, owner) as rig:
        yield rig


def went_back(rig, before, version, cause):
    rig.device.wait_for_restart()
    status = rig.settled()
    assert (status["slot"], status["version"]) == (before["slot"], before["version"])
    assert (status["state"], status["target"], status["cause"]) == ("rolled-back", version, cause)
    return status["detail"]


def test_an_update_is_installed_and_confirmed(rig):
    assert rig.device.sh(f"stat -c %U:%G:%a {SOCKET}") == "root:utiles-collector:660\n"
    assert rig.device.status().items() >= {("slot", "A"), ("version", "1.0"), ("state", "idle")}
    version = rig.bundle({"/usr/share/fix": File(b"fix\n"), "/var/lib/new/seed": File(b"seed\n")})
    rig.install(version)
    rig.device.wait_for_restart()
    assert rig.settled().items() >= {("slot", "B"), ("version", version), ("state", "idle")}
    assert rig.device.sh("cat /usr/share/fix /var/lib/new/seed") == "fix\nseed\n"
    # Most blocks came from the other slot. Each counts once, since the device reads RAUC's index
    # several times, probably because the memory limit evicts it.
    fetched = {at // 4096 for part in rig.secure.sent for at in part[::4096]}
    assert 0 < len(fetched) * 4096 < (rig.directory / "new").stat().st_size / 4


def test_an_image_whose_service_fails_is_rolled_back(rig):
    before = rig.device.status()
    version = rig.bundle(unit("broken.service", "[Service]\nExecStart=false\n"))
    rig.install(version)
    rig.device.wait_for_restart(units=False)
    status = rig.wait_for("detail=These units are not up: broken.service.")
    assert (status["state"], status["version"]) == ("trial", version)
    # The slot to go back to must stay as it is.
    assert b"still on trial" in rig.device.run(["utiles-update", "install", "/bin/sh"]).stderr
    rig.give_up()
    assert "broken.service" in went_back(rig, before, version, "services")


def small_bundle(rig, version="9", compatible=COMPATIBLE, key=None):
    root, path = rig.directory / "small.ext4", rig.directory / "small"
    root.write_bytes(random.randbytes(MIB))
    bundle.write(path, root, compatible, version, key or rig.key, rauc.on_host())
    return path.read_bytes()


def unsigned(rig):
    whole = small_bundle(rig)
    return whole[: -8 - int.from_bytes(whole[-8:])]


def foreign(rig):
    assert bundle.make_key(rig.directory / "foreign")
    return small_bundle(rig, key=rig.directory / "foreign")


def altered_root(rig):
    whole = bytearray(small_bundle(rig))
    whole[MIB // 2] ^= 1
    return whole


REFUSED = {
    "unsigned": (unsigned, "signature"),
    "not a bundle": (lambda _: b"<html>" * 4096, "signature"),
    "cut short": (lambda rig: small_bundle(rig)[:-100], "signature"),
    "another key": (foreign, "signature"),
    "altered version": (
        lambda rig: small_bundle(rig, "0.9").replace(b"version=0.9", b"version=9.9"),
        "signature",
    ),
    "altered root": (altered_root, "damaged"),
    "another board": (lambda rig: small_bundle(rig, compatible="utiles-image-other"), "compatible"),
    "older": (lambda rig: small_bundle(rig, "0.10"), "older"),
    "the same": (lambda rig: small_bundle(rig, rig.device.status()["version"]), "older"),
}


def refusal(rig, content, label):
    """Returns the cause."""
    before = rig.device.status()
    (rig.directory / "refused").write_bytes(content)
    label = label.replace(" ", "-")
    rig.request(label, "refused")
    rig.wait_for(f"target={label}")
    status = rig.wait_for("state=(failed|restarting)")
    print(status, rig.device.sh("cat /run/utiles-update/rauc.log"))
    assert (status["state"], status["version"]) == ("failed", before["version"])
    primary = rig.device.sh("/usr/libexec/utiles-system/bootloader get-primary")
    assert primary.strip() == before["slot"]
    return status["cause"]


@slow
@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_bundle_is_refused(rig, kind):
    make, cause = REFUSED[kind]
    assert refusal(rig, make(rig), kind) == cause


@slow
def test_the_command_refuses_too(rig):
    result = rig.device.run(["utiles-update", "install", "-"], small_bundle(rig, "0.1"), PATIENCE)
    assert (result.status, b"0.1, is not newer" in result.stderr) == (1, True)
    eventually(lambda: "utiles-update" not in rig.device.sh("ls /data"), "the copy to go", pause=2)
    wrong = "--ca-file /var/lib/utiles-provision/current/dashboard-ca.pem"
    failures = {f"http://host:{HTTP}/gone": b"404", f"{wrong} https://host:{HTTPS}/new": b"SSL"}
    for words, message in failures.items():
        result = rig.device.run(["utiles-update", "install", *words.split()], timeout=PATIENCE)
        assert (result.status, rig.device.status()["cause"]) == (1, "download")
        assert message in result.stderr


@slow
def test_a_bad_request_is_ignored(rig):
    before, url = rig.device.status(), f"https://host:{HTTPS}/new"
    requests = ["/bin/sh\n2\n", f"{url} --ignore-compatible\n2\n", f"{url}\n$(id)\n", url]
    for request in (*requests, f"{url}\n2\n{'x' * 700_000}"):
        rig.send(request.encode())
    count = "journalctl -b | grep -c 'Ignoring a request' || true"
    eventually(lambda: int(rig.device.sh(count)) == len(requests) + 1, "the refusals", pause=3)
    assert rig.device.status() == before


@slow
@pytest.mark.parametrize("year", [1971, 2037])
def test_a_wrong_clock_does_not_spoil_a_signature(rig, year):
    """Only a bundle whose signature is good gets as far as the check of its version."""
    small_bundle(rig, "0.1")
    script = f"date -s {year}-01-01; utiles-update install http://host:{HTTP}/small"
    result = rig.device.run(["sh", "-c", f"now=$(date +%s); {script}; date -s @$now"])
    assert b"is not newer" in result.stderr


@slow
def test_over_ssh_with_a_full_disk_a_wrong_clock_a_broken_download_and_a_new_key(rig, owner):
    device, new_key, large = rig.device, rig.directory / "new-key", random.randbytes(6 * MIB)
    files = {"/usr/share/large": File(large), **trust_files(new_key)}
    version = rig.bundle(files, compressed=True)
    device.sh("date -s 1971-01-01; cat /dev/zero >/data/filler || true; ! echo >/data/more")
    # Random bytes do not compress, so the bundle has them as they are.
    whole = (rig.directory / "new").read_bytes()
    early, late = (whole.index(large[at : at + 16]) for at in (2 * MIB, 5 * MIB))
    rig.plain.sent, rig.plain.fails_at = [], late

    known = Identity("", device.sh(f"cat {HOST_KEY}.pub"), "")
    command = f"utiles-update install http://host:{HTTP}/new"
    with ThreadPoolExecutor() as pool:
        login = pool.submit(owner.log_in, device, known, command=command, timeout=5 * PATIENCE)
        # The kernel waits five minutes for the block.
        rig.wait_for("detail=The download failed.*Trying again.", 3 * PATIENCE)
        group = "/sys/fs/cgroup/system.slice/utiles-update.service"
        peak, events = device.sh(f"cat {group}/memory.peak {group}/memory.events").split("\n", 1)
        rig.plain.fails_at, rig.plain.is_down = -1, False
    assert f"Installed {version}." in login.result().stdout
    assert int(peak) <= 32_000_000
    assert "oom_kill 0" in events
    assert [sum(at in part for part in rig.plain.sent) for at in (early, late)] == [1, 1]

    device.wait_for_restart()
    assert rig.settled()["version"] == version
    device.sh("rm /data/filler")
    assert refusal(rig, small_bundle(rig), "old key") == "signature"
    # The bundles that follow are signed with the new key, and trust it.
    rig.key, rig.common = new_key, trust_files(new_key)


@slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init=/bin/false", "Kernel panic"),
        # This stands for the watchdog that U-Boot leaves running on a Pi.
        (
            "init=/bin/cat softdog.soft_active_on_boot=1 softdog.soft_margin=2"
            " watchdog.open_timeout=5",
            "Run /bin/cat as init",
        ),
    ],
    ids=["panic", "hang"],
)
def test_a_kernel_that_gets_nowhere_is_given_two_tries(rig, arguments, message):
    before = rig.device.status()
    version = rig.place(slot_files(rig.device.kernel, arguments=arguments))
    for _ in range(2):
        rig.device.wait_for_log(message)
    assert "before systemd ran" in went_back(rig, before, version, "crash")


@slow
def test_a_boot_that_hangs_runs_out_of_time(rig):
    before = rig.device.status()
    text = "[Unit]\nDefaultDependencies=no\nBefore=sysinit.target\n"
    text += "[Service]\nType=oneshot\nExecStart=sleep infinity\n"
    version = rig.place(unit("stuck.service", text, "sysinit") | trial_of(60))
    rig.device.wait_for_restart(units=False)
    assert "stuck.service" in went_back(rig, before, version, "services")


@slow
def test_a_kernel_without_tiles_is_rolled_back(rig):
    before = rig.device.status()
    version = rig.place(slot_files(rig.device.kernel, arguments="lsm=capability") | trial_of(30))
    rig.device.wait_for_restart(units=False)
    went_back(rig, before, version, "tiles")


@slow
def test_an_image_that_cannot_reach_the_dashboard_is_rolled_back(rig):
    before = rig.device.status()
    version = rig.place({"/etc/hosts": File(b"127.0.0.1 localhost host\n")})
    rig.device.wait_for_restart()
    assert rig.wait_for("detail=The dashboard has not answered.")["state"] == "trial"
    rig.give_up()
    went_back(rig, before, version, "dashboard")


@slow
def test_the_device_tree_changes_with_the_kernel(rig):
    tree = rig.directory / "board.dtb"
    tree.write_bytes(rig.device.read("/sys/firmware/fdt"))
    subprocess.run(["fdtput", "--type=s", tree, "/", "origin", "the slot"], check=True)
    version = rig.place(slot_files(rig.device.kernel, [tree]))
    rig.device.wait_for_restart()
    assert rig.settled()["version"] == version
    assert rig.device.read("/proc/device-tree/origin") == b"the slot\0"


@slow
def test_a_torn_record_leaves_the_other_slot(rig):
    before, card = rig.device.status(), rig.device.make_disk()
    rig.device.cut_power()
    place = boot.RECORD_SPACING * (2 if before["slot"] == "A" else 1)
    os.pwrite(card.file.fileno(), b"tries=2\nrank=99\nsta" + random.randbytes(490), place)
    rig.device.start()
    status = rig.settled()
    assert (status["slot"], status["version"]) == (before["slot"], before["version"])
