// SPDX-License-Identifier: MIT
/* The syntax of a line. */
#include "parse.h"

#include "../rules/rule.h"
#include "error.h"
#include "restrict.h"

void utile_policy_fail(const struct parser *parser, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	utile_policy_verror(parser->error, parser->file, parser->line, format, arguments);
	va_end(arguments);
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool is_comment(char c)
{
	return c == '#' || c == ';';
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

/* Takes the blanks off both ends. Terminates the text, and moves @end to its terminator. */
static char *trim(char *start, char **end)
{
	char *last = *end;

	while (last > start && is_blank(last[-1]))
		last--;
	*last = '\0';
	*end = last;
	return skip_blanks(start);
}

/* Takes off blanks, and a pair of quotes. */
static char *unquote(char *start, char *end)
{
	start = trim(start, &end);
	if (is_quote(*start) && end - start >= 2 && end[-1] == *start) {
		end--;
		start = trim(start + 1, &end);
	}
	return start;
}

static bool same_word(const char *word, const char *name)
{
	for (; *word == *name || fold(*word) == *name; word++, name++) {
		if (!*name)
			return true;
	}
	return false;
}

/* A section that the kernel would never give as a program's path would silently match nothing. */
static bool check_path(const struct parser *parser, const char *path)
{
	if (*path != '/')
		return FAIL(parser, "\"%s\" is not an absolute path, such as [/usr/bin/name]", path);

	for (const char *at = path; *at; at++) {
		const char *next = at + 1;

		if (*at > '/' && *at != '?' && *at != 0x7f)
			continue;
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			return FAIL(parser, "\"%s\" has a control character", path);
		if (*at == '*' || *at == '?')
			return FAIL(parser, "\"%s\" has a wildcard; a section names one program", path);
		if (*at != '/')
			continue;
		if (*next == '.')
			next += next[1] == '.' ? 2 : 1;
		if (*next == '/' || !*next)
			return FAIL(parser, "\"%s\" is not a real path: it has \"//\", \".\" or \"..\", or ends in \"/\"",
				    path);
	}
	return true;
}

static bool parse_section(struct parser *parser, char *start)
{
	char *end, *path;

	/* A path may have brackets of its own, as /usr/bin/[ does. */
	for (end = start; *end; end++) {
		if (*end == ']' && (!*skip_blanks(end + 1) || is_comment(*skip_blanks(end + 1))))
			break;
	}
	if (!*end)
		return FAIL(parser, "a section must end with \"]\", and have its line to itself");

	path = unquote(start, end);
	if (!check_path(parser, path))
		return false;
	if (++parser->sections > POLICY_SECTIONS_MAX)
		return FAIL(parser, "more than %u sections", POLICY_SECTIONS_MAX);

	parser->wanted = parser->program && text_equal(path, parser->program);
	if (parser->wanted && parser->found)
		return FAIL(parser, "[%s] already has a section, on line %u", path, parser->found);
	if (parser->wanted) {
		parser->found = parser->line;
		parser->named = true;
	} else if (parser->base && text_equal(path_base(path), parser->base)) {
		parser->named = true;
		if (parser->policy)
			parser->policy->has_namesake = true;
	}
	if (parser->on_section)
		parser->on_section(path, parser->line, parser->data);

	for (unsigned int key = 0; key < KEY_COUNT; key++)
		parser->seen[key] = 0;
	return true;
}

static NOINLINE bool check_rule(const struct parser *parser, unsigned int key, const char *text)
{
	struct item item;
	const char *problem = utile_rule_parse(&item, key_subject(key), text, text_length(text));

	return !problem || FAIL(parser, "bad item \"%s\": %s", text, problem);
}

/* Refuses the slips that would otherwise make an item that matches nothing. */
static bool check_item(const struct parser *parser, unsigned int key, const char *item)
{
	bool blank = false;

	for (const char *at = item; *at; at++) {
		unsigned char c = *at;

		if (c > ';' && c <= '~' && c != '\\')
			continue;
		if ((c == '(' || c == ')' || c == '/') && key_subject(key))
			continue;
		if (c == '(' && at > item && at[1] == ')' && !at[2] && !blank)
			return true;
		if (c == '(' || c == ')')
			return FAIL(parser, "bad item \"%s\": write a function as name(), with commas between items",
				    item);
		if (is_comment(c))
			return FAIL(parser, "bad item \"%s\": put commas between items and a space before a comment",
				    item);
		if (is_quote(c))
			return FAIL(parser, "bad item \"%s\": put commas between items, outside their quotes",
				    item);
		if (c < ' ' || c > '~' || c == '\\')
			return FAIL(parser, "bad item \"%s\": use printable ASCII without \"\\\"; %s", item,
				    key_subject(key) ? "a * at the end matches the rest" :
						       "\"?\" matches any byte");
		if (c == '/' && key != UTILE_POLICY_THREADS)
			return FAIL(parser, "bad item \"%s\": name a file without its directory", item);
		blank |= c == ' ';
	}
	return !key_subject(key) || check_rule(parser, key, item);
}

static bool store_item(const struct parser *parser, const char *item)
{
	struct utile_policy *policy = parser->policy;
	char *end = policy->items + policy->room;
	char *at = text_append(policy->items + policy->used, end, item);

	if (at == end)
		return FAIL(parser, "the policy is too long: the kernel takes %u bytes; use wildcards",
			    UTILE_POLICY_TEXT_MAX - 1);
	policy->used = at + 1 - policy->items;
	return true;
}

/* No item has a comma, so quotes may stand around one item or several. */
static bool parse_list(const struct parser *parser, unsigned int key, char *text, bool store)
{
	bool more = true, empty = true, stands_alone = false;
	char quote = '\0';

	while (more) {
		char *item = skip_blanks(text), *end = item;

		while (*end && *end != ',' && !(is_comment(*end) && end > text && is_blank(end[-1])))
			end++;
		more = *end == ',';
		text = end + 1;

		item = trim(item, &end);
		if (!quote && is_quote(*item))
			quote = *item++;
		if (quote && end > item && end[-1] == quote) {
			quote = '\0';
			end--;
		}
		item = trim(item, &end);
		if (!*item)
			continue;
		stands_alone |= key_subject(key) && (text_equal(item, "*") || same_word(item, "none"));
		if (stands_alone && !empty)
			return FAIL(parser, "* and none must have the list to themselves");
		if (!check_item(parser, key, item) || (store && !store_item(parser, item)))
			return false;
		empty = false;
	}
	if (quote)
		return FAIL(parser, "a quote is not closed");
	if (empty && key == UTILE_POLICY_THREADS)
		return FAIL(parser, "threads is empty; use * for every thread");
	if (empty && key_subject(key))
		return FAIL(parser, "%s is empty; use none to allow nothing, or * to allow everything",
			    utile_policy_key_name(key));
	return !store || store_item(parser, "");
}

/* Returns the value, or -1. */
static int parse_value(const struct parser *parser, unsigned int key, char *text)
{
	const char *name;
	char *end = text;

	while (*end && *end != '#' && *end != ';')
		end++;
	/* "mode = audit; stacks = private" is two settings, not one and a comment. */
	if (*end == ';' && end > text && !is_blank(end[-1]) && *skip_blanks(end + 1)) {
		utile_policy_fail(parser, "put each key on its own line, and a space before a comment");
		return -1;
	}
	text = unquote(text, end);

	for (int value = 0; (name = utile_policy_value_name(key, value)); value++) {
		if (same_word(text, name))
			return value;
	}
	utile_policy_unknown_value(parser->error, parser->file, parser->line, key, text);
	return -1;
}

static bool parse_setting(struct parser *parser, char *word)
{
	char *end = word, *text;
	unsigned int key = 0;
	bool store;
	int value;

	while (*end && *end != '=')
		end++;
	if (!*end || end == word)
		return FAIL(parser, "expected \"key = value\" or \"[/path/of/program]\", not \"%s\"", word);
	text = end + 1;
	word = unquote(word, end);

	while (key < KEY_COUNT && !same_word(word, utile_policy_key_name(key)))
		key++;
	if (key == KEY_COUNT) {
		utile_policy_unknown_key(parser->error, parser->file, parser->line, word);
		return false;
	}
	if (!parser->sections)
		return FAIL(parser, "%s comes before any section; start with [/path/of/program]", word);
	if (parser->seen[key])
		return FAIL(parser, "%s is already set, on line %u", word, parser->seen[key]);
	parser->seen[key] = parser->line;

	store = parser->wanted && !parser->policy->settings[key].line;
	if (key_is_list(key)) {
		value = store ? parser->policy->used : 0;
		if (!parse_list(parser, key, text, store))
			return false;
	} else {
		value = parse_value(parser, key, text);
		if (value < 0)
			return false;
	}
	if (store) {
		parser->policy->settings[key].value = value;
		parser->policy->settings[key].line = parser->line;
		parser->policy->settings[key].layer = parser->layer;
	}
	return true;
}

bool utile_policy_parse_line(struct parser *parser, char *start)
{
	/* On any line, for files that were joined with cat. */
	if (text_after(start, "\xef\xbb\xbf"))
		start += 3;
	start = skip_blanks(start);

	if (!*start || is_comment(*start))
		return true;
	if (*start == '[')
		return parse_section(parser, start + 1);
	return parse_setting(parser, start);
}
