# SPDX-License-Identifier: MIT
#
# httpd's tests, its benchmark and its demo. Run it from a build directory:
#   make -f .../Makefile HTTPD_CPPFLAGS="-I... (httpd's and APR's)" all install

here := $(dir $(lastword $(MAKEFILE_LIST)))
ptest_dir = /usr/lib/apache2/ptest
include $(here)../service/install.mk

vpath %.c $(here)

override CPPFLAGS += -D_GNU_SOURCE $(shell pkg-config --cflags utile-testlib)
override CFLAGS += -Wall -Wextra
LDLIBS = -lssl -lcrypto
TESTLIB = $(shell pkg-config --libs utile-testlib)
HARNESS = $(shell pkg-config --variable=scriptsdir utile-testlib)/harness.sh

MODULES = mod_overread.so mod_overread-fixed.so
PROGRAMS = cputime hold recover-key
SCRIPTS = bench demo run-ptest violate
DATA = $(patsubst $(here)%,%,$(wildcard $(here)*.sh $(here)suites/* $(here)conf/*))

.PHONY: all install

all: $(PROGRAMS) $(MODULES)

mod_overread-fixed.so: override CPPFLAGS += -DFIXED=1
$(MODULES): mod_overread.c
	$(LINK.c) $(HTTPD_CPPFLAGS) -fPIC -shared $^ $(TESTLIB) $(LDLIBS) -lutile -o $@

install: all
	install -D -t $(DESTDIR)$(ptest_dir) $(PROGRAMS) $(MODULES)
	install -m 644 $(HARNESS) $(DESTDIR)$(ptest_dir)
	$(foreach name,$(SCRIPTS),$(call put,$(here)$(name),$(ptest_dir)/$(name),755) &&) :
	$(foreach name,$(DATA),$(call put,$(here)$(name),$(ptest_dir)/$(name),644) &&) :
