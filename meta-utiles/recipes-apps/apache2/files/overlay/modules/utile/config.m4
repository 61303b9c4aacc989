dnl SPDX-License-Identifier: Apache-2.0

APACHE_MODPATH_INIT(utile)

AC_MSG_CHECKING([for libutile and libutile-policy])
if test -n "$PKGCONFIG" && $PKGCONFIG --exists libutile libutile-policy; then
    AC_MSG_RESULT(yes)
else
    AC_MSG_ERROR([pkg-config finds no libutile or no libutile-policy])
fi
APR_ADDTO(INCLUDES, [`$PKGCONFIG --cflags-only-I libutile libutile-policy`])
APR_ADDTO(MOD_SSL_LDADD, [`$PKGCONFIG --libs libutile libutile-policy`])
APR_ADDTO(MOD_CGID_LDADD, [`$PKGCONFIG --libs libutile`])

APACHE_MODULE(dropcaps, drop capabilities in children, , , most)

APACHE_MODPATH_FINISH
