# SPDX-License-Identifier: MIT
#
# Builds the image with the tests, the benchmarks and a login to run them from.
header:
  version: 19
  includes:
    - ci/kas/login.yml

target: utiles-image-ptest

local_conf_header:
  # The distro feature "ptest" would also build the tests of every other recipe.
  ptest: |
    PTEST_ENABLED:pn-libutile = "1"
    CORE_IMAGE_EXTRA_INSTALL += "libutile-benchmarks libutile-ptest"
    # A test swaps to /dev/ram0, which is too small by default.
    CMDLINE:append:pn-rpi-cmdline = " brd.rd_size=65536"
    QB_KERNEL_CMDLINE_APPEND:append = " brd.rd_size=65536"
    PTEST_ENABLED:pn-libutile-harden = "1"
    CORE_IMAGE_EXTRA_INSTALL += "libutile-harden-benchmarks libutile-harden-ptest"
    PTEST_ENABLED:pn-openssl-tiles = "1"
    CORE_IMAGE_EXTRA_INSTALL += "openssl-bin openssl-tiles openssl-tiles-ptest"
    PTEST_ENABLED:pn-libutile-policy = "1"
    PTEST_ENABLED:pn-utilectl = "1"
    PTEST_ENABLED:pn-utiles-example = "1"
    CORE_IMAGE_EXTRA_INSTALL += "libutile-policy-ptest utilectl-ptest utiles-example-ptest"
    # This package has a module that gives away httpd's memory.
    PTEST_ENABLED:pn-apache2 = "1"
    CORE_IMAGE_EXTRA_INSTALL += "apache2-ptest"
    # Its tests speak HTTP/2.
    PACKAGECONFIG:append:pn-curl = " nghttp2"
    PTEST_ENABLED:pn-leveldb = "1"
    CORE_IMAGE_EXTRA_INSTALL += "leveldb-ptest"
    PTEST_ENABLED:pn-utiles-collector = "1"
    PTEST_ENABLED:pn-utiles-provision = "1"
    CORE_IMAGE_EXTRA_INSTALL += "utiles-collector-ptest utiles-provision-ptest"
    PTEST_ENABLED:pn-utiles-signer = "1"
    CORE_IMAGE_EXTRA_INSTALL += "utiles-signer-ptest"
