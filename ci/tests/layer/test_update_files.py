# SPDX-License-Identifier: MIT
"""The signing key and a slot's device trees, as a build makes them."""

import subprocess
from pathlib import Path

import pytest

from utiles import boot, bundle
from utiles_lab import host

BOARD = (
    '/dts-v1/; / { compatible = "maker,board", "maker,chip"; usb: usb { compatible = "old"; }; };'
)
OVERLAY = '/dts-v1/; /plugin/; &usb { compatible = "new"; dr_mode = "otg"; };'


def test_each_user_gets_a_key_that_is_never_replaced_or_committed(tmp_path: Path) -> None:
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    assert bundle.make_key(ours)
    assert bundle.make_key(theirs)
    key = (ours / "key.pem").read_text()
    assert key != (theirs / "key.pem").read_text()
    assert not ours.stat().st_mode & 0o077
    assert (ours / ".gitignore").read_text() == "*\n"

    (ours / "cert.pem").unlink()
    assert not bundle.make_key(ours)
    assert (ours / "key.pem").read_text() == key


def test_the_image_gets_only_the_certificate(tmp_path: Path) -> None:
    key, root = tmp_path / "key", tmp_path / "root"
    bundle.make_key(key)
    certificate, private = (key / "cert.pem").read_text(), (key / "key.pem").read_text()
    (key / "cert.pem").write_text(private + certificate, newline="\r\n")
    bundle.write_trust(root, "board", key)
    assert (root / "keyring.pem").read_text() == certificate

    (key / "cert.pem").write_text(private)
    with pytest.raises(ValueError, match="no certificate"):
        bundle.write_trust(root, "board", key)


def test_a_slots_trees_have_the_overlays(tmp_path: Path, root: Path) -> None:
    host.require(["device-tree-compiler"])
    for name, source in (("board.dtb", BOARD), ("dwc2.dtbo", OVERLAY)):
        subprocess.run(["dtc", "-q@", "-o", tmp_path / name], input=source.encode(), check=True)
    (tmp_path / "zImage").touch()
    scripts = root / "meta-utiles/recipes-bsp/utiles-boot/files"

    def write(name: str, config: str, arguments: str = "") -> str:
        kernel, trees = tmp_path / "zImage", [tmp_path / "board.dtb"]
        return boot.write_slot(tmp_path / name, scripts, kernel, trees, config, arguments)

    assert write("plain", "") == write("same", "#dtoverlay=dwc2\n", "quiet")
    assert write("usb", "dtoverlay=dwc2,dr_mode=host\n") != write("again", "")
    tree = tmp_path / "usb/trees/maker,board.dtb"
    query = ["fdtget", str(tree), "/usb", "compatible", "/usb", "dr_mode"]
    assert subprocess.check_output(query, text=True).split() == ["new", "host"]
    with pytest.raises(ValueError, match="misread"):
        write("quoted", "", 'name="a b"')
