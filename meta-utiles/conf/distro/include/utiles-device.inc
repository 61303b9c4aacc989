# SPDX-License-Identifier: MIT
#
# What utiles-image needs of a distro. Another distro can require this file.

DISTRO_FEATURES:append = " utiles utiles-device"

UTILES_KERNEL_FRAGMENTS:append = " utiles-image.cfg"
# These are merged after every fragment, and would turn built-in options into modules.
KERNEL_FEATURES:remove:pn-linux-yocto = "\
    cfg/fs/vfat.scc features/netfilter/netfilter.scc features/nfsd/nfsd-enable.scc \
"
# The kernel is on the boot partition. Any module would bring a second copy to the root.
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
