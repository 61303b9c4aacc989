/* SPDX-License-Identifier: MIT */
/* What a device keeps of its enrolment, in credential.json, and how it comes by it. */
#ifndef CREDENTIAL_H
#define CREDENTIAL_H

#include "api.h"

/* A text is NULL until the device has enrolled. */
struct credential {
	json_object *file;
	const char *server;
	const char *ca;
	const char *secret;
	const char *device;
};

/* A device that has no file has not enrolled, which is no failure. */
int credential_load(struct credential *credential, char error[MESSAGE_MAX]);
void credential_free(struct credential *credential);

/* Whether this device has enrolled with @token before. */
bool credential_used_token(const struct credential *credential, const char *token);

/*
 * Enrols and saves the result. A device that @dashboard knows already stays the same device; one
 * that it has revoked becomes a new one. Until it succeeds, an earlier enrolment stays in force.
 * Afterwards @credential may differ from the file, so free it.
 */
void credential_enrol(struct credential *credential, const struct dashboard *dashboard,
		      const char *token, const char *name, struct reply *reply);

#endif /* CREDENTIAL_H */
