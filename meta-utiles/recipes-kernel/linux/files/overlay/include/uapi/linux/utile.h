/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Tiles: memory that is private to chosen threads of a process.
 *
 * Every operation is prctl(PR_UTILE, op, a, b, c). Arguments that an operation
 * does not use must be zero. A kernel without tiles answers EINVAL.
 */
#ifndef _UAPI_LINUX_UTILE_H
#define _UAPI_LINUX_UTILE_H

#include <linux/types.h>

/* An architecture that has tiles defines struct utile_regs. */
#if defined(__arm__)
#include <linux/utile_arm.h>
#elif defined(__aarch64__)
#include <linux/utile_arm64.h>
#endif

#define PR_UTILE		0x5554494c	/* "UTIL" */

/* Grows by one whenever a release adds to this file. */
#define UTILE_ABI_VERSION	4

/*				   a		b		c	result  */
#define UTILE_OP_VERSION	0  /*					version */
#define UTILE_OP_CREATE		1  /* name or 0				id      */
#define UTILE_OP_KILL		2  /* id					*/
#define UTILE_OP_LOCK		3  /* id					*/
#define UTILE_OP_UNLOCK		4  /* id				state   */
#define UTILE_OP_GET		5  /* id				state   */
#define UTILE_OP_MAP		6  /* id	map_attr	size		*/
#define UTILE_OP_UNMAP		7  /* id	address		length		*/
#define UTILE_OP_PROTECT	8  /* id	PROT_*				*/
#define UTILE_OP_TRANSFER	9  /* caps	count		tid		*/
#define UTILE_OP_REVOKE		10 /* caps	count		tid		*/
#define UTILE_OP_OFFER		11 /* caps	count				*/
#define UTILE_OP_SET_NAME	12 /* id	name				*/
#define UTILE_OP_GET_NAME	13 /* id	buffer		size		*/
#define UTILE_OP_STATS		14 /* stats_attr size				*/
#define UTILE_OP_LOCK_SET	15 /* ids	count				*/
#define UTILE_OP_UNLOCK_SET	16 /* ids	count				*/
#define UTILE_OP_CREATE_TAG	17 /* name or 0				id      */
#define UTILE_OP_CREATE_VIEW	18 /* name or 0				id      */
#define UTILE_OP_CREATE_STACK	19 /* name or 0				id      */
#define UTILE_OP_GRANT		20 /* caps	count		tid		*/
#define UTILE_OP_REVOKE_GRANT	21 /* caps	count		tid		*/
#define UTILE_OP_VIEW_ADD	22 /* caps	count		view		*/
#define UTILE_OP_VIEW_REMOVE	23 /* caps	count		view		*/
#define UTILE_OP_VIEW_GET	24 /* view	id			rights  */
#define UTILE_OP_SET_LABEL	25 /* target	label_attr	size		*/
#define UTILE_OP_GET_LABEL	26 /* target	label_attr	size		*/
#define UTILE_OP_SET_FORK	27 /* id	UTILE_FORK_*			*/
#define UTILE_OP_SET_OPTION	28 /* option	value				*/
#define UTILE_OP_GET_OPTION	29 /* option				value   */
#define UTILE_OP_DROP_ALL	30 /*						*/
#define UTILE_OP_SET_POLICY	31 /* name	text			repeat  */
#define UTILE_OP_OPEN_STACK	32 /* id					*/
#define UTILE_OP_CLOSE_STACK	33 /* id					*/
#define UTILE_OP_SEAL		34 /* id	gate_attr	size		*/
#define UTILE_OP_CALL		35 /* id	buffer		length	result  */
#define UTILE_OP_RETURN		36 /* result					*/
#define UTILE_OP_CREATE_SANDBOX	37 /* name or 0				id      */
#define UTILE_OP_ALLOW		38 /* id	system call	0 or 1		*/
#define UTILE_OP_RUN		39 /* id	run_attr	size	exit    */
#define UTILE_OP_COPY_IN	40 /* id	copy_attr	size		*/
#define UTILE_OP_COPY_OUT	41 /* id	copy_attr	size		*/
#define UTILE_OP_PROTECT_PAGES	42 /* id	map_attr	size		*/
#define UTILE_OP_REPORT		43 /* id	system call	pc		*/
#define UTILE_OP_CREATE_COMMON	44 /* name or 0	1 for a stack		id      */
#define UTILE_OP_GET_ALTSTACK	45 /*					flags   */
#define UTILE_OP_TALLY		46 /* UTILE_TALLY_* signed change		*/
#define UTILE_OP_CREATE_HEAP	47 /* name or 0				id      */
#define UTILE_OP_RELEASE_HEAP	48 /* id					*/
#define UTILE_OP_ADOPT_HEAP	49 /* id					*/
#define UTILE_OP_DISCARD	50 /* id	address		length		*/
#define UTILE_OP_RESTRICT	51 /* rules	count		UTILE_RESTRICT_* */

