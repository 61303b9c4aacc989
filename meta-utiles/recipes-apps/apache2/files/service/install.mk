# SPDX-License-Identifier: MIT
#
# Installs text files, with @sbindir@ and the like filled in.

sbindir = /usr/sbin
sysconfdir = /etc
datadir = /usr/share
libexecdir = /usr/libexec
localstatedir = /var

DIRECTORIES = sbindir sysconfdir datadir libexecdir localstatedir
SUBSTITUTE = sed $(foreach name,$(DIRECTORIES),-e 's,@$(name)@,$($(name)),g')

# $(call put,SOURCE,TARGET,MODE)
put = install -d $(DESTDIR)$(dir $2) && $(SUBSTITUTE) $1 >$(DESTDIR)$2 && chmod $3 $(DESTDIR)$2
