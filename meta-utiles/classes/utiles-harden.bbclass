# nooelint: oelint.bbclass.underscores
# SPDX-License-Identifier: MIT
#
# Hardens a recipe's programs without a change to their source: links the
# runtime into them, installs a policy for each, and checks that the result is
# protected. See docs/harden-class.md; the logic is in lib/utiles/harden.
#
# Nothing here takes effect until the anonymous function at the end hooks it
# in, so a recipe that is not hardened keeps the signatures of its tasks.

# One variable for each key of a policy. An empty one leaves the key's default.
UTILES_MODE ??= ""
UTILES_UNSUPPORTED ??= ""
UTILES_VIOLATION ??= ""
UTILES_KEYS ??= ""
UTILES_SESSIONS ??= ""
UTILES_EXPORT ??= ""
UTILES_STACKS ??= ""
UTILES_HEAPS ??= ""
UTILES_LOCKDOWN ??= ""
UTILES_THREADS ??= ""
UTILES_SHARED_STACKS ??= ""
UTILES_SHARED_HEAPS ??= ""
UTILES_SHARED_ALLOCATIONS ??= ""
UTILES_CONNECT ??= ""
UTILES_IOCTL ??= ""

UTILES_PROGRAMS ??= ""
UTILES_PROGRAMS[doc] = "The programs that get the policy in the variables; by default, all but tests."

UTILES_PROGRAMS_EXCLUDE ??= ""
UTILES_PROGRAMS_EXCLUDE[doc] = "The programs that get no policy and no check."

UTILES_POLICY_FILES ??= ""
UTILES_POLICY_FILES[doc] = "Files in UNPACKDIR whose sections replace the policy in the variables."

UTILES_THREAD_RUNTIME ??= "0"
UTILES_THREAD_RUNTIME[doc] = "Whether to link the thread runtime even if no variable needs it."

def utiles_harden_settings(d):
    from utiles.harden import policy

    return {key: d.getVar(policy.variable(key)) or "" for key in policy.KEYS}

def utiles_harden_tools(d):
    from utiles.harden.tools import Tools

    return Tools("utilectl", d.getVar("READELF"), d.getVar("OBJCOPY"))

def utiles_harden_test_dirs(d):
    return (d.getVar("PTEST_PATH") or "").split() + [d.expand("${libexecdir}/installed-tests")]

# The links that lead to a program on the device, and are in none of its packages.
def utiles_harden_links(d):
    links = {}
    if bb.utils.contains("DISTRO_FEATURES", "usrmerge", True, False, d):
        links = {"/" + name: "usr/" + name for name in ("bin", "sbin", "lib")}
    if bb.data.inherits_class("update-alternatives", d):
        for package in d.getVar("PACKAGES").split():
            for _, link, target, _ in update_alternatives_alt_targets(d, package):
                links[link] = target
    return links

def utiles_harden_report(findings, d):
    from pathlib import Path
    from utiles.harden import packages

    pkgdest = Path(d.getVar("PKGDEST"))
    for finding in findings:
        package = packages.owner(pkgdest, os.listdir(pkgdest), finding.path) or d.getVar("PN")
        skip = "%s %s" % (d.getVar("INSANE_SKIP") or "", d.getVar("INSANE_SKIP:" + package) or "")
        if finding.check in skip.split():
            bb.note("Package %s skipping QA test %s: %s" % (package, finding.check, finding))
        else:
            oe.qa.handle_error(finding.check, "%s: %s" % (package, finding), d)

# After update-alternatives has renamed the programs, and before they are stripped.
python utiles_harden_install() {
    from pathlib import Path
    from utiles.harden import install, tree
    from utiles.harden.tools import HardenError

    request = install.Request(
        settings=utiles_harden_settings(d),
        programs=d.getVar("UTILES_PROGRAMS").split(),
        exclude=d.getVar("UTILES_PROGRAMS_EXCLUDE").split(),
        policy_files=[Path(d.getVar("UNPACKDIR"), name) for name in d.getVar("UTILES_POLICY_FILES").split()],
        test_dirs=utiles_harden_test_dirs(d),
        links=utiles_harden_links(d),
    )
    try:
        result = install.install(Path(d.getVar("PKGD")), request, utiles_harden_tools(d))
    except HardenError as error:
        bb.fatal("utiles-harden: %s" % error)
    utiles_harden_report(result.findings, d)

    # Any package will do until utiles_harden_split knows where the programs went.
    packages = d.getVar("PACKAGES").split()
    holder = d.getVar("PN") if d.getVar("PN") in packages else packages[-1]
    d.appendVar("FILES:" + holder, " %s %s" % (tree.POLICY_DIR, tree.SYMBOLS_DIR))
    d.setVar("__UTILES_HARDEN_FILES", result.files)
}
utiles_harden_install[doc] = "Adds the policies and the symbols files to PKGD"