/* Rights. The first three have the values of PROT_READ, _WRITE and _EXEC. */
#define UTILE_READ		0x01
#define UTILE_WRITE		0x02
#define UTILE_EXEC		0x04
#define UTILE_ALLOC		0x08
#define UTILE_OWN		0x10

/* Rights on a tag. */
#define UTILE_PLUS		UTILE_ALLOC
#define UTILE_MINUS		UTILE_OWN

/* With UTILE_OWN, the rights on a view. */
#define UTILE_MEMBER		0x20

/* With UTILE_OWN, the rights on a gate or a sandbox. */
#define UTILE_CALL		0x40

/*
 * A state describes a tile as it was before the call: the caller's rights, whether
 * it had the tile unlocked, the tile's protection, which of the caller's rights to
 * read, write and execute the labels let it use, and the fork mode. Ignore other
 * bits.
 */
#define UTILE_STATE_RIGHTS	0x0fff
#define UTILE_STATE_UNLOCKED	0x1000
#define UTILE_STATE_PROT_SHIFT	16
#define UTILE_STATE_PROT	(7 << UTILE_STATE_PROT_SHIFT)
#define UTILE_STATE_ACCESS_SHIFT 20
#define UTILE_STATE_ACCESS	(7 << UTILE_STATE_ACCESS_SHIFT)
#define UTILE_STATE_FORK_SHIFT	24
#define UTILE_STATE_FORK	(3 << UTILE_STATE_FORK_SHIFT)

/* In place of a tid, for UTILE_OP_REVOKE. The first is a label's target too. */
#define UTILE_SELF		0
#define UTILE_OTHER_THREADS	(-1)

/* In place of a view's id: the view that every thread is in. */
#define UTILE_PROCESS		(-2)

/* Kinds of label. */
#define UTILE_SECRECY		0
#define UTILE_INTEGRITY		1

/* What the child of a fork gets of a tile. */
#define UTILE_FORK_ABSENT	0
#define UTILE_FORK_WIPE		1
#define UTILE_FORK_COPY		2

/* Options of a process. A greater value is a stricter one. */
#define UTILE_OPT_VIOLATION	0	/* UTILE_VIOLATION_* */
#define UTILE_OPT_SIGNAL_FLOW	1	/* 0 or 1 */
#define UTILE_OPT_LOCKDOWN	2	/* 0 or 1 */

#define UTILE_VIOLATION_AUDIT		0
#define UTILE_VIOLATION_SIGNAL		1
#define UTILE_VIOLATION_KILL_THREAD	2
#define UTILE_VIOLATION_KILL_PROCESS	3

/* Of the caller's alternate signal stack: it is on it, and it has SS_AUTODISARM. */
#define UTILE_ALTSTACK_ON	0x1
#define UTILE_ALTSTACK_DISARMS	0x2

/* What a process counts for monitors. */
#define UTILE_TALLY_KEYS		0
#define UTILE_TALLY_KEYS_OUTSIDE	1
#define UTILE_TALLY_EXPORTS		2
#define UTILE_TALLY_THREADS_CHOSEN	3
#define UTILE_TALLY_POLICY_MISSING	4

/* Tags in one label. */
#define UTILE_LABEL_MAX		16

/* Bytes in a name, with its terminator. */
#define UTILE_NAME_MAX		32

/* Bytes in the text of a policy, with its terminator. */
#define UTILE_POLICY_TEXT_MAX	2048

/* Stacks of one gate. */
#define UTILE_GATE_STACKS_MAX	32

/* Capabilities, or ids, in one call. */
#define UTILE_CAPS_MAX		1024

/**
 * struct utile_cap_attr - rights on one tile
 * @id: the tile
 * @rights: UTILE_READ and so on
 */
struct utile_cap_attr {
	__s32 id;
	__u32 rights;
};

/**
 * struct utile_map_attr - argument of UTILE_OP_MAP and _PROTECT_PAGES; may grow at its end
 * @addr: to map, a hint or 0 on the way in, and the mapping's address on the way out;
 *	to protect, the first page
 * @len: bytes, rounded up to whole pages
 * @prot: PROT_NONE, or PROT_READ with PROT_WRITE, PROT_EXEC or both
 * @flags: must be 0
 */
struct utile_map_attr {
	__aligned_u64 addr;
	__aligned_u64 len;
	__u32 prot;
	__u32 flags;
};

/* What UTILE_OP_SET_LABEL does with its tags. */
#define UTILE_LABEL_REPLACE	0
#define UTILE_LABEL_ADD		1
#define UTILE_LABEL_REMOVE	2

/**
 * struct utile_label_attr - argument of UTILE_OP_*_LABEL; may grow at its end
 * @kind: UTILE_SECRECY or UTILE_INTEGRITY
 * @change: UTILE_LABEL_*; must be 0 to get a label
 * @count: tags in use
 * @tags: in any order on the way in, ascending on the way out
 */
struct utile_label_attr {
	__u32 kind;
	__u32 change;
	__u32 count;
	__s32 tags[UTILE_LABEL_MAX];
};

