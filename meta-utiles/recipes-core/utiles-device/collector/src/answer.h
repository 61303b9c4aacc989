/* SPDX-License-Identifier: MIT */
/* The fields of the dashboard's answers. This part is also built as a module, for a sandbox. */
#ifndef ANSWER_H
#define ANSWER_H

#include <stdint.h>

#include "log.h"

/* An update that the dashboard wants this device to have. The ticket is empty if there is none. */
struct offer {
	char ticket[65];
	char version[256];
};

/* A sandbox may fill it with any bytes, so it has no pointer and no bool. */
struct answer {
	uint64_t interval_s;
	int has_device, has_stored;
	/* There is an error, with both a code and a message. */
	int has_error;
	char device[65];
	char code[32];
	char message[MESSAGE_MAX];
	struct offer offer;
};

/* For any text that is not a JSON object, every field is zero. */
void answer_parse(const char *text, struct answer *answer);

#endif /* ANSWER_H */
