// SPDX-License-Identifier: MIT
/*
 * usage: add-radio old|new
 *
 * Adds a simulated radio. An old one has the ciphers that brcmfmac gives for a Pi 3 B's chip, and
 * so cannot protect management frames.
 */
#include <err.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>

#include <linux/genetlink.h>

/* From mac80211_hwsim.h, which Linux does not install */
#define HWSIM_CMD_NEW_RADIO       4
#define HWSIM_ATTR_CIPHER_SUPPORT 24

struct message {
	struct nlmsghdr header;
	union {
		struct nlmsgerr ack;
		struct {
			struct genlmsghdr command;
			struct nlattr attribute;
			char data[4096];
		};
	};
};

static void ask(struct message *message, int family, int command, int attribute, const void *data,
		size_t size)
{
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);

	*message = (struct message){
		.header.nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN + NLA_HDRLEN + size),
		.header.nlmsg_type = family,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK,
		.command = { .cmd = command, .version = 1 },
		.attribute = { NLA_HDRLEN + size, attribute },
	};
	memcpy(message->data, data, size);
	if (fd < 0 || send(fd, message, message->header.nlmsg_len, 0) < 0 ||
	    recv(fd, message, sizeof(*message), 0) < 0)
		err(1, "netlink");
	if (message->header.nlmsg_type == NLMSG_ERROR && message->ack.error < 0)
		errx(1, "command %d: %s", command, strerror(-message->ack.error));
}

int main(int argc, char **argv)
{
	/* WEP-40, WEP-104, TKIP, CCMP, and AES-CMAC for management frames */
	static const uint32_t ciphers[] = { 0xfac01, 0xfac05, 0xfac02, 0xfac04, 0xfac06 };
	int old = argc > 1 && strcmp(argv[1], "old") == 0;
	static const char name[] = "MAC80211_HWSIM";
	struct message message;
	struct nlattr *at = &message.attribute;

	ask(&message, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME, name, sizeof(name));
	while (at->nla_type != CTRL_ATTR_FAMILY_ID)
		at += NLA_ALIGN(at->nla_len) / sizeof(*at);
	ask(&message, *(uint16_t *)(at + 1), HWSIM_CMD_NEW_RADIO, HWSIM_ATTR_CIPHER_SUPPORT, ciphers,
	    sizeof(ciphers) - (old ? sizeof(*ciphers) : 0));
	return 0;
}
