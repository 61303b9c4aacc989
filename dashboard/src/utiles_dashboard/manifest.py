# SPDX-License-Identifier: MIT
"""Reads what a RAUC bundle says of itself. Only a device checks the signature.

A verity bundle ends with a CMS signature, which holds the manifest, and the signature's size.
"""

import configparser
import os
import re
from typing import IO, NamedTuple

from .errors import DashboardError
from .protocol import clean

_SQUASHFS = b"hsqs"
_SIZE_BYTES = 8
_LARGEST_SIGNATURE = 1 << 20
# ContentInfo, content, SignedData, encapContentInfo, eContent and its octets (RFC 5652): the
# position of each among its siblings.
_WAY_TO_CONTENT = (0, 1, 0, 2, 1, 0)
_OCTET_STRING = 4
_VERSION = re.compile(r"[A-Za-z0-9._~^+-]+")


class Manifest(NamedTuple):
    # The kind of board, in RAUC's word.
    compatible: str
    version: str
    description: str


def _split(der: bytes) -> tuple[int, bytes, bytes]:
    """The tag and the contents of the first element, and what follows it."""
    length, start = der[1], 2
    if length & 0x80:
        start += length & 0x7F
        length = int.from_bytes(der[2:start])
    return der[0], der[start : start + length], der[start + length :]


def _signed_content(der: bytes) -> bytes:
    for position in _WAY_TO_CONTENT:
        for _ in range(position):
            _, _, der = _split(der)
        tag, der, _ = _split(der)
    if tag != _OCTET_STRING:
        raise ValueError(tag)
    return der


def _signature(file: IO[bytes]) -> bytes:
    end = file.seek(0, os.SEEK_END) - _SIZE_BYTES
    file.seek(0)
    if file.read(len(_SQUASHFS)) != _SQUASHFS or end < 0:
        raise DashboardError("that is not a RAUC bundle, or it is an encrypted one")
    file.seek(end)
    if not 0 < (size := int.from_bytes(file.read())) <= min(end, _LARGEST_SIGNATURE):
        raise DashboardError("the bundle does not end with a signature; is the file whole?")
    file.seek(end - size)
    return file.read(size)


def read(file: IO[bytes]) -> Manifest:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(_signed_content(_signature(file)).decode())
    except (IndexError, ValueError, configparser.Error):
        raise DashboardError("devices can stream only a bundle in RAUC's verity format") from None
    found = Manifest(*(clean(parser.get("update", key, fallback="")) for key in Manifest._fields))
    if not (found.compatible and found.version):
        raise DashboardError("the bundle's manifest needs both `compatible` and `version`")
    if not _VERSION.fullmatch(found.version):
        raise DashboardError("devices take only a version of letters, digits and ._~^+-")
    return found
