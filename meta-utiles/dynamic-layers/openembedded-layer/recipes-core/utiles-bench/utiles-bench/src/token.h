/* SPDX-License-Identifier: MIT */
/* A SoftHSM token in the working directory. Each key's CKA_LABEL is its name. */
#ifndef TOKEN_H
#define TOKEN_H

#include <p11-kit/pkcs11.h>

#include "keys.h"

#define MUST_P11(call)	check_p11(call, #call)
#define ATTRIBUTE(type, variable)	{ type, &(variable), sizeof(variable) }

extern CK_FUNCTION_LIST *p11;

void check_p11(CK_RV result, const char *what);

/* Imports the keys, in a process that no test looks at. */
void token_create(void);

/* Starts SoftHSM in another process, and logs in. */
CK_SESSION_HANDLE token_connect(void);
CK_SESSION_HANDLE token_session(void);

#endif /* TOKEN_H */
