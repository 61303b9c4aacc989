# SPDX-License-Identifier: MIT
"""Finds the programs that have a policy and would not be protected as it says."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from . import flags, policy
from .elf import Elf
from .policy import Settings
from .tools import Finding, Tools
from .tree import Tree, is_below, policy_path

CHECKS = (
    *("utiles-static", "utiles-runtime", "utiles-flags", "utiles-crypto", "utiles-malloc"),
    *("utiles-policy", "utiles-function", "utiles-empty"),
)

# Libraries that hold private keys: their files, and functions that every copy of them has.
_OTHER_CRYPTO = {
    "GnuTLS": (("libgnutls.so*",), ("gnutls_privkey_init",)),
    "Nettle": (("libhogweed.so*",), ("nettle_rsa_private_key_init", "nettle_ecc_scalar_init")),
    "Libgcrypt": (("libgcrypt.so*",), ("gcry_pk_sign",)),
    "NSS": (("libnss3.so*",), ("PK11_Sign",)),
    "Mbed TLS": (("libmbedcrypto.so*", "libmbedtls.so*"), ("mbedtls_pk_init",)),
    "wolfSSL": (("libwolfssl.so*",), ("wolfSSL_Init", "wolfCrypt_Init")),
    "libsodium": (("libsodium.so*",), ("sodium_init",)),
    "LibTomCrypt": (("libtomcrypt.so*",), ("rsa_exptmod",)),
    "Botan": (("libbotan-*.so*",), ("botan_privkey_load",)),
}
# Its forks have these too. The name of a source file, in error messages, survives stripping.
_OPENSSL_FUNCTIONS = ("EVP_PKEY_free", "RSA_free", "EC_KEY_free")
_OPENSSL_TEXT = b"crypto/evp/p_lib.c"

_ALLOCATORS = ("libjemalloc.so*", "libtcmalloc*.so*", "libmimalloc*.so*", "libhardened_malloc*.so*")

_NO_KEYS = "or, if it holds no secret, turn keys and sessions off (UTILES_KEYS, UTILES_SESSIONS)"


def check(root: Path, tools: Tools, test_dirs: Sequence[str] = ()) -> list[Finding]:
    """Check a tree that has been through `install()`. It may have been stripped since."""
    tree = Tree(root, tools)
    # Any of them may be in a program's process, if only through dlopen().
    libraries = {
        path: elf
        for path, elf in tree.libraries.items()
        if not any(is_below(path, directory) for directory in test_dirs)
    }
    findings: set[Finding] = set()
    for program, settings in policy.read_installed(root, tools).items():
        if settings["mode"] != "off":
            findings.update(_check_program(tree, program, settings, libraries))
    return sorted(findings)


def _check_program(
    tree: Tree, path: str, settings: Settings, libraries: dict[str, Elf]
) -> Iterator[Finding]:
    if path not in tree.programs:
        yield Finding("utiles-policy", policy_path(path), _not_installed(tree, path))
        return
    elf = tree.programs[path]
    if elf.is_static:
        yield Finding(
            "utiles-static",
            path,
            "is linked statically, so neither the runtime nor OpenSSL can protect it. "
            "Link it dynamically, or add it to UTILES_PROGRAMS_EXCLUDE",
        )
        return

    yield from _check_link(path, elf, settings)
    yield from _check_functions(tree, path, settings, libraries)
    if "keys" in settings or "sessions" in settings:
        for name, file in {path: elf, **libraries}.items():
            yield from _check_crypto(name, file, tree.with_symbols(file).functions)
    if "heaps" in settings:
        yield from _check_malloc(path, elf, tree.with_symbols(elf).functions)


def _not_installed(tree: Tree, path: str) -> str:
    renamed = [name for name in tree.programs if name.startswith((f"{path}.", f"/usr{path}"))]
    real = next((name for name in (tree.resolve(path), *renamed) if name in tree.programs), None)
    if real:
        return (
            f"has a policy for {path}, but the program's real path is {real}. "
            "List the file in UTILES_POLICY_FILES, which follows links, instead of installing it"
        )
    return (
        f"has a policy for {path}, which is no compiled program that the recipe installs. "
        "Correct the path, or remove the section"
    )


def _check_link(path: str, elf: Elf, settings: Settings) -> Iterator[Finding]:
    if not elf.has_note(flags.START_NOTE_OWNER):
        yield Finding(
            "utiles-runtime",
            path,
            "was linked without the runtime, so nothing applies its policy. Make its build "
            'system use LDFLAGS, or set TARGET_CC_ARCH += "${LDFLAGS}"',
        )
    elif (keys := flags.thread_keys(settings)) and flags.THREAD_RUNTIME not in elf.needed:
        yield Finding(
            "utiles-runtime",
            path,
            f'has "{keys[0]} = {settings[keys[0]]}" in its policy, and would refuse to start '
            f'without {flags.THREAD_RUNTIME}. Set UTILES_THREAD_RUNTIME = "1"',
        )

    for is_wrong, fault, option in (
        (not elf.is_pie, "is not position-independent", "-no-pie"),
        (not elf.has_full_relro, "has a writable GOT", "-z norelro or -z lazy"),
        (elf.has_executable_stack, "has an executable stack", "-z execstack"),
        (not elf.build_id, "has no build id", "--build-id=none"),
    ):
        if is_wrong:
            cure = f"Make its build system use CC and LDFLAGS, and not ask for {option}"
            yield Finding("utiles-flags", path, f"{fault}. {cure}")


def _check_functions(
    tree: Tree, path: str, settings: Settings, libraries: dict[str, Elf]
) -> Iterator[Finding]:
    program = tree.with_symbols(tree.programs[path])
    files = [program, *map(tree.with_symbols, libraries.values())]
    if program.is_stripped:
        cure = "It was stripped before it was packaged: stop its build system from doing that"
    else:
        cure = "Correct the name, or skip this check if the function is in another recipe's library"
    for key in ("threads", "shared-stacks", "shared-heaps"):
        for item in policy.items(settings, key):
            if item.endswith("()") and not any(
                fnmatchcase(name, item[:-2]) for file in files for name in file.functions
            ):
                yield Finding(
                    "utiles-function",
                    path,
                    f'has no function {item}, which its policy names in "{key}". {cure}',
                )


def _needed(elf: Elf, patterns: Sequence[str]) -> list[str]:
    return [name for name in elf.needed if any(fnmatchcase(name, p) for p in patterns)]


def _check_crypto(path: str, elf: Elf, functions: frozenset[str]) -> Iterator[Finding]:
    has_openssl = functions.intersection(_OPENSSL_FUNCTIONS) or elf.contains(_OPENSSL_TEXT)
    # The layer's own libcrypto is the copy that asks for the policy.
    is_ours = fnmatchcase(Path(path).name, "libcrypto.so*") and elf.contains(b"utile_policy_apply")
    if has_openssl and not is_ours:
        yield Finding(
            "utiles-crypto",
            path,
            "has its own copy of OpenSSL, which keeps keys in ordinary memory. "
            f"Link it with the system's shared libcrypto {_NO_KEYS}",
        )
    for library, (files, markers) in _OTHER_CRYPTO.items():
        if _needed(elf, files) or functions.intersection(markers):
            yield Finding(
                "utiles-crypto",
                path,
                f"uses {library}, and only OpenSSL keeps keys in tiles. "
                f"Configure it for OpenSSL {_NO_KEYS}",
            )


def _check_malloc(path: str, elf: Elf, functions: frozenset[str]) -> Iterator[Finding]:
    allocators = ["its own malloc()"] if "malloc" in functions else _needed(elf, _ALLOCATORS)
    for allocator in allocators:
        yield Finding(
            "utiles-malloc",
            path,
            f"uses {allocator}, whose blocks would not be in private heaps. "
            'Configure it for the C library\'s allocator, or say "heaps = shared" (UTILES_HEAPS)',
        )
