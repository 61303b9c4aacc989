# SPDX-License-Identifier: MIT
"""How names are compared, ordered and grouped."""

import functools
import re
import unicodedata
from typing import Any

_DIGITS = re.compile(r"[0-9]+")
# A UUID, an address, a long hexadecimal id or a plain number.
_NUMBER = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){2,}[0-9a-f-]*|0x[0-9a-f]+"
    r"|(?<![a-z0-9])(?=[a-f]*[0-9])[0-9a-f]{6,}(?![a-z0-9])|[0-9]+",
    re.IGNORECASE | re.ASCII,
)
_VERSION = re.compile(r"[0-9]+(?:\.[0-9]+)+|^v?[0-9]+$")
_PRERELEASE = re.compile(r"~|[-._]?(?:alpha|beta|dev|pre|rc)", re.IGNORECASE)


def fold(name: str) -> str:
    """The same for names that differ only in case, or in how an accent is encoded."""
    return unicodedata.normalize("NFKC", name).casefold()


def sort_key(name: str) -> str:
    """Gives alpha, pump-2, pump-10, Zeta."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(each for each in letters if not unicodedata.combining(each))

    def with_length(match: re.Match[str]) -> str:
        digits = match[0].lstrip("0")
        return f"{min(len(digits), 99):02}{digits}"

    return _DIGITS.sub(with_length, plain[:255])


@functools.lru_cache(4096)
def tile_family(name: str) -> str:
    """Gives `conn-*` for `conn-17`: a bug is one fault, however many such tiles it touches."""
    return _NUMBER.sub("*", name)


@functools.lru_cache(1024)
def _release(image: str) -> tuple[Any, ...] | None:
    if not (match := _VERSION.search(image)):
        return None
    rest = image[match.end() :]
    numbers = [int(part) for part in _DIGITS.findall(match[0])]
    return numbers, not _PRERELEASE.match(rest), sort_key(rest), image


def is_later(image: str, other: str) -> bool:
    """False where it is in doubt: without version numbers, or between a release and its betas."""
    one, two = _release(image), _release(other)
    if not (one and two) or (one[0] == two[0] and one[1] != two[1]):
        return False
    return one[:3] > two[:3]


def image_order(image: str, first_seen: int = 0) -> tuple[Any, ...]:
    """Earlier releases first. Images with no version number follow, in the order of sighting."""
    release = _release(image)
    return (0, release) if release else (1 if image else 2, first_seen, image)
