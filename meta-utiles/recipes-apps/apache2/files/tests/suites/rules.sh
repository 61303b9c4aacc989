#!/bin/sh
# SPDX-License-Identifier: MIT
#
# Code in the server reaches only what the installed policy lists. 127.0.0.2 plays another host.

: "${work:?}"

# start_with_script [POLICY_LINE...]
start_with_script() {
	make_hosts
	cat >"$work/site/call.cgi" <<-SCRIPT
		#!/bin/sh
		printf 'Content-Type: text/plain\n\n'
		curl -q -s -k --noproxy '*' "https://\$QUERY_STRING:$PORT/" || echo "refused"
	SCRIPT
	chmod 755 "$work/site/call.cgi"
	write_policy "$@"
	start_server event hosts.conf -c "Listen 127.0.0.2:$PORT"
}

calls_home() {
	start_with_script "connect = *"
	expect served "$(fetch rsa.test '/call.cgi?127.0.0.2')"
}

cannot_call_home() {
	start_with_script
	expect served "$(fetch rsa.test '/call.cgi?127.0.0.1')"
	nothing_went_wrong
	expect refused "$(fetch rsa.test '/call.cgi?127.0.0.2')"
	utilectl events --no-follow | tail -n 1 >"$work/event"
	expect_match " connect +127.0.0.2:$PORT +rule +eacces " "$work/event"
}

try control calls_home
try cannot_call_home cannot_call_home
