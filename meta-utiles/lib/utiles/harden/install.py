# SPDX-License-Identifier: MIT
"""Adds the policies and the symbols files to an installed tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import flags, policy
from .policy import Settings
from .tools import Finding, HardenError, Tools
from .tree import ADMIN_POLICY_DIR, POLICY_DIR, Tree, is_below, policy_path, symbols_path


@dataclass(frozen=True)
class Request:
    """What a recipe asks for. docs/harden-class.md describes the variables."""

    settings: Settings = field(default_factory=dict)
    programs: Sequence[str] = ()  # UTILES_PROGRAMS
    exclude: Sequence[str] = ()  # UTILES_PROGRAMS_EXCLUDE
    policy_files: Sequence[Path] = ()  # UTILES_POLICY_FILES
    test_dirs: Sequence[str] = ()  # what is here gets a policy only if its path is given
    links: Mapping[str, str] = field(default_factory=dict)  # see Tree


@dataclass
class Result:
    # Each file that hardening needs, with the programs or libraries that need it.
    files: dict[str, list[str]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


def install(root: Path, request: Request, tools: Tools) -> Result:
    """Give each program its policy and its symbols. The programs must not be stripped yet."""
    return _Installer(root, request, tools).run()


class _Installer:
    def __init__(self, root: Path, request: Request, tools: Tools) -> None:
        self.tree = Tree(root, tools, request.links)
        self.request = request
        self.tools = tools
        self.result = Result()

    def run(self) -> Result:
        settings = policy.from_variables(self.request.settings, self.tools)
        installed: dict[str, Settings] = {}
        for file in sorted(self.tree.file(POLICY_DIR).glob("*.conf")):
            installed |= policy.read_file(file, self.tools)
        wanted = dict.fromkeys(self._chosen(), settings)
        wanted |= self._for_all_hard_links(installed | self._from_files(installed))
        # An exclusion that misses is no error: it costs no protection.
        excluded = {path for pattern in self.request.exclude for path in self.tree.find(pattern)}

        for program in sorted(wanted.keys() - excluded - installed.keys()):
            self._write_policy(program, wanted[program])
        hardened = policy.read_installed(self.tree.root, self.tools)
        if lost := sorted(wanted.keys() - excluded - hardened.keys()):
            raise HardenError(
                f"a policy cannot name {lost[0]!r}. Rename it, or add it to UTILES_PROGRAMS_EXCLUDE"
            )

        programs = sorted(hardened.keys() & self.tree.programs.keys())
        for program in programs:
            self._needs(program, policy_path(program))
            self._write_symbols(program)
        for program, elf in self.tree.programs.items():
            if hardened.keys().isdisjoint({program, *self.tree.hard_links(program)}):
                elf.replace(flags.NOTE_EXPECTING_POLICY, flags.NOTE_WITHOUT_POLICY)
        if any(flags.THREAD_RUNTIME in self.tree.programs[path].needed for path in programs):
            # A thread may also start in one of the recipe's libraries or modules.
            for library in self.tree.libraries:
                if not self._is_test(library):
                    self._write_symbols(library)
        if not hardened and not self.result.findings:
            self._report(
                "utiles-empty",
                "utiles-harden has no program to harden: scripts and libraries run under the "
                "policy of the program that loads them. Inherit the class in that program's recipe",
            )
        return self.result

    def _report(self, check: str, message: str) -> None:
        self.result.findings.append(Finding(check, "", message))

    def _needs(self, user: str, path: str) -> None:
        if self.tree.file(path).exists():
            self.result.files.setdefault(path, []).append(user)

    def _is_test(self, path: str) -> bool:
        return any(is_below(path, directory) for directory in self.request.test_dirs)

    def _candidates(self) -> str:
        paths = [path for path in self.tree.programs if not self._is_test(path)]
        if not paths:
            return "It installs none"
        return f"Name one of these: {', '.join(paths[:10])}{', ...' if paths[10:] else ''}"

    def _chosen(self) -> set[str]:
        programs: set[str] = set()
        for pattern in self.request.programs or ["*"]:
            found = self.tree.find(pattern)
            if "/" not in pattern:
                found = {path for path in found if not self._is_test(path)}
            if not found and self.request.programs:
                self._report(
                    "utiles-policy",
                    f"UTILES_PROGRAMS has {pattern}, which is no compiled program that the recipe "
                    f"installs. {self._candidates()}",
                )
            programs |= found
        return programs

    def _from_files(self, installed: Mapping[str, Settings]) -> dict[str, Settings]:
        policies: dict[str, Settings] = {}
        origins = {path: policy_path(path) for path in installed}
        for file in self.request.policy_files:
            sections = policy.read_file(file, self.tools)
            if not sections:
                raise HardenError(f"{file} has no section, such as [/usr/bin/program]")
            for name, settings in sections.items():
                program = self.tree.resolve(name)
                if program not in self.tree.programs:
                    self._report(
                        "utiles-policy",
                        f"{file.name} has a policy for {name}, which is no compiled program that "
                        f"the recipe installs. {self._candidates()}",
                    )
                elif program in origins:
                    raise HardenError(
                        f"{program} has two policies, in {origins[program]} and in {file.name}"
                    )
                else:
                    policies[program], origins[program] = settings, file.name
        return policies

    def _for_all_hard_links(self, policies: dict[str, Settings]) -> dict[str, Settings]:
        twins = {
            twin: settings
            for program, settings in sorted(policies.items())
            for twin in self.tree.hard_links(program)
        }
        return twins | policies

    def _create(self, path: str) -> Path:
        file = self.tree.file(path)
        for directory in reversed(file.parents):
            if not directory.exists():
                directory.mkdir()
                directory.chmod(0o755)
        return file

    def _write_policy(self, program: str, settings: Settings) -> None:
        file = self._create(policy_path(program))
        header = f"# A file of this name in {ADMIN_POLICY_DIR} overrides this one, key by key.\n"
        # Programs of one name in two directories share a file.
        before = file.read_bytes() + b"\n" if file.exists() else header.encode()
        # Replace the file, which may be a hard link to one outside the tree.
        file.unlink(missing_ok=True)
        file.write_bytes(before + policy.section(program, settings).encode())
        file.chmod(0o644)

    def _write_symbols(self, path: str) -> None:
        elf = self.tree.programs.get(path) or self.tree.libraries[path]
        if elf.build_id and not elf.is_stripped:
            elf.write_symbols(self._create(symbols_path(elf)))
            self._needs(path, symbols_path(elf))
