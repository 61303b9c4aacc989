# nooelint: oelint.bbclass.underscores
# SPDX-License-Identifier: MIT
#
# For an image that goes into the field. It refuses to build with development
# features, tests, a password or a key, and it locks the kernel down.

IMAGE_INSTALL:append = " utiles-system-lockdown"

def utiles_refusal(problems):
    return ("it is for production, and %s. Build utiles-image-dev or utiles-image-ptest instead."
            % ", and ".join(problems))

# Only this image is skipped, so the others still build from the same configuration.
# nooelint: oelint.task.noanonpython
python () {
    problems = utiles.production.configuration_problems(d.getVar("IMAGE_FEATURES").split(),
                                                        d.getVar("PACKAGE_INSTALL").split())
    if problems:
        raise bb.parse.SkipRecipe(utiles_refusal(problems))
}

# Dependencies, extrausers and other layers' commands show only in the result.
python utiles_check_production() {
    from pathlib import Path

    problems = utiles.production.root_problems(Path(d.getVar("IMAGE_ROOTFS")))
    if problems:
        bb.fatal("%s cannot be built: %s" % (d.getVar("PN"), utiles_refusal(problems)))
}
utiles_check_production[doc] = "Fails if the root file system has tests, a password or a key, or no lockdown"
IMAGE_QA_COMMANDS += "utiles_check_production"
