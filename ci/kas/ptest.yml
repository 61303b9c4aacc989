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
    PTEST_ENABLED:pn-apache2 = "1"
    PTEST_ENABLED:pn-leveldb = "1"
    PTEST_ENABLED:pn-libutile = "1"
    PTEST_ENABLED:pn-libutile-harden = "1"
    PTEST_ENABLED:pn-libutile-policy = "1"
    PTEST_ENABLED:pn-libutile-sandbox = "1"
    PTEST_ENABLED:pn-openssl-tiles = "1"
    PTEST_ENABLED:pn-utilectl = "1"
    PTEST_ENABLED:pn-utiles-collector = "1"
    PTEST_ENABLED:pn-utiles-example = "1"
    PTEST_ENABLED:pn-utiles-provision = "1"
    PTEST_ENABLED:pn-utiles-signer = "1"
    # The first has a module that gives away httpd's memory.
    CORE_IMAGE_EXTRA_INSTALL += "apache2-ptest leveldb-ptest openssl-tiles-ptest"
    CORE_IMAGE_EXTRA_INSTALL += "libutile-ptest libutile-harden-ptest libutile-policy-ptest"
    CORE_IMAGE_EXTRA_INSTALL += "libutile-sandbox-ptest utilectl-ptest utiles-collector-ptest"
    CORE_IMAGE_EXTRA_INSTALL += "utiles-example-ptest utiles-provision-ptest utiles-signer-ptest"
    CORE_IMAGE_EXTRA_INSTALL += "libutile-sandbox-benchmarks openssl-bin openssl-tiles utiles-bench"
    # httpd's tests speak HTTP/2.
    PACKAGECONFIG:append:pn-curl = " nghttp2"
    # A test of the kernel swaps to /dev/ram0, which is too small by default.
    CMDLINE:append:pn-rpi-cmdline = " brd.rd_size=65536"
    QB_KERNEL_CMDLINE_APPEND:append = " brd.rd_size=65536"
