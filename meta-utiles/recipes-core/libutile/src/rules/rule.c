// SPDX-License-Identifier: MIT
#include "rule.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define IPV6_GROUPS 8

struct text {
	const char *at, *end;
};

static char lower(char c)
{
	return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* Moves past @word, in either case, if the text starts with it. */
static bool take(struct text *text, const char *word)
{
	const char *at = text->at;

	for (; *word; word++, at++) {
		if (at == text->end || lower(*at) != *word)
			return false;
	}
	text->at = at;
	return true;
}

static bool is(struct text text, const char *word)
{
	return take(&text, word) && text.at == text.end;
}

/* A decimal number has no leading zero, which others would take for octal. */
static bool take_number(struct text *text, unsigned int base, uint32_t most, uint32_t *number)
{
	const char *start = text->at;
	uint64_t value = 0;

	for (; text->at < text->end; text->at++) {
		const char c = lower(*text->at);

		if (c >= '0' && c <= '9')
			value = value * base + (c - '0');
		else if (base == 16 && c >= 'a' && c <= 'f')
			value = value * base + (c - 'a' + 10);
		else
			break;
		if (value > most)
			return false;
	}
	*number = value;
	return text->at > start && (base == 16 || *start != '0' || text->at == start + 1);
}

/* The whole of @text is "*", a number or a range. */
static bool read_numbers(struct text text, unsigned int base, uint32_t most,
			 struct utile_rule_attr *rule)
{
	const char *mark = base == 16 ? "0x" : "";

	rule->last = most;
	if (is(text, "*"))
		return true;
	if (!take(&text, mark) || !take_number(&text, base, most, &rule->first))
		return false;
	rule->last = rule->first;
	if (take(&text, "-") && (!take(&text, mark) || !take_number(&text, base, most, &rule->last)))
		return false;
	return text.at == text.end && rule->first <= rule->last;
}

static bool take_ipv4(struct text *text, uint8_t *address)
{
	uint32_t byte;

	for (int i = 0; i < 4; i++) {
		if ((i && !take(text, ".")) || !take_number(text, 10, UINT8_MAX, &byte))
			return false;
		address[i] = byte;
	}
	return true;
}

static bool take_ipv6(struct text *text, uint8_t address[2 * IPV6_GROUPS])
{
	int size = 0, gap = take(text, "::") ? 0 : -1;
	uint8_t bytes[2 * IPV6_GROUPS];
	bool may_end = gap == 0;

	while (size < 2 * IPV6_GROUPS) {
		const struct text start = *text;
		uint32_t group;

		if (size <= 2 * IPV6_GROUPS - 4 && take_ipv4(text, bytes + size)) {
			size += 4;
			break;
		}
		*text = start;
		if (!take_number(text, 16, UINT16_MAX, &group) || text->at - start.at > 4) {
			if (!may_end || text->at != start.at)
				return false;
			break;
		}
		bytes[size++] = group >> 8;
		bytes[size++] = group;

		may_end = gap < 0 && take(text, "::");
		if (may_end)
			gap = size;
		else if (size == 2 * IPV6_GROUPS || !take(text, ":"))
			break;
	}
	/* A "::" stands for at least one group. */
	if ((gap < 0) != (size == 2 * IPV6_GROUPS))
		return false;

	for (int i = 0; i < size; i++)
		address[gap >= 0 && i >= gap ? i + 2 * IPV6_GROUPS - size : i] = bytes[i];
	return true;
}

static bool take_prefix_length(struct text *text, uint32_t bits, struct utile_rule_attr *rule)
{
	return !take(text, "/") || take_number(text, 10, bits, &rule->length);
}

static const char *parse_address(struct item *item, struct text text)
{
	struct utile_rule_attr *rule = item->rules;

	if (take(&text, "[")) {
		rule->kind = UTILE_RULE_IPV6;
		rule->length = 128;
		if (!take_ipv6(&text, rule->address) || !take_prefix_length(&text, 128, rule) ||
		    !take(&text, "]") || (rule->length == 128 && !take_prefix_length(&text, 128, rule)))
			return "write an IPv6 address as [2001:db8::1]:443 or [2001:db8::]/32:443, with no zone";
	} else if (take(&text, "*")) {
		item->count = 2;
	} else {
		rule->length = 32;
		if (!take_ipv4(&text, rule->address))
			return "write 192.0.2.1:443, [2001:db8::1]:443, *:443, unix:/path or socket:kind; "
			       "names of hosts are not looked up";
		if (!take_prefix_length(&text, 32, rule))
			return "a network has from 0 to 32 bits, as in 192.0.2.0/24:443";
	}
	if (!take(&text, ":") || !read_numbers(text, 10, UINT16_MAX, rule))
		return "end an address with its port, as in :443, :8000-8099 or :*";

	item->rules[1].kind = UTILE_RULE_IPV6;
	item->rules[1].first = rule->first;
	item->rules[1].last = rule->last;
	return NULL;
}

static const char *parse_name(struct utile_rule_attr *rule, struct text name)
{
	rule->name = (uintptr_t)name.at;
	rule->length = name.end - name.at;
	if (rule->length >= UTILE_RULE_NAME_MAX)
		return "a name has at most 255 bytes";
	if (name.end[-1] == '/')
		return "add * to mean all that is in a directory";

	for (const char *at = name.at; at < name.end; at++) {
		if ((*at == '*' && at + 1 < name.end) || *at == '?' || *at == '[')
			return "the only wildcard is a * at the end of a name";
	}
	return NULL;
}

static const char *parse_socket(struct utile_rule_attr *rule, struct text text)
{
	static const struct {
		char name[10];
		uint16_t kind;
	} kinds[] = {
		{ "bluetooth", AF_BLUETOOTH }, { "can", AF_CAN },	    { "netlink", AF_NETLINK },
		{ "packet", AF_PACKET },       { "raw", UTILE_SOCKET_RAW }, { "sctp", UTILE_SOCKET_SCTP },
		{ "vsock", AF_VSOCK },
	};

	rule->kind = UTILE_RULE_SOCKET;
	for (size_t i = 0; i < COUNT(kinds); i++) {
		if (is(text, kinds[i].name)) {
			rule->first = rule->last = kinds[i].kind;
			return NULL;
		}
	}
	if (read_numbers(text, 10, UINT16_MAX, rule))
		return NULL;
	return "the kinds are bluetooth, can, netlink, packet, raw, sctp, vsock and a family's number";
}

static const char *parse_destination(struct item *item, struct text text)
{
	if (take(&text, "socket:"))
		return parse_socket(item->rules, text);
	if (*text.at == '/' || *text.at == '@')
		return "put unix: before the name of a socket";
	if (!take(&text, "unix:"))
		return parse_address(item, text);

	item->rules->kind = UTILE_RULE_UNIX;
	if (text.at == text.end || (*text.at != '/' && *text.at != '@' && !is(text, "*")))
		return "give an absolute path, or @ and an abstract name";
	return parse_name(item->rules, text);
}

static const char *parse_device(struct utile_rule_attr *rule, struct text text)
{
	struct text commands = { text.end, text.end };
	const char *problem;

	rule->kind = UTILE_RULE_DEVICE;
	rule->last = UINT32_MAX;
	if (*text.at != '/')
		return "give a device's absolute path, such as /dev/i2c-1";

	while (commands.at > text.at && commands.at[-1] != ':')
		commands.at--;
	if (commands.at > text.at) {
		if (!read_numbers(commands, 16, UINT32_MAX, rule))
			return "after the last colon put a command such as 0x703, a range such as "
			       "0x701-0x708, or *";
		text.end = commands.at - 1;
	}

	problem = parse_name(rule, text);
	if (!problem && text.end[-1] == '*' && !take(&text, "/dev/"))
		return "a wildcard matches only the kernel's own names, which start with /dev/";
	return problem;
}

const char *utile_rule_parse(struct item *item, unsigned int subject, const char *text,
			     size_t length)
{
	const struct text whole = { text, text + length };

	/* Volatile, or the compiler would call memset(). */
	for (size_t i = 0; i < sizeof(*item); i++)
		((volatile char *)item)[i] = 0;

	item->allows_all = is(whole, "*");
	if (item->allows_all || is(whole, "none"))
		return NULL;

	for (size_t i = 0; i < length; i++) {
		if (text[i] == ' ' || text[i] == '\t')
			return "put commas between items, and no space in one";
	}
	item->count = 1;
	if (!length)
		return "it is empty";
	return subject == UTILE_RESTRICT_IOCTL ? parse_device(item->rules, whole) :
						 parse_destination(item, whole);
}
