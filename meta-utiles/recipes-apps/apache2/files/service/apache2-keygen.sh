#!/bin/sh
# SPDX-License-Identifier: MIT
#
# usage: apache2-keygen [DIRECTORY]
#
# Makes this device's TLS key and a self-signed certificate for it, each only
# if it is missing.

set -eu

fail() {
	echo "apache2-keygen: $*" >&2
	exit 1
}

# A power cut leaves the whole file or none.
commit() {
	sync "$1.new"
	mv "$1.new" "$1"
	sync .
}

case $#:${1:-} in
0: | 1:[!-]*) ;;
*)
	echo "usage: apache2-keygen [DIRECTORY]" >&2
	exit 2
	;;
esac
directory=${1:-@localstatedir@/lib/apache2-tls}

mkdir -p "$directory"
cd "$directory"
umask 077

if [ ! -e key.pem ]; then
	[ ! -e cert.pem ] || fail "$PWD/cert.pem has no key.pem: restore the key, or remove the certificate"
	openssl genpkey -quiet -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem.new
	commit key.pem
fi

if [ ! -e cert.pem ]; then
	name=$(uname -n)
	case $name in
	"" | *[!A-Za-z0-9.-]*) name=localhost ;;
	esac
	# The dates are fixed because a Raspberry Pi has no clock of its own.
	openssl req -new -x509 -key key.pem -passin pass: -subj "/CN=$name" \
		-not_before 19700101000000Z -not_after 99991231235959Z \
		-addext "subjectAltName=DNS:$name,DNS:localhost" \
		-addext basicConstraints=critical,CA:FALSE -addext extendedKeyUsage=serverAuth \
		-out cert.pem.new
	chmod 644 cert.pem.new
	commit cert.pem
fi
