# SPDX-License-Identifier: MIT
"""Reads ELF files: what they are, and which function and line an address belongs to."""

import bisect
import functools
import logging
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from .errors import DashboardError
from .protocol import clean

MAGIC = b"\x7fELF"
# What a file can tell, from least to most.
LEVELS = ("exports", "functions", "lines")
MAX_SIZE = 1 << 30

_log = logging.getLogger(__name__)
_SCOPES = ("DW_TAG_namespace", "DW_TAG_class_type", "DW_TAG_structure_type")
_FUNCTIONS = ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine")
_CLONE_SUFFIX = re.compile(r"\.(?:constprop|isra|part|cold|lto_priv|localalias)\b.*")


@dataclass(frozen=True)
class Summary:
    build_id: str
    level: str
    has_code: bool
    # The file offset, size and address of each executable segment.
    segments: list[tuple[int, int, int]]


class Place(NamedTuple):
    function: str
    source: str = ""
    line: int = 0


def summarise(stream: IO[bytes]) -> Summary:
    try:
        return _summarise(ELFFile(stream))
    except DashboardError:
        raise
    except Exception as error:  # pyelftools fails in many ways on a damaged file.
        raise DashboardError(f"not a valid ELF file: {clean(str(error))}") from None


def _summarise(elf: Any) -> Summary:
    sections = {section.name: section for section in elf.iter_sections()}
    build_ids = [
        note["n_desc"]
        for section in sections.values()
        if section["sh_type"] == "SHT_NOTE"
        for note in section.iter_notes()
        if note["n_type"] == "NT_GNU_BUILD_ID"
    ]
    if not build_ids or not re.fullmatch(r"[0-9a-f]{2,128}", build_ids[0]):
        raise DashboardError("it has no build id; link with -Wl,--build-id")
    if sum(s.data_size for s in sections.values() if s.compressed) > MAX_SIZE:
        raise DashboardError("its sections are over 1 GiB when decompressed", "too-large", 413)
    loads = list(elf.iter_segments("PT_LOAD"))
    if not loads:
        raise DashboardError("it is neither a program nor a shared library")

    has_code = any(
        section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and section["sh_type"] == "SHT_PROGBITS"
        for section in sections.values()
    )
    # A separate debug file has lost its offsets. GNU ld lays code out in the file as in memory.
    base = loads[0]["p_vaddr"]
    segments = [
        (load["p_offset"] if has_code else load["p_vaddr"] - base, load["p_memsz"], load["p_vaddr"])
        for load in loads
        if load["p_flags"] & P_FLAGS.PF_X
    ]
    level = LEVELS[2 if ".debug_info" in sections else 1 if ".symtab" in sections else 0]
    return Summary(build_ids[0], level, has_code, segments)


def _decode(name: bytes) -> str:
    return clean(name.decode(errors="surrogateescape"))


