# nooelint: oelint.var.suggestedvar
# SPDX-License-Identifier: MIT

SUMMARY = "utiles-image with its tests"
DESCRIPTION = "utiles-image for ptest-runner and testimage. ci/kas/ptest.yml builds and adds \
               the suites."

require utiles-image.inc

IMAGE_INSTALL += "ptest-runner utiles-board-test"

UTILES_SLOT_SIZE = "1024"

IMAGE_CLASSES += "testimage"

TEST_SUITES = "ping ssh utiles_device utiles_ptest"
# The image takes its address from DHCP, which runqemu's tap device lacks.
TEST_RUNQEMUPARAMS = "slirp"
# The longest silence of a suite, in seconds. Emulated handshakes are slow.
PTEST_RUNNER_TIMEOUT = "1800"

# testimage has no key. A board takes one from its provisioning file, as in the field.
utiles_admit_testimage() {
    printf '%s\n' "AuthenticationMethods any" "PasswordAuthentication yes" \
        "PermitEmptyPasswords yes" "PermitRootLogin yes" \
        >${IMAGE_ROOTFS}${sysconfdir}/utiles/sshd_config.d/testimage.conf
}
utiles_admit_testimage[doc] = "Lets root in over SSH if its password is empty"
ROOTFS_POSTPROCESS_COMMAND:append:qemuall = " utiles_admit_testimage"