/**
 * struct utile_stats_attr - counters of the calling process; may grow at its end
 * @tiles: live tiles
 * @mapped_bytes: memory mapped in them
 * @resident_bytes: the part of it that has been touched
 * @hits: unlocks that found their tile in a domain
 * @misses: times that a tile had to be loaded into a domain
 * @evictions: misses that took the domain from another tile
 * @mode_switches: times that a tile changed hands between threads with
 *	different rights
 * @violations: accesses that were denied
 */
struct utile_stats_attr {
	__aligned_u64 tiles;
	__aligned_u64 mapped_bytes;
	__aligned_u64 resident_bytes;
	__aligned_u64 hits;
	__aligned_u64 misses;
	__aligned_u64 evictions;
	__aligned_u64 mode_switches;
	__aligned_u64 violations;
};

/**
 * struct utile_gate_attr - argument of UTILE_OP_SEAL; may grow at its end
 * @entry: the function, whose arguments are @data and the caller's buffer and length
 * @exit: where the function returns to; it passes the result to UTILE_OP_RETURN
 * @data: an address for the function's own use
 * @stack: the stack pointer for the first stack, which is in the tile
 * @tls: the thread pointer for that stack
 * @stride: added to @stack and @tls for each further stack
 * @nr_stacks: so many threads can be inside at once, and more wait
 * @flags: must be 0
 */
struct utile_gate_attr {
	__aligned_u64 entry;
	__aligned_u64 exit;
	__aligned_u64 data;
	__aligned_u64 stack;
	__aligned_u64 tls;
	__aligned_u64 stride;
	__u32 nr_stacks;
	__u32 flags;
};

/**
 * struct utile_copy_attr - argument of UTILE_OP_COPY_*; may grow at its end
 * @inside: an address in the sandbox
 * @outside: an address of the caller's
 * @len: bytes to copy
 */
struct utile_copy_attr {
	__aligned_u64 inside;
	__aligned_u64 outside;
	__aligned_u64 len;
};

/* Why UTILE_OP_RUN has returned. Running the same registers again goes on from there. */
#define UTILE_EXIT_SYSCALL	1	/* not an allowed one; the pc is after it */
#define UTILE_EXIT_INTERRUPT	2	/* the caller had a signal to take */
#define UTILE_EXIT_FAULT	3
#define UTILE_EXIT_DEADLINE	4

/* What a set of rules is about: one of these or both. The rest stays as it was. */
#define UTILE_RESTRICT_CONNECT	0x1
#define UTILE_RESTRICT_IOCTL	0x2
/* Record what the set does not list, and allow it. */
#define UTILE_RESTRICT_AUDIT	0x4

/* Kinds of rule.		   names			numbers */
#define UTILE_RULE_IPV4		0 /* an address			ports */
#define UTILE_RULE_IPV6		1 /* an address			ports */
#define UTILE_RULE_UNIX		2 /* a path, or "@" and a name	0 */
#define UTILE_RULE_SOCKET	3 /* nothing			AF_* or UTILE_SOCKET_* */
#define UTILE_RULE_DEVICE	4 /* a path			commands */

/* IP sockets that can reach more than the address which the kernel is shown. */
#define UTILE_SOCKET_RAW	256
#define UTILE_SOCKET_SCTP	257

/* Rules in one set, and sets that bind one process. */
#define UTILE_RULES_MAX		1024
#define UTILE_RULE_SETS_MAX	16

/* Bytes in a rule's name, with the terminator that the kernel adds. */
#define UTILE_RULE_NAME_MAX	256

/**
 * struct utile_rule_attr - something that a process may reach; unused fields must be 0
 * @kind: UTILE_RULE_*
 * @length: the leading bits of @address that count, or the bytes of @name
 * @first: the least number that the rule allows
 * @last: the greatest
 * @address: in network order
 * @name: a pointer. A "*" at the name's end stands for any text.
 */
struct utile_rule_attr {
	__u32 kind;
	__u32 length;
	__u32 first;
	__u32 last;
	__u8 address[16];
	__aligned_u64 name;
};

#ifdef utile_regs
/**
 * struct utile_run_attr - argument of UTILE_OP_RUN; may grow at its end
 * @deadline_ns: a time of CLOCK_MONOTONIC, or 0 for none
 * @shared: a tile that the sandbox may read and write as the caller now may, or 0
 * @flags: must be 0
 * @signal: out: for UTILE_EXIT_FAULT, the signal that a program would have got
 * @code: out: its si_code
 * @addr: out: its si_addr; for another exit with a deadline, the length of the run in ns
 * @regs: in and out
 */
struct utile_run_attr {
	__aligned_u64 deadline_ns;
	__s32 shared;
	__u32 flags;
	__s32 signal;
	__s32 code;
	__aligned_u64 addr;
	struct utile_regs regs;
};
#endif

#endif /* _UAPI_LINUX_UTILE_H */
