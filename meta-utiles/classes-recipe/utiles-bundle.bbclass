# nooelint: oelint.bbclass.underscores
# SPDX-License-Identifier: MIT
#
# For an image that can be updated. It tells the image which bundles to trust,
# and deploys the image itself as one: ${IMAGE_LINK_NAME}.raucb.

UTILES_UPDATE_KEY ?= "${TOPDIR}/../update-key"
UTILES_UPDATE_KEY[doc] = "The directory with key.pem and cert.pem, the key that the image trusts. It is made if missing."

UTILES_UPDATE_SIGNER ?= "${UTILES_UPDATE_KEY}"
UTILES_UPDATE_SIGNER[doc] = "The directory of the key that signs the bundle: the old one, in an update that replaces it."

UTILES_UPDATE_COMPATIBLE ?= "${IMAGE_BASENAME}-${MACHINE}"
UTILES_UPDATE_COMPATIBLE[doc] = "A device installs only bundles that have the same value."

UTILES_SLOT_SIZE ?= "512"
UTILES_SLOT_SIZE[doc] = "The size of each slot in MiB. No update can change it on a card."

DEPENDS += "openssl-native rauc-native squashfs-tools-native"

IMAGE_INSTALL:append = " utiles-boot"

IMAGE_FSTYPES:append = " ext4"
IMAGE_ROOTFS_MAXSIZE ?= "${@int(d.getVar('UTILES_SLOT_SIZE')) * 1024}"
# RAUC fetches only the blocks of 4 KB that neither slot has.
# nooelint: oelint.vars.specific
EXTRA_IMAGECMD:ext4 = "-i 4096 -b 4096"
IMAGE_ROOTFS_ALIGNMENT = "4"

# This is no package, so that no shared state carries one user's certificate to another.
python utiles_trust_key() {
    from pathlib import Path

    key = Path(d.getVar("UTILES_UPDATE_KEY")).resolve()
    try:
        with bb.utils.fileslocked([d.expand("${TOPDIR}/update-key.lock")]):
            if utiles.bundle.make_key(key):
                bb.warn("Made a key to sign updates, in %s. Back it up and keep it secret: devices with "
                        "this image install whatever it signs, and nothing else." % key)
        utiles.bundle.write_trust(Path(d.getVar("IMAGE_ROOTFS") + utiles.bundle.TRUST_DIRECTORY),
                                  d.getVar("UTILES_UPDATE_COMPATIBLE"), key)
    except (OSError, ValueError) as error:
        bb.fatal("UTILES_UPDATE_KEY: %s" % error)
}
utiles_trust_key[doc] = "Writes the certificate and the compatible string into the root"
ROOTFS_POSTPROCESS_COMMAND += "utiles_trust_key"
do_rootfs[file-checksums] += "${@utiles_key_files(d, 'UTILES_UPDATE_KEY')}"

def utiles_key_files(d, variable):
    certificate = os.path.join(d.getVar(variable), "cert.pem")
    return "%s:%s" % (certificate, os.path.exists(certificate))

python do_bundle() {
    from pathlib import Path

    deployed, name = Path(d.getVar("IMGDEPLOYDIR")), d.getVar("IMAGE_LINK_NAME")
    root, link = (deployed / (name + ".ext4")).resolve(), deployed / (name + ".raucb")
    # UTILES_IMAGE_VERSION has the time of this build, and the root may be from an earlier one.
    version = utiles.release.stamped_version(Path(d.expand("${IMAGE_ROOTFS}${nonarch_libdir}/os-release")))
    try:
        utiles.bundle.write(root.with_suffix(".raucb"), root, d.getVar("UTILES_UPDATE_COMPATIBLE"),
                            version, Path(d.getVar("UTILES_UPDATE_SIGNER")))
    except ValueError as error:
        bb.fatal("Cannot make the bundle: %s" % error)
    if link != root.with_suffix(".raucb"):
        link.unlink(missing_ok=True)
        link.symlink_to(root.with_suffix(".raucb").name)
}
do_bundle[doc] = "Signs the root file system as a bundle for RAUC"
do_bundle[file-checksums] += "${@utiles_key_files(d, 'UTILES_UPDATE_SIGNER')}"
addtask bundle after do_image_ext4 before do_image_complete
