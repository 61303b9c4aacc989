// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "credential.h"
#include "parser.h"

#define WAIT_MAX_S 3600

static const struct {
	long status;
	const char *code;
	enum verdict verdict;
} refusals[] = {
	{ 400, "malformed", VERDICT_MALFORMED },
	{ 401, "unauthorized", VERDICT_UNAUTHORIZED },
	{ 401, "revoked", VERDICT_UNAUTHORIZED },
	{ 403, "bad-token", VERDICT_BAD_TOKEN },
	{ 422, "partly-stored", VERDICT_PARTLY_STORED },
};

static int64_t sane_wait(uint64_t seconds)
{
	return seconds < WAIT_MAX_S ? seconds : WAIT_MAX_S;
}

static void read_refusal(long status, const struct answer *body, struct reply *reply)
{
	/* A proxy's own refusal too, or the same report would be tried for ever. */
	if (status == 413)
		reply->verdict = VERDICT_TOO_LARGE;
	if (!body->has_error) {
		set_error(reply->message, "an answer (status %ld) that is not a dashboard's",
			  status);
		return;
	}
	set_error(reply->message, "%s", body->message);
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (status == refusals[i].status && strcmp(body->code, refusals[i].code) == 0)
			reply->verdict = refusals[i].verdict;
}

/* A proxy or a captive portal may answer 200 to anything, so success needs more than that. */
enum proof { PROOF_DEVICE, PROOF_STORED, PROOF_NO_CONTENT };

static bool is_success(long status, const struct answer *body, enum proof proof)
{
	if (proof == PROOF_NO_CONTENT)
		return status == 204;
	return status / 100 == 2 && (proof == PROOF_DEVICE ? body->has_device : body->has_stored);
}

static void read_answer(const struct http_answer *answer, enum proof proof, struct reply *reply)
{
	struct answer body;

	if (!answer->status) {
		set_error(reply->message, "%s", answer->error);
		return;
	}
	if (parser_read(answer->body, &body, reply->message) < 0)
		return;
	reply->offer = body.offer;
	if (is_success(answer->status, &body, proof)) {
		reply->verdict = VERDICT_DONE;
		reply->interval_s = sane_wait(body.interval_s);
		(void)snprintf(reply->device, sizeof(reply->device), "%s", body.device);
	} else {
		read_refusal(answer->status, &body, reply);
	}
}

static void call(const struct dashboard *dashboard, const char *route, enum proof proof,
		 struct http_request *request, struct reply *reply)
{
	char *url = format_text("%s/api/v1/device/%s", dashboard->url, route);
	struct http_answer answer;

	request->url = url;
	request->ca = dashboard->ca;
	http_send(dashboard->connections, request, &answer);

	*reply = (struct reply){
		.verdict = VERDICT_TRY_AGAIN,
		.retry_after_s = answer.retry_after_s > 0 ? sane_wait(answer.retry_after_s) : 0,
	};
	read_answer(&answer, proof, reply);
	free(answer.body);
	free(url);
}

static void call_as_device(const struct dashboard *dashboard, const char *route, enum proof proof,
			   struct http_request *request, struct reply *reply)
{
	char *secret = credential_secret(dashboard, reply);

	request->secret = secret;
	if (secret)
		call(dashboard, route, proof, request, reply);
	free(secret);
}

/* The dashboard has always stored a byte that is not UTF-8 as \xNN, and knows a fault by that. */
static struct http_request post(json_object *body)
{
	char *text = to_ascii_json(body, BAD_BYTES_IN_HEX);

	return (struct http_request){
		.method = "POST",
		.type = "application/json",
		.body = text,
		.size = strlen(text),
	};
}

void api_enrol(const struct dashboard *dashboard, json_object *request, struct reply *reply)
{
	struct http_request http = post(request);

	call(dashboard, "enrol", PROOF_DEVICE, &http, reply);
	free((char *)http.body);
}

void api_report(const struct dashboard *dashboard, json_object *report, struct reply *reply)
{
	struct http_request http = post(report);

	call_as_device(dashboard, "report", PROOF_STORED, &http, reply);
	free((char *)http.body);
}

void api_metrics(const struct dashboard *dashboard, const struct http_answer *page,
		 struct reply *reply)
{
	struct http_request http = {
		.method = "PUT",
		.type = "text/plain; version=0.0.4",
		.body = page->body,
		.size = page->size,
		.gzip = page->gzip,
	};

	call_as_device(dashboard, "metrics", PROOF_NO_CONTENT, &http, reply);
}
