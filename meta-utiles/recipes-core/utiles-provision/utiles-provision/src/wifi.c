// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include <openssl/evp.h>

#include "encoding.h"
#include "syntax.h"
#include "wifi.h"

/* IEEE 802.11 fixes these. */
#define NAME_BYTES_MAX 32
#define PASSPHRASE_MIN 8
#define PASSPHRASE_MAX 63
#define KEY_BYTES      32
#define KEY_DIGITS     (2 * KEY_BYTES)
#define KEY_ROUNDS     4096

/* U+2000 to U+203F */
#define TYPOGRAPHIC "\xe2\x80"

/* ISO 3166-1 */
static const char countries[] =
	"AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN "
	"BO BQ BR BS BT BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ "
	"DE DJ DK DM DO DZ EC EE EG EH ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL "
	"GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO IQ IR IS IT JE JM "
	"JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME "
	"MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP "
	"NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD "
	"SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO "
	"TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW";

/* TextEdit turns the first two pairs into the others as one types. */
static const struct quotes {
	const char *open, *close;
} quotes[] = {
	{ "\"", "\"" },
	{ "'", "'" },
	{ TYPOGRAPHIC "\x9c", TYPOGRAPHIC "\x9d" },
	{ TYPOGRAPHIC "\x98", TYPOGRAPHIC "\x99" },
	{ TYPOGRAPHIC "\x9e", TYPOGRAPHIC "\x9c" },
	{ NULL, NULL },
};

/* The value runs to the last closing quote that has nothing but a comment after it. */
static char *between(char *start, const char *close, char error[MESSAGE_MAX])
{
	char *end = NULL;

	for (char *at = start; (at = strstr(at, close)); at++) {
		const char *after = at + strlen(close);
		size_t spaces = strspn(after, " \t");

		if (!*after || (spaces && is_comment(after + spaces)))
			end = at;
	}
	if (!end) {
		set_error(error, "the value starts with a quote but does not end with one; if the "
				 "quote is part of it, put \"...\" round the whole value");
		return NULL;
	}
	*end = '\0';
	return start;
}

char *wifi_unquote(char *value, char error[MESSAGE_MAX])
{
	for (const struct quotes *pair = quotes; pair->open; pair++)
		if (starts_with(value, pair->open))
			return between(value + strlen(pair->open), pair->close, error);

	for (const char *at = value; (at = strpbrk(at, "#;")); at++) {
		if (isblank((unsigned char)(at == value ? at[1] : at[-1]))) {
			set_error(error,
				  "\"%c\" may or may not start a comment here; put \"...\" round "
				  "the value",
				  *at);
			return NULL;
		}
	}
	return value;
}

static int check_characters(const char *text, char error[MESSAGE_MAX])
{
	if (strchr(text, '\t'))
		return FAIL(error, "the value has a tab in it");
	if (!encoding_is_printable(text))
		return FAIL(error, "the value has a character that cannot be read for certain; save "
				   "the file as UTF-8, not as ANSI");
	return 0;
}

int wifi_check_name(const char *name, char error[MESSAGE_MAX])
{
	if (!*name || strlen(name) > NAME_BYTES_MAX)
		return FAIL(error, "a network's name has from 1 to %d bytes", NAME_BYTES_MAX);
	return check_characters(name, error);
}

static bool is_key(const char *text)
{
	return strlen(text) == KEY_DIGITS && !text[strspn(text, "0123456789abcdefABCDEF")];
}

int wifi_check_passphrase(const char *passphrase, char error[MESSAGE_MAX])
{
	size_t length = strlen(passphrase);

	if (strstr(passphrase, TYPOGRAPHIC))
		return FAIL(error, "the passphrase has a curly quote, a long dash or the like, which "
				   "editors put in for plain ones; turn off smart quotes and "
				   "dashes, and type it again");
	if (!is_key(passphrase) && (length < PASSPHRASE_MIN || length > PASSPHRASE_MAX))
		return FAIL(error,
			    "the passphrase is too %s: it has from %d to %d characters, or is "
			    "\"none\", without quotes, for an open network",
			    length < PASSPHRASE_MIN ? "short" : "long", PASSPHRASE_MIN,
			    PASSPHRASE_MAX);
	return check_characters(passphrase, error);
}

int wifi_check_country(char *country, char error[MESSAGE_MAX])
{
	for (char *c = country; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	if (strlen(country) != 2 || strchr(country, ' ') || !strstr(countries, country))
		return FAIL(error, "give the country's two-letter ISO code, such as US, DE, or GB for "
				   "the United Kingdom");
	return 0;
}

static char *to_hex(const void *data, size_t size)
{
	char *text = must(calloc(2 * size + 1, 1));

	for (size_t i = 0; i < size; i++)
		(void)sprintf(text + 2 * i, "%02x", ((const unsigned char *)data)[i]);
	return text;
}

char *wifi_derive_key(const char *name, const char *passphrase)
{
	unsigned char key[KEY_BYTES];

	if (is_key(passphrase))
		return must(strdup(passphrase));
	if (!PKCS5_PBKDF2_HMAC_SHA1(passphrase, -1, (const void *)name, (int)strlen(name),
				    KEY_ROUNDS, sizeof(key), key)) {
		log_error("OpenSSL cannot derive the Wi-Fi key");
		exit(EXIT_FAILURE);
	}
	return to_hex(key, sizeof(key));
}

char *wifi_stored_key(const char *config, const char *name)
{
	char *hex = to_hex(name, strlen(name)), *line = format_text("\tssid=%s\n", hex);
	const char *key = strstr(config, line) ? strstr(config, "\tpsk=") : NULL;

	free(line);
	free(hex);
	return key ? must(strndup(key + strlen("\tpsk="), KEY_DIGITS)) : NULL;
}

/* In hex, nothing that the user wrote can be taken for syntax. scan_ssid finds a hidden network. */
char *wifi_config(const char *name, const char *key, const char *country)
{
	char *hex = to_hex(name, strlen(name));
	char *config = format_text(
		"country=%s\nnetwork={\n\tssid=%s\n\tscan_ssid=1\n\tkey_mgmt=%s%s\n}\n", country, hex,
		key ? "WPA-PSK WPA-PSK-SHA256\n\tproto=RSN\n\tieee80211w=1\n\tpsk=" : "NONE",
		key ? key : "");

	free(hex);
	return config;
}

static bool is_installed(const char *root, const char *pattern)
{
	char *path = format_text("%s%s", root, pattern);
	glob_t found;
	int result = glob(path, GLOB_NOSORT, NULL, &found);

	globfree(&found);
	free(path);
	return result == 0;
}

const char *wifi_missing(const char *root)
{
	bool program = is_installed(root, "/usr/sbin/wpa_supplicant");

	if (is_installed(root, "/usr/lib/firmware/brcm/brcmfmac*"))
		return program ? NULL : "wpa_supplicant";
	return program ? "the firmware of the Pi's Wi-Fi chip" :
			 "wpa_supplicant and the firmware of the Pi's Wi-Fi chip";
}
