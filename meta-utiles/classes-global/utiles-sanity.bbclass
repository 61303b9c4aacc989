# nooelint: oelint.bbclass.underscores
# SPDX-License-Identifier: MIT
#
# Stops a build that asks for tiles and cannot have them, before any recipe is
# parsed. layer.conf inherits this class; it changes no task.

UTILES_KERNEL_RECIPES ?= "linux-raspberrypi linux-yocto"
UTILES_KERNEL_RECIPES[doc] = "The kernel recipes that require linux-utiles.inc."

UTILES_WARN_IF_OFF ?= "1"
UTILES_WARN_IF_OFF[doc] = "Whether to warn that 'utiles' is not in DISTRO_FEATURES."

python utiles_check_sanity() {
    if not bb.utils.contains("DISTRO_FEATURES", "utiles", True, False, d):
        if bb.utils.to_boolean(d.getVar("UTILES_WARN_IF_OFF")):
            bb.warn("meta-utiles does nothing, because 'utiles' is not in DISTRO_FEATURES. "
                    "Add it, or set UTILES_WARN_IF_OFF = \"0\".")
        return

    machine = d.getVar("MACHINE")
    obstacle = utiles.machine.obstacle(d.getVar("TUNE_ARCH"), d.getVar("MACHINEOVERRIDES"))
    if obstacle:
        bb.fatal("MACHINE '%s' cannot have tiles: %s" % (machine, obstacle))

    # Any other kernel would build, boot and protect nothing.
    kernel = d.getVar("PREFERRED_PROVIDER_virtual/kernel")
    if kernel not in d.getVar("UTILES_KERNEL_RECIPES").split():
        bb.fatal("The kernel of MACHINE '%s', %s, has no tiles. Give it a bbappend with "
                 "'require recipes-kernel/linux/linux-utiles.inc', and append its name to "
                 "UTILES_KERNEL_RECIPES." % (machine, kernel))
}
utiles_check_sanity[doc] = "Checks that the machine and its kernel can have tiles"
addhandler utiles_check_sanity
utiles_check_sanity[eventmask] = "bb.event.SanityCheck"
