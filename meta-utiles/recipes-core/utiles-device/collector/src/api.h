/* SPDX-License-Identifier: MIT */
/* The dashboard's device protocol: what an answer means. */
#ifndef API_H
#define API_H

#include "answer.h"
#include "http.h"
#include "data.h"

struct dashboard {
	CURLSH *connections;
	const char *url;
	const char *ca;
	/* The address at enrolment, which the settings may have changed to @url since. */
	const char *enrolled_at;
};

enum verdict {
	VERDICT_DONE,
	VERDICT_PARTLY_STORED,
	VERDICT_MALFORMED,
	VERDICT_TOO_LARGE,
	VERDICT_UNAUTHORIZED,
	VERDICT_BAD_TOKEN,
	VERDICT_TRY_AGAIN,
};

struct reply {
	enum verdict verdict;
	char message[MESSAGE_MAX]; /* unless it is done */
	char device[65];           /* from enrolment */
	int64_t interval_s;        /* or 0 */
	int64_t retry_after_s;     /* or 0 */
	struct offer offer;
};

void api_enrol(const struct dashboard *dashboard, json_object *request, struct reply *reply);
void api_report(const struct dashboard *dashboard, json_object *report, struct reply *reply);
void api_metrics(const struct dashboard *dashboard, const struct http_answer *page,
		 struct reply *reply);

#endif /* API_H */
