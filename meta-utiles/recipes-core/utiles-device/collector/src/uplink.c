// SPDX-License-Identifier: MIT
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <systemd/sd-daemon.h>

#include "credential.h"
#include "handover.h"
#include "parser.h"
#include "relay.h"
#include "state.h"
#include "store.h"
#include "update.h"
#include "uplink.h"
#include "wipe.h"

#define TICK_MS          1000
#define BACK_OFF_MIN_MS  1000
#define BACK_OFF_MAX_MS  60000
#define REFUSED_MS       300000
#define CLOCK_STEP_MS    5000
#define USUAL_INTERVAL_S 30
#define RESTART_AFTER_S  10

struct uplink {
	const struct config *config;
	/* The token of the settings is read from here again when it is needed. */
	const char *config_file;
	bool has_token;
	uint64_t token_mark;
	struct dashboard dashboard;
	struct credential credential;
	struct stat credential_file; /* when it was loaded */
	char *ca;                    /* from the settings */
	bool refused;                /* The dashboard does not accept the secret. */
	bool handover_settled;
	size_t most_events;
	size_t most_processes;
	int64_t interval_ms;
	int64_t back_off_ms;
	int64_t clock_offset_ms;
	/* Times since boot. A state that fails must not delay an event, so each has its own. */
	int64_t next_events_ms;
	int64_t next_state_ms;
	bool metrics_failing;
	char *status;
};

static int wake_fd = -1;
static atomic_bool connected;

/* For "systemctl status", and for the log when it changes. Takes over @status. */
static void set_status(struct uplink *up, int priority, char *status)
{
	char *safe = printable(status, "");
	/* libcurl's own details, such as times, differ from one attempt to the next. */
	size_t length = strcspn(safe, "(");
	const char *after = strstr(safe, " after ");

	if (after && (size_t)(after - safe) < length)
		length = after - safe;
	if (!up->status || strncmp(safe, up->status, length) != 0)
		log_at(priority, "%s", safe);
	if (!up->status || strcmp(safe, up->status) != 0)
		sd_notifyf(0, "STATUS=%s", safe);
	free(up->status);
	up->status = safe;
	free(status);
}

static void try_again_now(struct uplink *up)
{
	up->next_events_ms = 0;
	up->next_state_ms = 0;
	up->back_off_ms = 0;
}

/* Between half and all of @ms, so that a fleet does not come back in step. */
static int64_t jitter(int64_t ms)
{
	char digits[9];

	random_hex(digits, 4);
	return ms / 2 + strtoll(digits, NULL, 16) % (ms / 2 + 1);
}

/* Returns when to try again. */
static int64_t failed(struct uplink *up, const char *what, const struct reply *reply)
{
	bool for_good =
		reply->verdict == VERDICT_UNAUTHORIZED || reply->verdict == VERDICT_BAD_TOKEN;
	int64_t until;

	connected = false;
	set_status(up, LOG_WARNING,
		   format_text("cannot %s %s: %s%s", what, up->dashboard.url, reply->message,
			       for_good ? "; enrol with a new token" : ""));

	up->back_off_ms = up->back_off_ms ? 2 * up->back_off_ms : BACK_OFF_MIN_MS;
	if (up->back_off_ms > BACK_OFF_MAX_MS)
		up->back_off_ms = BACK_OFF_MAX_MS;
	until = uptime_ms() + reply->retry_after_s * 1000 +
		jitter(for_good ? REFUSED_MS : up->back_off_ms);
	if (for_good || reply->retry_after_s)
		up->next_events_ms = up->next_state_ms = until;
	return until;
}

static bool has_new_token(const struct uplink *up)
{
	return up->has_token && !credential_used_token(&up->credential, up->token_mark);
}

static int64_t report_failed(struct uplink *up, const struct reply *reply)
{
	int64_t until = failed(up, "report to", reply);

	if (reply->verdict != VERDICT_UNAUTHORIZED || !has_new_token(up))
		return until;
	up->refused = true;
	try_again_now(up);
	return 0;
}

static void succeeded(struct uplink *up, const struct reply *reply)
{
	if (!connected)
		try_again_now(up);
	connected = true;
	if (reply->interval_s)
		up->interval_ms = reply->interval_s * 1000;
	set_status(up, LOG_INFO,
		   format_text("reporting to %s as device %s", up->dashboard.url,
			       up->credential.device ? up->credential.device : "?"));
}

