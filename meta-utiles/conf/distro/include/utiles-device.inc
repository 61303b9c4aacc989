# SPDX-License-Identifier: MIT
#
# What utiles-image needs of a distro. Another distro can require this file.

DISTRO_FEATURES:append = " utiles utiles-device"

UTILES_KERNEL_FRAGMENTS:append = " utiles-image.cfg"
# These are merged after every fragment, and would turn built-in options into modules.
KERNEL_FEATURES:remove:pn-linux-yocto = "\
    cfg/fs/vfat.scc features/netfilter/netfilter.scc features/nfsd/nfsd-enable.scc \
"
# utiles-boot puts the kernel in the root. Any module would bring a second copy.
RRECOMMENDS:${KERNEL_PACKAGE_NAME}-base = ""
# A Pi's device tree turns this off, and with it the limit on the collector's memory.
CMDLINE:append:pn-rpi-cmdline = " cgroup_enable=memory"

# /var/log and /var/lib are on the data partition.
FILESYSTEM_PERMS_TABLES:remove = "files/fs-perms-volatile-log.txt"
VOLATILE_BINDS:pn-volatile-binds = "\
    ${localstatedir}/volatile/cache ${localstatedir}/cache\n\
    ${localstatedir}/volatile/spool ${localstatedir}/spool\n\
"

# sshd would log every failed login to btmp, which nothing rotates.
PACKAGECONFIG:remove:pn-systemd = "utmp"

# utiles-system configures the network, and has its own units for sshd.
PACKAGECONFIG:remove:pn-systemd-conf = "dhcp-ethernet"
SYSTEMD_AUTO_ENABLE:pn-openssh = "disable"

# The firewall has no use for Python, JSON or a prompt.
PACKAGECONFIG:pn-nftables ?= ""

# utiles-system configures RAUC and marks slots good. RAUC's service would obey anybody on D-Bus.
PACKAGECONFIG:pn-rauc ?= "network nocreate streaming"
RAUC_BOOTLOADER_RDEPENDS ?= ""
RRECOMMENDS:rauc:remove = "rauc-mark-good squashfs-tools virtual-rauc-conf"
# utiles-image.cfg has what RAUC needs of the kernel, so its distro feature can stay off.
SKIP_META_RAUC_FEATURE_CHECK = "1"

RPI_USE_U_BOOT = "1"
KERNEL_IMAGETYPE_UBOOT:arm = "zImage"
# The first Pis cannot run the image, and their trees do not tell them apart.
UTILES_SLOT_TREES:rpi ?= "${@oe.utils.str_filter_out('.*/bcm2708-', d.getVar('RPI_KERNEL_DEVICETREE'), d)}"
# U-Boot cannot repeat what this firmware does to a tree, for the chip's revision and for the fan.
UTILES_SLOT_TREES:raspberrypi5 ?= ""
