#!/bin/sh
# SPDX-License-Identifier: MIT
#
# A protected server under each MPM, with real clients, and a census at each stage.

: "${work:?}"

virtual_hosts() {
	expect "served" "$(fetch rsa.test / --http1.1 --tlsv1.3)"
	expect "served" "$(fetch locked.test / --http1.1 --tls-max 1.2)"
	expect New "$(handshake rsa.test -tls1_2 -cipher DHE-RSA-AES256-GCM-SHA384)"
}

http2() {
	expect 2 "$(fetch locked.test / --http2 -o /dev/null -w '%{http_version}')"
}

with_h2load() {
	needs h2load
	h2load -n 40 -c 2 -m 4 -N 300 --connect-to "127.0.0.1:$PORT" "https://locked.test:$PORT/" \
		>"$work/h2load"
	expect_match '^Application protocol: h2' "$work/h2load"
	expect_match '^status codes: 40 2xx' "$work/h2load"
}

# One connection has both of mod_http2's workers. When one comes free, it must serve another
# connection's waiting request, and also the request after that.
http2_after_busy_workers() {
	printf '#!/bin/sh\ncat "%s/run/$%s"\nprintf "Status: 204\\n\\n"\n' "$work" QUERY_STRING \
		>"$work/site/wait.cgi"
	chmod 755 "$work/site/wait.cgi"
	mkfifo -m 644 "$work/run/first" "$work/run/last"
	fetch locked.test "/wait.cgi?{first,last}" --http2 --parallel &
	busy=$!
	exec 3>"$work/run/first" 4>"$work/run/last"
	(
		exec 3>&- 4>&-
		fetch locked.test "/?[1-2]" --http2 --max-time 60 --verbose
	) >"$work/served" 2>"$work/sent" &
	await grep -qs "^> GET" "$work/sent"
	await is_idle
	exec 3>&-
	wait $!
	expect 2 "$(grep -c served "$work/served")"
	exec 4>&-
	wait $busy
}

with_ab() {
	ab -n 9 -c 3 -H "Host: locked.test" "https://127.0.0.1:$PORT/" >"$work/ab"
	expect_match '^Complete requests: +9$' "$work/ab"
	expect_match '^HTML transferred: +63 bytes' "$work/ab"
}

by_ticket() {
	resumes locked.test -tls1_2
	resumes locked.test -tls1_3
}

by_cache() {
	resumes cache.test -tls1_2
	resumes cache.test -tls1_3
}

script() {
	fetch locked.test /parent.cgi >"$work/script-parent"
	[ "$1" != prefork ] || return 0
	# A private stack stays with its thread, wiped.
	expect "" "$(tiles_of "$(cat "$work/script-parent")" | grep -v " kind=stack ")"
	tiles_of "$(parent)" | grep -q " kind=tile "
}

mid_handshake() {
	while_holding "-s -k $work/keylog" rsa.test finds_nothing
	while_holding "-s -2 -k $work/keylog" locked.test finds_nothing
}

graceful() {
	expect New "$(handshake locked.test -tls1_3 -sess_out "$work/session")"
	while_holding "-s -k $work/keylog" locked.test restart_server
	expect Reused "$(handshake locked.test -tls1_3 -sess_in "$work/session")"
	expect New "$(handshake locked.test -tls1_2)"
	expect asked "$(cat "$work/asked")"
}

for mpm in prefork worker event; do
	try $mpm.starts start_hosts $mpm
	try $mpm.virtual_hosts virtual_hosts
	if [ $mpm != prefork ]; then
		try $mpm.http2 http2
		try $mpm.h2load with_h2load
	fi
	[ $mpm != event ] || try $mpm.http2_after_busy_workers http2_after_busy_workers
	try $mpm.ab with_ab
	try $mpm.resumes_by_ticket by_ticket
	try $mpm.resumes_by_cache by_cache
	try $mpm.script script $mpm
	try $mpm.census_in_mid_handshake mid_handshake
	try $mpm.graceful_restart graceful
	try $mpm.census_after_restart finds_nothing
	try $mpm.no_violation_or_error nothing_went_wrong
done