/* Returns whether more may be waiting. */
static bool send_events(struct uplink *up)
{
	struct parcel parcel;
	struct reply reply;
	size_t count;

	if (!store_next(&parcel, up->most_events))
		return false;
	count = length(get_member(parcel.report, "events", json_type_array));
	api_report(&up->dashboard, parcel.report, &reply);

	if (reply.verdict == VERDICT_TOO_LARGE && count > 1) {
		up->most_events = count / 2;
	} else if (reply.verdict == VERDICT_DONE || reply.verdict == VERDICT_PARTLY_STORED) {
		if (reply.verdict == VERDICT_PARTLY_STORED)
			log_error("the dashboard refused some events: %s", reply.message);
		store_settle(&parcel, false);
		succeeded(up, &reply);
		if (up->most_events < SPOOL_REPORT_MAX)
			up->most_events++;
	} else {
		if (reply.verdict == VERDICT_MALFORMED || reply.verdict == VERDICT_TOO_LARGE)
			store_settle(&parcel, true);
		up->next_events_ms = report_failed(up, &reply);
	}
	json_object_put(parcel.report);
	return true;
}

/* Sends the installer's status, and takes over @state, which may be NULL. */
static void send_status(struct uplink *up, json_object *state, struct reply *reply)
{
	json_object *report = new_object(), *update = update_status();

	if (state)
		set(report, "state", state);
	if (update)
		set(report, "update", update);
	set(report, "boot", store_running_boot());
	api_report(&up->dashboard, report, reply);
	json_object_put(report);
	if (reply->verdict == VERDICT_DONE || reply->verdict == VERDICT_PARTLY_STORED)
		update_take(&up->dashboard, &reply->offer);
}

static void send_state(struct uplink *up)
{
	struct reply reply;

	send_status(up, state_read(up->most_processes), &reply);
	if (reply.verdict == VERDICT_TOO_LARGE && up->most_processes) {
		up->most_processes /= 2;
	} else if (reply.verdict == VERDICT_DONE || reply.verdict == VERDICT_PARTLY_STORED) {
		if (reply.verdict == VERDICT_PARTLY_STORED)
			log_error("the dashboard refused the state: %s", reply.message);
		succeeded(up, &reply);
		up->next_state_ms = uptime_ms() + up->interval_ms;
		relay_request();
	} else {
		up->next_state_ms = report_failed(up, &reply);
	}
}

/* A page that does not get through is dropped: the next will be newer. */
static void send_metrics(struct uplink *up)
{
	struct http_answer page;
	struct reply reply;

	if (!relay_take(&page))
		return;
	api_metrics(&up->dashboard, &page, &reply);
	if (reply.verdict != VERDICT_DONE && !up->metrics_failing)
		log_warning("cannot send node exporter's metrics: %s", reply.message);
	up->metrics_failing = reply.verdict != VERDICT_DONE;
	free(page.body);
}

static bool enrol(struct uplink *up, const char *token)
{
	struct reply reply;

	credential_enrol(&up->dashboard, token, up->config->name, &reply);
	if (reply.verdict == VERDICT_DONE) {
		log_info("enrolled with %s as device %s", up->dashboard.url, reply.device);
		up->refused = false;
		try_again_now(up);
	} else {
		up->next_events_ms = up->next_state_ms = failed(up, "enrol with", &reply);
	}
	/* A change that we made is no reason to try again. */
	(void)stat(paths.credential, &up->credential_file);
	credential_free(&up->credential);
	return reply.verdict == VERDICT_DONE;
}

/* The settings may have changed since the start, and a token goes only to its own dashboard. */
static void enrol_from_settings(struct uplink *up)
{
	struct reply reply = { .verdict = VERDICT_TRY_AGAIN };
	struct config now;
	int result = config_load(&now, up->config_file, reply.message);

	if (result == 0 && (!now.token || token_mark(now.token) != up->token_mark ||
			    strcmp(now.server, up->dashboard.url) != 0))
		result = FAIL(reply.message, "the settings have changed; restart the collector");
	if (result == 0)
		enrol(up, now.token);
	else
		up->next_events_ms = up->next_state_ms = failed(up, "enrol with", &reply);
	config_free(&now);
}

/* The command "enrol" replaces the file while we run. */
static int refresh_credential(struct uplink *up, char error[MESSAGE_MAX])
{
	if (file_was_replaced(paths.credential, &up->credential_file)) {
		credential_free(&up->credential);
		up->refused = false;
		try_again_now(up);
	}
	return up->credential.file ? 0 : credential_load(&up->credential, error);
}

static bool is_enrolled_there(const struct uplink *up)
{
	return up->credential.server && strcmp(up->credential.server, up->dashboard.url) == 0;
}

