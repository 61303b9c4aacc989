# SPDX-License-Identifier: MIT
#
# httpd with its secrets in tiles; see docs/httpd.md. The bbappend requires this
# file only if the distro feature is on. apache2-native gets none of it.

FILESEXTRAPATHS:prepend := "${THISDIR}/files:${THISDIR}/files/overlay:"

DEPENDS:append:class-target = " libutile libutile-policy nghttp2"
DEPENDS:append:class-target = " ${@bb.utils.contains('PTEST_ENABLED', '1', 'utile-testlib', '', d)}"

SRC_URI:append:class-target = " \
    file://modules;subdir=${S} \
    file://patches/0001-mod_ssl-keep-the-HMAC-key-of-a-ticket-key-file.patch \
    file://patches/0002-mod_ssl-wipe-pass-phrases.patch \
    file://patches/0003-mod_ssl-keep-its-own-secrets-in-tiles.patch \
    file://patches/0004-mod_cgid-drop-the-tiles-in-the-daemon.patch \
    file://patches/0005-mod_http2-look-past-a-connection-that-has-no-work.patch \
    file://service \
    file://tests \
"

inherit pkgconfig ptest useradd utiles-harden

# The policy. The lab reads these lines too.
UTILES_PROGRAMS = "httpd"
UTILES_VIOLATION = "kill-process"
UTILES_KEYS = "process"
UTILES_SESSIONS = "shared"
UTILES_EXPORT = "deny"
# Only the device itself, and not its resolver at 127.0.0.53, which would pass a query on. The
# unspecified address is the device too: getaddrinfo() tries it, with port 0 or one that httpd serves.
UTILES_CONNECT = "127.0.0.1:* [::1]:* 0.0.0.0:0 [::]:0 0.0.0.0:80-65535 [::]:80-65535 unix:/dev/log unix:/run/apache2/*"
UTILES_IOCTL = "none"

# As an alternative the program would be httpd.apache2, and so would the name of its policy.
ALTERNATIVE:${PN}:remove = "httpd"

USERADD_PACKAGES = "${PN}"
USERADD_PARAM:${PN} = "--system --user-group --no-create-home --home-dir / --shell ${base_sbindir}/nologin --comment 'Apache HTTP Server' apache2"

# The event MPM needs thread-safe pollsets, which APR has: its recipe turns epoll on.
EXTRA_OECONF:append:class-target = " \
    --enable-cgi \
    --enable-cgid \
    --enable-dropcaps \
    --enable-http2 \
    --enable-mpms-shared=all \
    --with-mpm=event \
    ac_cv_have_threadsafe_pollset=yes \
"

UTILES_HTTPD_MAKE = "\
    DESTDIR=${D} \
    datadir=${datadir} \
    libexecdir=${libexecdir} \
    localstatedir=${localstatedir} \
    sbindir=${sbindir} \
    sysconfdir=${sysconfdir} \
    sysusersdir=${nonarch_libdir}/sysusers.d \
    unitdir=${systemd_system_unitdir} \
    ptest_dir=${PTEST_PATH} \
"

do_install:append:class-target() {
    oe_runmake -C ${UNPACKDIR}/service ${UTILES_HTTPD_MAKE} install

    if ${@bb.utils.contains('DISTRO_FEATURES', 'systemd', 'true', 'false', d)}; then
        oe_runmake -C ${UNPACKDIR}/service ${UTILES_HTTPD_MAKE} install-systemd
        # The unit makes these directories, for its own user.
        rm -r ${D}${sysconfdir}/tmpfiles.d
    fi
    # Out of the document root, to where the -doc package expects it.
    mv ${D}${datadir}/${BPN}/default-site/htdocs/manual ${D}${datadir}/${BPN}
    # The init script looks for the PID file here.
    sed -i 's,/run/httpd.pid,/run/apache2/httpd.pid,' ${D}${sysconfdir}/init.d/${BPN}
}

do_compile_ptest() {
    rm -rf ${B}/utiles-tests
    mkdir ${B}/utiles-tests
    includes="-I${B}/include -I${S}/include -I${S}/os/unix -I${S}/modules/ssl"
    oe_runmake -C ${B}/utiles-tests -f ${UNPACKDIR}/tests/Makefile ${UTILES_HTTPD_MAKE} \
        CFLAGS="-ffile-prefix-map=${UNPACKDIR}=${TARGET_DBGSRC_DIR} ${CFLAGS}" \
        HTTPD_CPPFLAGS="$includes $(pkg-config --cflags apr-1 apr-util-1)"
}

do_install_ptest() {
    oe_runmake -C ${B}/utiles-tests -f ${UNPACKDIR}/tests/Makefile ${UTILES_HTTPD_MAKE} install
}

FILES:${PN}:append:class-target = " ${systemd_system_unitdir} ${nonarch_libdir}/sysusers.d"
CONFFILES:${PN}:append:class-target = " ${sysconfdir}/${BPN}/conf.d/tls.conf"

RDEPENDS:${PN}:append:class-target = " openssl-bin"
# BusyBox lacks timeout and "head -c". curl must be built with nghttp2.
RDEPENDS:${PN}-ptest:append:class-target = " ${PN}-utils ${VIRTUAL-RUNTIME_base-utils} coreutils curl openssl-bin utilectl"
RRECOMMENDS:${PN}-ptest:append:class-target = " systemd-analyze"
