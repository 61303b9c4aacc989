# SPDX-License-Identifier: MIT
#
# Installs httpd's configuration and units over an installation of httpd.

include install.mk

unitdir = /usr/lib/systemd/system
sysusersdir = /usr/lib/sysusers.d

.PHONY: install install-systemd

install:
	$(call put,httpd.conf,$(sysconfdir)/apache2/httpd.conf,644)
	$(call put,tls.conf,$(sysconfdir)/apache2/conf.d/tls.conf,644)
	$(call put,apache2-keygen.sh,$(sbindir)/apache2-keygen,755)

install-systemd:
	$(call put,apache2.service,$(unitdir)/apache2.service,644)
	$(call put,apache2-keygen.service,$(unitdir)/apache2-keygen.service,644)
	$(call put,apache2.sysusers,$(sysusersdir)/apache2.conf,644)
