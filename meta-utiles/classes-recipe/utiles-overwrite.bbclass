# nooelint: oelint.bbclass.underscores
# SPDX-License-Identifier: MIT
#
# Makes bmaptool write every block of an image's .wic. It skips the holes of a
# sparse file, which leaves a used card's old keys readable in the free blocks.

IMAGE_CMD:wic:append() {
    dd if="$out.wic" of="$out.wic" bs=4M conv=notrunc
}

# A file system that compresses, such as ZFS, can turn the zeros into holes again.
python utiles_check_bmap() {
    from xml.etree import ElementTree

    if "wic.bmap" not in d.getVar("IMAGE_FSTYPES").split():
        return
    bmap = ElementTree.parse(d.expand("${IMGDEPLOYDIR}/${IMAGE_NAME}.wic.bmap"))
    if int(bmap.findtext("MappedBlocksCount")) != int(bmap.findtext("BlocksCount")):
        bb.fatal("The build directory's file system leaves holes in the .wic, so bmaptool would "
                 "leave old data on a card. Take wic.bmap out of IMAGE_FSTYPES, and flash with dd.")
}
utiles_check_bmap[doc] = "Fails unless the block map covers the whole image"
# nooelint: oelint.vars.mispell.unknown
do_image_wic[postfuncs] += "utiles_check_bmap"
