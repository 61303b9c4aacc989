#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Runs the installed httpd from a temporary directory, and watches it.

: "${ptest:?}"
HTTPD=@sbindir@/httpd
SECURITYFS=/sys/kernel/security/utile
INSTALLED_POLICY=/usr/lib/utiles/policy.d/httpd.conf
PORT=18443

# shellcheck source=/dev/null
. "$ptest/harness.sh"

need_root
work=$(mktemp -d) || exit 2
chmod 755 "$work"
trap 'stop_server; rm -rf "$work"' EXIT
trap 'exit 2' HUP INT TERM

fail() {
	echo "$*" >&2
	exit 1
}

# await COMMAND...: the same as eventually, but giving up is fatal.
await() {
	eventually "$@" || exit 1
}

# make_key HOST GENPKEY_OPTION...: a key and a certificate, unless the key is there already.
make_key() {
	make_key_host=$1
	shift
	[ -f "$work/$make_key_host.key" ] || openssl genpkey -quiet "$@" -out "$work/$make_key_host.key"
	openssl req -new -x509 -key "$work/$make_key_host.key" -subj "/CN=$make_key_host" \
		-not_before 19700101000000Z -not_after 99991231235959Z \
		-addext "subjectAltName=DNS:$make_key_host" -addext basicConstraints=CA:FALSE \
		-out "$work/$make_key_host.crt"
}

make_ec_key() {
	make_key "$1" -algorithm EC -pkeyopt ec_paramgen_curve:P-256
}

make_rsa_key() {
	make_key "$1" -algorithm RSA -pkeyopt rsa_keygen_bits:2048
}

make_site() {
	mkdir -p "$work/site" "$work/run"
	chown nobody "$work/run"
	echo "served" >"$work/site/index.html"
}

# write_policy [LINE...]: what the next server adds to the installed policy.
write_policy() {
	printf '%s\n' "[$(realpath "$HTTPD")]" "$@" >"$work/policy.conf"
	# The installed rules do not know where these servers have the socket of mod_cgid.
	if ! grep -q '^connect' "$work/policy.conf"; then
		echo "$(grep '^connect' "$INSTALLED_POLICY"), unix:$work/run/*" >>"$work/policy.conf"
	fi
	chmod 644 "$work/policy.conf"
}

# start_server MPM FILE [OPTION...]: with base.conf and then FILE, from conf/.
start_server() {
	start_mpm=$1 start_file=$2
	shift 2
	stop_server
	: >"$work/error_log"
	field violations <"$SECURITYFS/stats" >"$work/violations"
	# With no terminal, the built-in dialog reads pass phrases from standard input.
	UTILES_POLICY=$work/policy.conf setsid "$HTTPD" -d "$work" -f "$ptest/conf/base.conf" \
		-C "Define work $work" -C "Define ptest $ptest" -C "Define port $PORT" \
		-C "Define mpm $start_mpm" -c "Include $ptest/conf/$start_file" "$@" -k start ||
		fail "the server did not start"
	await has_started 1
}

generations() {
	grep -c "resuming normal operations" "$work/error_log" || :
}

has_started() {
	! grep -q ":emerg]" "$work/error_log" || fail "the server did not start"
	[ "$(generations)" -ge "$1" ]
}

parent() {
	cat "${pid_file:-$work/run/httpd.pid}"
}

# restart_server [SIGNAL]: gracefully, by default.
restart_server() {
	restart_next=$(($(generations) + 1))
	kill -s "${1:-USR1}" "$(parent)"
	await has_started $restart_next
}

has_ended() {
	! grep -qs "^State:.[^Z]" "/proc/$1/status"
}

stop_server() {
	[ -f "$work/run/httpd.pid" ] || return 0
	stop_pid=$(parent)
	has_ended "$stop_pid" || kill "$stop_pid"
	await has_ended "$stop_pid"
	rm -f "$work/run/httpd.pid"
}

# children PID
children() {
	grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d/ -f3
}

processes() {
	parent
	children "$(parent)"
}

# field NAME: its value in each line of securityfs on standard input.
field() {
	sed -n "s/^\(.* \)\{0,1\}$1=\([^ ]*\).*/\2/p"
}

# tiles_of PID
tiles_of() {
	grep "^pid=$1 " "$SECURITYFS/tiles" || :
}

# violation_in PID: waits for its first one.
violation_in() {
	timeout 300 grep -m 1 " pid=$1 " "$SECURITYFS/events"
}

# fetch HOST PATH [CURL_OPTION...]: checks the certificate, and prints the body.
fetch() {
	fetch_host=$1 fetch_path=$2
	shift 2
	curl -q --silent --show-error --fail --noproxy '*' --cacert "$work/$fetch_host.crt" \
		--resolve "$fetch_host:$PORT:127.0.0.1" "$@" "https://$fetch_host:$PORT$fetch_path"
}
