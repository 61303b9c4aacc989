# SPDX-License-Identifier: MIT
#
# httpd's tests, its benchmark and its demo. Run it from a build directory:
#   make -f .../Makefile HTTPD_CPPFLAGS="-I... (httpd's and APR's)" all install

here := $(dir $(lastword $(MAKEFILE_LIST)))
census_dir = $(here)../../../census
ptest_dir = /usr/lib/apache2/ptest
include $(here)../service/install.mk

vpath %.c $(here) $(census_dir)

override CPPFLAGS += -D_GNU_SOURCE -I$(census_dir)
override CFLAGS += -Wall -Wextra
LDLIBS = -lssl -lcrypto

PROGRAMS = census cputime hold recover-key
SCRIPTS = bench demo run-ptest violate
DATA = $(patsubst $(here)%,%,$(wildcard $(here)*.sh $(here)suites/* $(here)conf/*))

.PHONY: all install

all: $(PROGRAMS) mod_overread.so

census: census.c needles.c

mod_overread.so: mod_overread.c readable.c
	$(LINK.c) $(HTTPD_CPPFLAGS) -fPIC -shared $^ $(LDLIBS) -lutile -o $@

install: all
	install -D -t $(DESTDIR)$(ptest_dir) $(PROGRAMS) mod_overread.so
	$(foreach name,$(SCRIPTS),$(call put,$(here)$(name),$(ptest_dir)/$(name),755) &&) :
	$(foreach name,$(DATA),$(call put,$(here)$(name),$(ptest_dir)/$(name),644) &&) :
