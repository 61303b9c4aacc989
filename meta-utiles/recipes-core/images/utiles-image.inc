# SPDX-License-Identifier: MIT
#
# What the production image and the development images share.

LICENSE = "MIT"

IMAGE_FEATURES += "read-only-rootfs"

# Not packagegroup-base: it brings every module, and on a Pi firmware whose licence the user must accept.
IMAGE_INSTALL = "packagegroup-core-boot packagegroup-utiles-device ${CORE_IMAGE_EXTRA_INSTALL}"
IMAGE_LINGUAS = ""

inherit core-image features_check utiles-bundle utiles-fleet utiles-overwrite

# conf/distro/include/utiles-device.inc turns on the last two.
REQUIRED_DISTRO_FEATURES = "seccomp systemd utiles utiles-device"

# The journal and networkd do the work of the first two.
BAD_RECOMMENDATIONS += "busybox-syslog busybox-udhcpc systemd-mime udev-hwdb"

WKS_FILE = "utiles-image.wks.in"
# By default wic brings every boot loader and file system that it knows.
WKS_FILE_DEPENDS ?= "bmaptool-native e2fsprogs-native wic-native"

# The kernel is in the root. A Pi's firmware starts U-Boot in its place.
UTILES_BOOT_FILES = "utiles-boot/boot.scr;boot.scr utiles-boot/device-trees.txt;device-trees.txt"
RPI_EXTRA_IMAGE_BOOT_FILES = "u-boot.bin;${SDIMG_KERNELIMAGE} ${UTILES_BOOT_FILES}"

# runqemu gets the same disk, but loads the kernel itself.
IMAGE_BOOT_FILES:qemuall ?= "${UTILES_BOOT_FILES}"
QB_DEFAULT_FSTYPE:qemuall = "wic"
QB_FSINFO:qemuall = "wic:no-kernel-in-fs"
QB_KERNEL_ROOT:qemuall = "/dev/vda2 ro"
