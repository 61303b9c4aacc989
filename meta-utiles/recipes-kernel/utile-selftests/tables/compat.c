// SPDX-License-Identifier: MIT
/* A 32-bit process has no room for an arena, so it gets no tiles. */
#include <elf.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "support/child.h"
#include "support/reach.h"

#define LOAD_ADDRESS 0x10000
#define CANNOT_RUN 255
#define IOCTL_32 54
#define PRCTL_32 172

struct program {
	Elf32_Ehdr header;
	Elf32_Phdr segment;
	uint32_t code[11];
	uint32_t first, second;
};

/* Exits with the error of @call(@first, @second, 0, 0, 0), which must not return more than 0. */
static struct program program_for(uint8_t call, uint32_t first, uint32_t second)
{
	return (struct program){
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = EM_ARM,
			.e_version = EV_CURRENT,
			.e_entry = LOAD_ADDRESS + offsetof(struct program, code),
			.e_phoff = offsetof(struct program, segment),
			.e_flags = EF_ARM_EABI_VER5,
			.e_ehsize = sizeof(Elf32_Ehdr),
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = LOAD_ADDRESS,
			.p_filesz = sizeof(struct program),
			.p_memsz = sizeof(struct program),
			.p_flags = PF_R | PF_X,
		},
		.code = {
			0xe59f0024, /* ldr r0, first */
			0xe59f1024, /* ldr r1, second */
			0xe3a02000, /* mov r2, #0 */
			0xe3a03000, /* mov r3, #0 */
			0xe3a04000, /* mov r4, #0 */
			0xe3a07000 | call, /* mov r7, #call */
			0xef000000, /* svc #0 */
			0xe2600000, /* rsb r0, r0, #0 */
			0xe3a070f8, /* mov r7, #__NR_exit_group */
			0xef000000, /* svc #0 */
			0xe7f000f0, /* udf */
		},
		.first = first,
		.second = second,
	};
}

/* The process has a tile and a root until its exec. */
static int error_in_32_bits(uint8_t call, uint32_t first, uint32_t second)
{
	const struct program program = program_for(call, first, second);
	const int fd = open_scratch_file();
	char *const argv[] = { "32-bit", NULL };
	struct child child;
	int status;

	CHECK_EQ(write(fd, &program, sizeof(program)), sizeof(program));
	if (child_fork(&child)) {
		tile_with_secret();
		CHECK_ERRNO(fexecve(fd, argv, argv + 1), ENOEXEC);
		_exit(CANNOT_RUN);
	}
	status = child_wait(&child);
	CHECK(WIFEXITED(status));
	if (WEXITSTATUS(status) == CANNOT_RUN)
		test_skip("this kernel runs no 32-bit programs");
	return WEXITSTATUS(status);
}

TEST(process_of_32_bits_is_refused)
{
	static const int ops[] = {
		UTILE_OP_CREATE,      UTILE_OP_CREATE_STACK,  UTILE_OP_CREATE_SANDBOX,
		UTILE_OP_CREATE_HEAP, UTILE_OP_CREATE_COMMON,
	};

	CHECK_EQ(error_in_32_bits(PRCTL_32, PR_GET_KEEPCAPS, 0), 0);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		test_context("operation %d", ops[i]);
		CHECK_EQ(error_in_32_bits(PRCTL_32, PR_UTILE, ops[i]), EOPNOTSUPP);
	}
}

TEST(rules_bind_a_program_of_32_bits)
{
	const int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);

	CHECK_OK(terminal);
	CHECK_EQ(error_in_32_bits(IOCTL_32, terminal, TIOCNXCL), 0);
	CHECK_OK(RESTRICT(IOCTL, device_rule("/dev/ptmx", TIOCEXCL, TIOCEXCL)));
	CHECK_EQ(error_in_32_bits(IOCTL_32, terminal, TIOCNXCL), EACCES);
	CHECK_EQ(error_in_32_bits(IOCTL_32, terminal, TIOCEXCL), 0);
}
