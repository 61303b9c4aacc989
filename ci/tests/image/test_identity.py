# SPDX-License-Identifier: MIT
"""A card that goes from board to board: the real script on the host, with plain directories."""

import itertools
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from utiles_lab.components.system import PROJECT

PARTS = (
    *("machine-id", "lib/apache2-tls/key.pem", "lib/utiles-collector/credential.json"),
    "lib/utiles-sshd/ssh_host_ed25519_key",
)
SETTINGS = "lib/utiles-provision/current/hostname"


class Card:
    def __init__(self, top: Path) -> None:
        self.top, self.data = top, top / "data"
        self.notice = top / "boot/utiles-new-board.txt"
        self.request = top / "boot/utiles-same-device.txt"

    def copy(self, name: str) -> "Card":
        return Card(shutil.copytree(self.top, self.top.with_name(name)))

    def run(self, serial: str | None, renames: int = 99) -> bool:
        """Returns false if the power failed, which it does after this many renames."""
        file, tools = self.top / "serial-number", self.top / "tools"
        file.unlink(missing_ok=True)
        if serial:
            file.write_text(f"{serial}\0")
        tools.mkdir(exist_ok=True)
        (tools / "count").write_text("")
        for name, script in {
            "mv": f'{shutil.which("mv")} "$@" && echo >>{tools}/count || exit\n'
            f"[ $(wc -l <{tools}/count) != {renames} ] || kill -KILL $PPID",
            # The host's other files need not be written out.
            "sync": "",
        }.items():
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        command = [PROJECT / "storage/identity", self.data, self.notice.parent, file]
        env = {"PATH": f"{tools}:{os.environ['PATH']}"}
        status = subprocess.run(command, env=env, check=False).returncode
        assert status <= 0
        return status == 0

    def boot(self, serial: str | None) -> set[str]:
        """Returns the identity, once the services have made what it lacks."""
        assert self.run(serial)
        for path in (self.data / name for name in PARTS):
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(uuid.uuid4().hex)
        assert (self.data / SETTINGS).read_text() == "pump-7"
        return {(self.data / name).read_text() for name in PARTS}

    def everything(self) -> set[str]:
        return {path.read_text() for path in self.data.rglob("*") if path.is_file()}


@pytest.fixture
def card(tmp_path: Path) -> Card:
    card = Card(tmp_path / "card")
    card.notice.parent.mkdir(parents=True)
    (card.data / SETTINGS).parent.mkdir(parents=True)
    (card.data / SETTINGS).write_text("pump-7")
    return card


def test_a_card_that_names_no_board_keeps_its_identity(card: Card) -> None:
    """As the first release wrote it."""
    first = card.boot(None)
    assert card.boot("a") == card.boot("a") == card.boot(None) == first
    assert not card.notice.exists()
    assert not card.boot("b") & first


def test_copies_share_nothing_and_lose_nothing(card: Card) -> None:
    master = card.boot("a")
    copies = [card.copy(name) for name in "bc"]
    one, other = (copy.boot(copy.top.name) for copy in copies)
    assert len(master | one | other) == 3 * len(PARTS)
    for copy in copies:
        assert "last used in board a" in copy.notice.read_text()
        assert master <= copy.everything()
    assert copies[0].boot("b") == one


def test_each_board_gets_its_own_identity_back(card: Card) -> None:
    first = {serial: card.boot(serial) for serial in "abc"}
    assert {serial: card.boot(serial) for serial in "bac"} == first
    assert not card.notice.exists()


@pytest.mark.parametrize("started_first", [False, True])
def test_a_replacement_board_takes_over_when_asked(card: Card, started_first: bool) -> None:
    old = card.boot("a")
    (card.data / "lib/utiles-collector/board").write_text("a")
    unused = card.boot("b") if started_first else set()
    card.request.touch()
    assert card.boot("b") == card.boot("b") == old
    assert unused <= card.everything()
    assert not (card.data / "lib/utiles-collector/board").exists()
    assert not list(card.notice.parent.iterdir())
    # The identity has moved, so the old board no longer has it.
    assert not card.boot("a") & old


def test_a_request_with_nothing_to_take_over_is_dropped(card: Card) -> None:
    old = card.boot("a")
    card.request.touch()
    assert card.boot("a") == old
    assert not card.boot("b") & old


@pytest.mark.parametrize("story", ["new board", "back again", "replacement"])
def test_a_power_cut_mixes_no_identities(card: Card, story: str) -> None:
    known = {serial: card.boot(serial) for serial in "ab"}
    serial = {"new board": "c", "back again": "a", "replacement": "b"}[story]
    if story == "replacement":
        card.request.touch()
    for renames in itertools.count(1):
        trial = card.copy(f"trial-{renames}")
        if trial.run(serial, renames):
            break
        if story != "replacement":
            assert trial.copy(f"back-{renames}").boot("b") == known["b"]
        identity = trial.boot(serial)
        if story == "new board":
            assert not identity & (known["a"] | known["b"])
        else:
            assert identity == known["a"]
        assert known["a"] | known["b"] <= trial.everything()
    assert renames > len(PARTS)
