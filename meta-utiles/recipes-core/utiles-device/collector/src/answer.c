// SPDX-License-Identifier: MIT
#include <stdio.h>

#include <json-c/json.h>

#include "answer.h"

/* Returns whether there is such a member. */
static int copy_text(char *to, size_t size, const json_object *object, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(object, key));

	return text && snprintf(to, size, "%s", text) >= 0;
}

void answer_parse(const char *text, struct answer *answer)
{
	json_object *body = json_tokener_parse(text);
	json_object *error = json_object_object_get(body, "error");
	json_object *update = json_object_object_get(body, "update");

	*answer = (struct answer){
		.interval_s = json_object_get_uint64(json_object_object_get(body, "interval_s")),
		.has_stored = json_object_object_get_ex(body, "stored", NULL),
	};
	answer->has_device = copy_text(answer->device, sizeof(answer->device), body, "device");
	answer->has_error = copy_text(answer->code, sizeof(answer->code), error, "code") &&
			    copy_text(answer->message, sizeof(answer->message), error, "message");
	copy_text(answer->offer.ticket, sizeof(answer->offer.ticket), update, "ticket");
	copy_text(answer->offer.version, sizeof(answer->offer.version), update, "version");
	json_object_put(body);
}
