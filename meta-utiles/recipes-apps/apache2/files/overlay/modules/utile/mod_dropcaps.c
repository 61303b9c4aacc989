/* SPDX-License-Identifier: Apache-2.0 */
/*
 * mod_dropcaps: leaves the processes that handle requests with no capability.
 *
 * A server that root starts loses them by changing user. One that is started
 * as its own user, with the capabilities to bind its ports and read its keys,
 * would pass them on to every child and script.
 */
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "httpd.h"
#include "http_config.h"
#include "http_log.h"
#include "mpm_common.h"

/* Capabilities belong to a thread, and a child has only one at this point. */
static int drop_capabilities(apr_pool_t *pool, server_rec *s)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

    (void)pool;
    /* This empties the ambient set too. */
    if (syscall(SYS_capset, &header, none) < 0) {
        ap_log_error(APLOG_MARK, APLOG_ALERT, errno, s, "capset: unable to drop capabilities");
        return !OK;
    }
    return OK;
}

static void register_hooks(apr_pool_t *pool)
{
    (void)pool;
    /* After mod_unixd, which needs them to change user. */
    ap_hook_drop_privileges(drop_capabilities, NULL, NULL, APR_HOOK_REALLY_LAST);
}

AP_DECLARE_MODULE(dropcaps) = {
    STANDARD20_MODULE_STUFF,
    .register_hooks = register_hooks
};
