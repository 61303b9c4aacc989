/* SPDX-License-Identifier: MIT */
/* A Wi-Fi network's values, and wpa_supplicant's file for it. */
#ifndef WIFI_H
#define WIFI_H

#include "log.h"

/*
 * Takes the quotes off a name or a passphrase, which may hold quotes and "#" of its own. Returns
 * NULL for one that could be read in two ways.
 */
char *wifi_unquote(char *value, char error[MESSAGE_MAX]);

int wifi_check_name(const char *name, char error[MESSAGE_MAX]);
int wifi_check_passphrase(const char *passphrase, char error[MESSAGE_MAX]);

/* Also makes it upper case. */
int wifi_check_country(char *country, char error[MESSAGE_MAX]);

/* Returns the network's key in hex, to be freed. The passphrase itself is never stored. */
char *wifi_derive_key(const char *name, const char *passphrase);

/* Returns the key that @config has for this network, to be freed, or NULL. */
char *wifi_stored_key(const char *config, const char *name);

/* Returns the file, to be freed. @key is NULL for an open network. */
char *wifi_config(const char *name, const char *key, const char *country);

/* Returns what the image under @root lacks for Wi-Fi, or NULL. */
const char *wifi_missing(const char *root);

#endif /* WIFI_H */
