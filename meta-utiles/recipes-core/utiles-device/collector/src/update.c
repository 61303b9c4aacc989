// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "syntax.h"
#include "system.h"
#include "update.h"

#define STATUS_MAX     4096
#define SEND_TIMEOUT_S 10
#define ASK_AGAIN_MS   60000
/* A thousand devices may be downloading at once. */
#define PERCENT_STEP 10

#define DIGITS  "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* The last request. Nothing outlasts the process, so an update needs no room on the disk. */
static struct {
	struct offer offer;
	int64_t time_ms;
	struct stat status_file;
	bool answered; /* The status has been replaced since, and so is about this request. */
	int error;     /* if it could not be made */
} asked;

static char *reported;

static json_object *read_status(void)
{
	static const char *const names[][2] = {
		{ "compatible", "compatible" }, { "state", "state" },    { "target", "target" },
		{ "cause", "cause" },           { "detail", "message" },
	};
	char *text, *rest, *line;
	unsigned int number = 0;
	json_object *status;

	/* Before the read, or an old text could pass for the answer. */
	if (*asked.offer.ticket && file_was_replaced(paths.update_status, &asked.status_file))
		asked.answered = true;
	text = rest = file_read(paths.update_status, STATUS_MAX, NULL);
	if (!text)
		return NULL;
	status = new_object();
	while ((line = next_line(&rest, &number))) {
		if (is_named(line, "progress") && strtoul(value_of(line), NULL, 10) <= 100)
			set_number(status, "percent", strtoul(value_of(line), NULL, 10));
		for (size_t i = 0; i < ARRAY_SIZE(names); i++)
			if (is_named(line, names[i][0]))
				set_unless_empty(status, names[i][1], value_of(line));
	}
	free(text);

	if (asked.answered || asked.error)
		set_string(status, "ticket", asked.offer.ticket);
	if (asked.error && !asked.answered) {
		text = format_text("Cannot reach the installer: %s.", strerror(asked.error));
		set_string(status, "state", "failed");
		set_string(status, "target", asked.offer.version);
		set_string(status, "cause", "install");
		set_string(status, "message", text);
		free(text);
	}
	return status;
}

static const char *text_of(const json_object *status, const char *key)
{
	const char *text = get_string(status, key);

	return text ? text : "";
}

static char *milestone(const json_object *status)
{
	return format_text("%s %s %s %d", text_of(status, "state"), text_of(status, "target"),
			   text_of(status, "ticket"),
			   (int)get_number(status, "percent") / PERCENT_STEP);
}

json_object *update_status(void)
{
	json_object *status = read_status();

	free(reported);
	reported = milestone(status);
	return status;
}

bool update_has_news(void)
{
	json_object *status = read_status();
	char *now = milestone(status);
	bool is_new = status && (!reported || strcmp(now, reported) != 0);

	free(now);
	json_object_put(status);
	return is_new;
}

/* Returns 0, or the number of the error. */
static int send_request(const char *request)
{
	const struct timeval timeout = { .tv_sec = SEND_TIMEOUT_S };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), error = 0;

	if (fd < 0)
		return errno;
	(void)snprintf(address.sun_path, sizeof(address.sun_path), "%s", paths.update_socket);
	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		error = errno;
	while (!error && *request) {
		ssize_t sent = send(fd, request, strlen(request), MSG_NOSIGNAL);

		if (sent < 0)
			error = errno;
		else
			request += sent;
	}
	close(fd);
	return error;
}

/* The ticket is good only for this download. The device's secret would show in RAUC's log. */
static void ask(const struct dashboard *dashboard, const struct offer *offer)
{
	char *request = format_text("%s/api/v1/device/bundles/%s.raucb\n%s\n%s", dashboard->url,
				    offer->ticket, offer->version,
				    dashboard->ca ? dashboard->ca : "");

	asked.offer = *offer;
	asked.time_ms = uptime_ms();
	asked.answered = false;
	file_was_replaced(paths.update_status, &asked.status_file);
	asked.error = send_request(request);
	if (asked.error)
		log_error("cannot ask for image %s at %s: %s", offer->version, paths.update_socket,
			  strerror(asked.error));
	else
		log_info("asked the installer for image %s", offer->version);
	free(request);
}

static bool is_made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

void update_take(const struct dashboard *dashboard, const struct offer *offer)
{
	bool is_idle, has_ended, is_due;
	json_object *status;
	const char *state;

	if (!*offer->ticket)
		return;
	if (!is_made_of(offer->ticket, DIGITS "abcdef") ||
	    !is_made_of(offer->version, DIGITS LETTERS "._~^+-")) {
		log_error("ignoring a malformed offer of an update");
		return;
	}
	status = read_status();
	state = text_of(status, "state");
	is_idle = strcmp(state, "idle") == 0;
	has_ended = strcmp(state, "failed") == 0 || strcmp(state, "rolled-back") == 0;
	is_due = strcmp(offer->ticket, asked.offer.ticket) != 0 ||
		 (uptime_ms() - asked.time_ms > ASK_AGAIN_MS && (is_idle || !asked.answered));
	if ((is_idle || has_ended) && is_due)
		ask(dashboard, offer);
	json_object_put(status);
}