python utiles_harden_split() {
    from pathlib import Path
    from utiles.harden import packages

    files = d.getVar("__UTILES_HARDEN_FILES", False)
    depends = packages.follow_programs(Path(d.getVar("PKGDEST")), d.getVar("PACKAGES").split(), files)
    for package, holders in depends.items():
        d.appendVar("RDEPENDS:" + package, " " + " ".join(holders))
}
utiles_harden_split[doc] = "Moves each policy and symbols file to the package of its program"

python utiles_harden_qa() {
    from pathlib import Path
    from utiles.harden import qa
    from utiles.harden.tools import HardenError

    try:
        findings = qa.check(Path(d.getVar("PKGD")), utiles_harden_tools(d), utiles_harden_test_dirs(d))
    except HardenError as error:
        bb.fatal("utiles-harden: %s" % error)
    # do_package_qa fails at its end, once its own checks have had their say.
    utiles_harden_report(findings, d)
}
utiles_harden_qa[doc] = "Checks that each program is protected as its policy says"

# nooelint: oelint.task.noanonpython
python () {
    if not bb.utils.contains("DISTRO_FEATURES", "utiles", True, False, d):
        return
    if d.getVar("CLASSOVERRIDE") != "class-target" or bb.data.inherits_class("allarch", d):
        return

    from pathlib import Path
    from utiles.harden import flags, policy, qa

    if d.getVar("TOOLCHAIN") == "clang":
        raise bb.parse.SkipRecipe('utiles-harden links with a specs file of gcc\'s: set TOOLCHAIN = "gcc"')

    try:
        threads = bb.utils.to_boolean(d.getVar("UTILES_THREAD_RUNTIME"), False)
    except ValueError:
        bb.fatal('UTILES_THREAD_RUNTIME must be "0" or "1"')
    threads = threads or bool(flags.thread_keys(utiles_harden_settings(d)))

    # In CC, as in security_flags.inc, since many makefiles ignore CFLAGS.
    # Expanding EXTRA_OE* while parsing could need the source revision, and so the network.
    later = " ".join(d.getVar(name, not name.startswith("EXTRA_")) or "" for name in flags.RECIPE_OPTIONS)
    compiler = flags.compiler_flags(threads, d.getVar("SELECTED_OPTIMIZATION"), d.getVar("TARGET_CC_ARCH"), later)
    d.prependVar("TARGET_CC_ARCH", " %s " % " ".join(compiler))
    d.appendVar("LDFLAGS", " " + " ".join(flags.linker_flags(threads)))
    d.appendVar("DEPENDS", " ${MLPREFIX}libutile-harden")

    d.appendVar("PACKAGE_PREPROCESS_FUNCS", " utiles_harden_install")
    d.appendVar("PACKAGESPLITFUNCS", " utiles_harden_split")
    d.appendVarFlag("do_package_qa", "prefuncs", " utiles_harden_qa")
    d.appendVar("ERROR_QA", " " + " ".join(qa.CHECKS))

    # Bitbake sees neither the variables whose names are computed, nor the code in a package.
    d.setVarFlag("utiles_harden_settings", "vardeps", " ".join(map(policy.variable, policy.KEYS)))
    skips = " ".join("INSANE_SKIP:" + package for package in d.getVar("PACKAGES").split())
    d.setVarFlag("utiles_harden_report", "vardeps", skips + " ERROR_QA WARN_QA")
    sources = sorted(Path(flags.__file__).parent.glob("*.py"))
    d.appendVarFlag("do_package", "file-checksums", "".join(" %s:True" % path for path in sources))
    bb.parse.mark_dependency(d, flags.__file__)

    for task in ("do_package", "do_package_qa"):
        d.appendVarFlag(task, "depends", " utilectl-native:do_populate_sysroot")
}
