# SPDX-License-Identifier: MIT
MAKEFLAGS += --no-print-directory

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: help demo test test-full bench lint shell python

help:
	@echo 'make demo       show httpd leaking its private key, and tiles stopping it'
	@echo 'make test       run the linters and every test'
	@echo 'make test-full  the same, with long random tests and the selftests of Linux'
	@echo 'make bench      print the benchmark tables'
	@echo 'make lint       run the linters alone'
	@echo 'make shell      open a shell on the emulated Raspberry Pi'
	@echo
	@echo 'To run a program of your own: ci/lab run program.c (see docs/lab.md)'

demo test bench lint shell: python
	@ci/lab $@

test-full: python
	@ci/lab test --full

# The lab installs everything else that it needs.
python:
	@command -v python3 >/dev/null || { $(SUDO) apt-get update && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y python3; } >&2