/*
 * Returns whether the device is still busy with an enrolment from its provisioning file. Events
 * wait meanwhile. The file is read each time, since the command "enrol" withdraws it.
 */
static bool follow_handover(struct uplink *up)
{
	char error[MESSAGE_MAX];
	struct handover handover;
	int found;

	if (up->handover_settled || refresh_credential(up, error) < 0)
		return false;
	found = handover_load(&handover, up->config, error);
	if (found < 0)
		log_error("ignoring the dashboard of the provisioning file: %s", error);
	if (found <= 0) {
		up->handover_settled = true;
		return false;
	}
	up->dashboard.url = handover.request.server;
	up->dashboard.ca = handover.ca;
	if (handover_is_done(&handover, &up->credential) ||
	    (uptime_ms() >= up->next_events_ms && enrol(up, handover.request.token))) {
		handover_erase();
		up->handover_settled = true;
	}
	up->dashboard.url = up->dashboard.ca = NULL;
	handover_free(&handover);
	return !up->handover_settled;
}

/* Returns whether there is a dashboard to talk to, and a way to be let in. */
static bool prepare(struct uplink *up)
{
	const struct config *config = up->config;
	char error[MESSAGE_MAX];

	if (refresh_credential(up, error) < 0 ||
	    (config->ca_file && !up->ca && !(up->ca = http_read_ca(config->ca_file, error)))) {
		set_status(up, LOG_ERR, format_text("not reporting: %s", error));
		return false;
	}
	if (!up->credential.server && !has_new_token(up)) {
		set_status(
			up, LOG_INFO,
			must(strdup("not enrolled with a dashboard; events stay on this device")));
		return false;
	}
	up->dashboard.url = config->server ? config->server : up->credential.server;
	up->dashboard.enrolled_at = up->credential.server;
	up->dashboard.ca = !up->ca && is_enrolled_there(up) ? up->credential.ca : up->ca;
	return true;
}

/* Until its clock is set, a device finds every certificate invalid. */
static void watch_clock(struct uplink *up)
{
	int64_t offset = wall_ms() - uptime_ms();

	if (llabs(offset - up->clock_offset_ms) > CLOCK_STEP_MS)
		try_again_now(up);
	up->clock_offset_ms = offset;
}

/* Returns whether there is more to do at once. */
static bool work(struct uplink *up)
{
	bool more = false;

	watch_clock(up);
	if (follow_handover(up) || !prepare(up)) {
		connected = false;
		return false;
	}
	if (has_new_token(up) && (up->refused || !is_enrolled_there(up))) {
		if (uptime_ms() < up->next_events_ms)
			return false;
		enrol_from_settings(up);
		return true;
	}
	if (uptime_ms() >= up->next_events_ms)
		more = send_events(up);
	if (uptime_ms() >= up->next_state_ms) {
		send_state(up);
		return true;
	}
	if (connected && update_has_news()) {
		struct reply reply;

		/* If this is lost, the next state says the same. */
		send_status(up, NULL, &reply);
	}
	if (connected)
		send_metrics(up);
	return more;
}

static void *run(void *arg)
{
	struct pollfd wake = { .fd = wake_fd, .events = POLLIN };
	eventfd_t count;

	while (!parser_has_failed()) {
		bool more = work(arg);

		wipe_stack();
		if (!more && poll(&wake, 1, TICK_MS) > 0)
			eventfd_read(wake_fd, &count);
	}

	/* This process may no longer make code, so a new sandbox needs systemd to start another. */
	connected = false;
	log_error("the parser has failed, so the collector stops in %d seconds", RESTART_AFTER_S);
	sleep(RESTART_AFTER_S);
	kill(getpid(), SIGTERM);
	return NULL;
}

void uplink_start(const struct config *config, const char *config_file)
{
	static struct uplink up;

	up = (struct uplink){
		.config = config,
		.config_file = config_file,
		.has_token = config->token,
		.token_mark = config->token ? token_mark(config->token) : 0,
		.dashboard.connections = http_connections_new(),
		.most_events = SPOOL_REPORT_MAX,
		.most_processes = STATE_PROCESSES_MAX,
		.interval_ms = USUAL_INTERVAL_S * INT64_C(1000),
	};
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (config->node_exporter)
		relay_start(config->node_exporter, uplink_wake);
	start_thread(run, &up);
}

void uplink_wake(void)
{
	if (wake_fd >= 0)
		eventfd_write(wake_fd, 1);
}

bool uplink_is_connected(void)
{
	return connected;
}
