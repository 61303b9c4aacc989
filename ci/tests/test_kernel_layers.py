# SPDX-License-Identifier: MIT
"""Each layer of security/utile uses only those below it, and the back end only by backend.h.

This reads names in the sources, because an object's symbols would not show inline functions.
"""

import re

import pytest

from utiles_lab import layout

MODULE = layout.OVERLAY / "security/utile"
LAYERS = ["interface", "monitor", "policy", "events", "memory", "back end", "core"]
BACK_ENDS = {path.parent.name for path in MODULE.glob("*/backend-state.h")}
SOURCES = {str(path.relative_to(MODULE)): path.read_text() for path in MODULE.rglob("*.[ch]")}
# To the other layers, the registers behind a back end are part of it.
SOURCES["domains/asm.h"] = (layout.OVERLAY / "arch/arm/include/asm/utile-domains.h").read_text()
SOURCES["tables/asm.h"] = (layout.OVERLAY / "arch/arm64/include/asm/utile-tables.h").read_text()

_NAME = r"(?:__)?(?:utile|UTILE)_\w+"
_DEFINITION = re.compile(rf"^(?:#define ({_NAME})|\w[^;(\n]*\b({_NAME})\([^;{{]*\)\n{{)", re.M)


def layer(file):
    folder = file.partition("/")[0]
    return "back end" if folder in BACK_ENDS or folder.startswith("backend") else folder


def code(text):
    return re.sub(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', "", text, flags=re.S)


def may_use(file, name, home):
    if layer(home) == "back end" and layer(file) != "back end":
        if layer(file) == "core":
            return name == "backend-state.h"
        return name == "backend.h" or name.lower().startswith("utile_hw_")
    return LAYERS.index(layer(file)) <= LAYERS.index(layer(home))


def breaches(sources):
    homes = {
        macro or function: file
        for file, text in sources.items()
        for macro, function in _DEFINITION.findall(code(text))
    }
    homes[".hw"] = "backend.h"
    found = set()
    for file, text in sources.items():
        names = re.findall(rf"(?<!struct )\b{_NAME}|\.hw\b", code(text).replace("->", "."))
        used = {name: homes[name] for name in names if name in homes}
        used |= {header: header for header in re.findall(r'^#include "(.*)"', text, re.M)}
        found |= {(file, name) for name, home in used.items() if not may_use(file, name, home)}
    return found


def test_calls_go_one_way():
    assert breaches(SOURCES) == set()


@pytest.mark.parametrize(
    ("file", "line", "name"),
    [
        ("memory/pages.c", '#include "policy/rights.h"', "policy/rights.h"),
        ("policy/hold.c", '#include "domains/cache.h"', "domains/cache.h"),
        ("core/region.c", '#include "backend.h"', "backend.h"),
        ("domains/mode.c", "utile_fault_in_page();", "utile_fault_in_page"),
        ("policy/lock.c", "utile_arch_use_tag();", "utile_arch_use_tag"),
        ("memory/place.c", "utile_is_locked_down();", "utile_is_locked_down"),
        ("policy/fault.c", "utile_may_open();", "utile_may_open"),
        ("policy/map.c", "size = UTILE_SLOT_SIZE;", "UTILE_SLOT_SIZE"),
        ("interface/listing.c", "tile->hw.domain;", ".hw"),
    ],
)
def test_a_breach_is_found(file, line, name):
    assert breaches(SOURCES | {file: f"{SOURCES[file]}{line}\n"}) == {(file, name)}
