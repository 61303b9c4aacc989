# SPDX-License-Identifier: MIT
#
# The µTiles image for a Raspberry Pi 3, on Yocto 6.0 (wrynose): kas build kas.yml
# The fragments in ci/kas change the board or add to the image; see docs/image.md.
header:
  version: 19

machine: raspberrypi3
distro: utiles
target: utiles-image

defaults:
  repos:
    branch: wrynose

repos:
  utiles:
    layers:
      meta-utiles:

  bitbake:
    url: https://git.openembedded.org/bitbake
    branch: "2.18"
    commit: fae9db3168dbff1b8c76fe9c6726a9687ff97514
    path: layers/bitbake
    layers:
      .: disabled

  openembedded-core:
    url: https://git.openembedded.org/openembedded-core
    commit: ef022bf82d79015802309d14c28b13373ebe53f5
    path: layers/openembedded-core
    layers:
      meta:

  meta-yocto:
    url: https://git.yoctoproject.org/meta-yocto
    commit: 904846ae078ee20de073040ebb77c86e19250f56
    path: layers/meta-yocto
    layers:
      meta-poky:

  meta-openembedded:
    url: https://git.openembedded.org/meta-openembedded
    commit: 6bf0d8ad57b33950bab4c7f6c037e1ccb6f6e2eb
    path: layers/meta-openembedded
    layers:
      meta-networking:
      meta-oe:
      meta-python:
      meta-webserver:

  meta-raspberrypi:
    url: https://github.com/agherzan/meta-raspberrypi
    commit: f62c67921474370829d24a4fa01ef88543f3906b
    path: layers/meta-raspberrypi

  meta-rauc:
    url: https://github.com/rauc/meta-rauc
    commit: 38da0e5866a953e664001ba90b5edad68d68cd5d
    path: layers/meta-rauc

bblayers_conf_header:
  base: |
    POKY_BBLAYERS_CONF_VERSION = "2"

local_conf_header:
  base: |
    CONF_VERSION = "2"
  # A default, which a fragment or a later line of local.conf can replace.
  image: |
    IMAGE_FSTYPES ?= "wic wic.bmap"
