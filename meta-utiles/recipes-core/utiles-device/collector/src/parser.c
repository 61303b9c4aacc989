// SPDX-License-Identifier: MIT
#include <errno.h>

#include "parser.h"

static bool failed;

static int do_without_sandbox(void)
{
	log_warning("there are no tiles, so the dashboard's answers are parsed without a sandbox");
	return 0;
}

#ifdef ANSWER_MODULE
#include <utile-sandbox.h>

/* Ample for any honest answer. 1 MB of empty objects would take json-c past MemoryMax=. */
#define MEMORY_LIMIT ((size_t)8 * 1024 * 1024)

static struct utile_sandbox *sandbox;
static struct answer *inside;
static bool unconfined;

int parser_open(char error[MESSAGE_MAX])
{
	static const struct utile_sandbox_export exports[] = {
		{ "answer_parse", "v(pp)" },
		{ NULL, NULL },
	};
	const struct utile_sandbox_config config = {
		.library = ANSWER_MODULE,
		.exports = exports,
		.name = "answers",
		.memory_limit = MEMORY_LIMIT,
	};

	sandbox = utile_sandbox_open(&config, sizeof(config));
	unconfined = !sandbox && errno == ENOSYS;
	if (unconfined)
		return do_without_sandbox();
	inside = sandbox ? utile_sandbox_malloc(sandbox, sizeof(*inside)) : NULL;
	return inside ? 0 : FAIL(error, "%s", utile_sandbox_last_error()->message);
}

int parser_read(const char *text, struct answer *answer, char error[MESSAGE_MAX])
{
	char *copy;

	if (unconfined) {
		answer_parse(text, answer);
		return 0;
	}
	copy = utile_sandbox_strdup(sandbox, text);
	if (!copy || utile_sandbox_call(sandbox, "answer_parse", NULL, copy, inside) ||
	    utile_sandbox_copy_out(sandbox, answer, inside, sizeof(*answer)) ||
	    utile_sandbox_free(sandbox, copy)) {
		failed = true;
		return FAIL(error, "cannot parse the answer: %s",
			    utile_sandbox_last_error()->message);
	}
	answer->device[sizeof(answer->device) - 1] = '\0';
	answer->code[sizeof(answer->code) - 1] = '\0';
	answer->message[sizeof(answer->message) - 1] = '\0';
	answer->offer.ticket[sizeof(answer->offer.ticket) - 1] = '\0';
	answer->offer.version[sizeof(answer->offer.version) - 1] = '\0';
	return 0;
}
#else
int parser_open(char error[MESSAGE_MAX] __attribute__((unused)))
{
	return do_without_sandbox();
}

int parser_read(const char *text, struct answer *answer,
		char error[MESSAGE_MAX] __attribute__((unused)))
{
	answer_parse(text, answer);
	return 0;
}
#endif

bool parser_has_failed(void)
{
	return failed;
}