class Reader:
    """Parses only the compilation unit that holds an address. Not for two threads at once."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._elf: Any = ELFFile(stream)
        self.is_arm: bool = self._elf["e_machine"] == "EM_ARM"

    def places(self, address: int) -> list[Place]:
        """The function at an address, then each function that it was inlined into."""
        try:
            if found := self._from_dwarf(address):
                return found
        except Exception as error:  # The symbol table may still do.
            _log.warning("cannot read debug information: %r", error)
        name = self._symbol(address)
        return [Place(name)] if name else []

    @functools.cached_property
    def _symbols(self) -> list[tuple[int, int, str]]:
        tables = [*self._elf.iter_sections("SHT_SYMTAB")] or self._elf.iter_sections("SHT_DYNSYM")
        mask = ~1 if self.is_arm else ~0
        functions = [
            (symbol["st_value"] & mask, symbol["st_size"], symbol.name)
            for table in tables
            for symbol in table.iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC" and symbol["st_size"]
        ]
        # Of several names for one function the last is used, so that is the shortest.
        return sorted(functions, key=lambda item: (item[0], -len(item[2]), item[2]))

    def _symbol(self, address: int) -> str:
        index = bisect.bisect_right(self._symbols, address, key=lambda item: item[0])
        if not index:
            return ""
        start, size, name = self._symbols[index - 1]
        return clean(_CLONE_SUFFIX.sub("", name)) if address < start + size else ""

    @functools.cached_property
    def _dwarf(self) -> Any:
        # Following links would open whatever other file an upload names.
        return self._elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)

    @functools.cached_property
    def _aranges(self) -> Any:
        return self._dwarf.get_aranges()

    def _unit(self, address: int) -> Any:
        if self._aranges and self._aranges.entries:
            offset = self._aranges.cu_offset_at_addr(address)
            return None if offset is None else self._dwarf.get_CU_at(offset)
        units = self._dwarf.iter_CUs()
        return next((unit for unit in units if self._covers(unit.get_top_DIE(), address)), None)

    def _covers(self, die: Any, address: int) -> bool:
        attributes = die.attributes
        if "DW_AT_high_pc" in attributes and "DW_AT_low_pc" in attributes:
            low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
            end = high.value + (0 if high.form.startswith("DW_FORM_addr") else low)
            return bool((low & ~1 if self.is_arm else low) <= address < end)
        if "DW_AT_ranges" not in attributes:
            return False
        unit_low = die.cu.get_top_DIE().attributes.get("DW_AT_low_pc")
        base = unit_low.value if unit_low else 0
        offset = attributes["DW_AT_ranges"].value
        for entry in self._dwarf.range_lists().get_range_list_at_offset(offset, die.cu):
            if hasattr(entry, "base_address"):
                base = entry.base_address
                continue
            shift = 0 if entry.is_absolute else base
            if entry.begin_offset + shift <= address < entry.end_offset + shift:
                return True
        return False

    def _enclosing(self, parent: Any, address: int) -> Iterator[Any]:
        """The functions around an address, outermost first."""
        for die in parent.iter_children():
            if die.tag == "DW_TAG_namespace":
                yield from self._enclosing(die, address)
            elif die.tag in (*_FUNCTIONS, "DW_TAG_lexical_block") and self._covers(die, address):
                if die.tag in _FUNCTIONS:
                    yield die
                yield from self._enclosing(die, address)
                return

    @staticmethod
    def _name(die: Any) -> str:
        for link in ("DW_AT_abstract_origin", "DW_AT_abstract_origin", "DW_AT_specification"):
            if link in die.attributes:
                die = die.get_DIE_from_attribute(link)
        parts: list[str] = []
        while die is not None and (not parts or die.tag in _SCOPES):
            name = die.attributes.get("DW_AT_name")
            parts.append(_decode(name.value) if name and isinstance(name.value, bytes) else "")
            die = die.get_parent()
        return clean("::".join(part for part in reversed(parts) if part)) if parts[0] else ""

    @staticmethod
    def _source(program: Any, index: int) -> str:
        # Before DWARF 5, both tables count from 1.
        first = 0 if program["version"] >= 5 else 1
        entry = program["file_entry"][index - first]
        directory = b""
        if entry.dir_index >= first:
            directory = program["include_directory"][entry.dir_index - first]
        return _decode(posixpath.normpath(posixpath.join(directory, entry.name)))

    def _line(self, program: Any, address: int) -> tuple[str, int]:
        previous = None
        for entry in program.get_entries():
            if (state := entry.state) is None:
                continue
            if previous and previous.address <= address < state.address:
                return self._source(program, previous.file), previous.line
            previous = None if state.end_sequence else state
        return "", 0

    def _from_dwarf(self, address: int) -> list[Place]:
        if not self._elf.get_section_by_name(".debug_info") or not (unit := self._unit(address)):
            return []
        program = self._dwarf.line_program_for_CU(unit)
        source, line = self._line(program, address)
        places = []
        for die in reversed(list(self._enclosing(unit.get_top_DIE(), address))):
            places.append(Place(self._name(die) or self._symbol(address), source, line))
            if "DW_AT_call_file" in die.attributes:
                source = self._source(program, die.attributes["DW_AT_call_file"].value)
                line = die.attributes["DW_AT_call_line"].value
        places = places or [Place(self._symbol(address), source, line)]
        return [place for place in places if place.function]
