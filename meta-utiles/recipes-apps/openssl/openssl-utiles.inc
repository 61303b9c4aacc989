# SPDX-License-Identifier: MIT
#
# Keeps OpenSSL's secrets in tiles, in programs whose policy says so.

DEPENDS:append:class-target = " libutile libutile-policy"

FILESEXTRAPATHS:prepend := "${THISDIR}/files:"

SRC_URI:append:class-target = " \
    file://overlay \
    file://openssl.conf \
    file://patches/0001-crypto-allocate-in-tiles.patch \
    file://patches/0002-providers-put-keys-behind-proxies.patch \
    file://patches/0003-crypto-leave-no-copy-of-a-key-file.patch \
    file://patches/0004-ssl-keep-secrets-in-tiles.patch \
    file://patches/0005-ml_kem-fix-copying-a-key.patch \
    file://patches/0006-pem-look-at-the-decoder-s-own-error.patch \
    file://patches/0007-crypto-seal-the-private-numbers-of-legacy-structures.patch \
    file://patches/0008-quic-keep-packet-keys-in-a-tile.patch \
"

do_configure:prepend:class-target() {
    cp -R ${UNPACKDIR}/overlay/. ${S}
    export LDLIBS="-lutile -lutile-policy"
}

do_install:append:class-target() {
    install -d ${D}${nonarch_libdir}/utiles/policy.d
    sed 's|^\[/usr/bin/|[${bindir}/|' ${UNPACKDIR}/openssl.conf \
        >${D}${nonarch_libdir}/utiles/policy.d/openssl.conf
}

FILES:${PN}-bin:append:class-target = " ${nonarch_libdir}/utiles/policy.d"
