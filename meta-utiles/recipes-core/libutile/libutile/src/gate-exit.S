/* SPDX-License-Identifier: MIT */
/* Where a gate's function returns to. The kernel restores every register of the caller's. */
#include <asm/unistd.h>

#include "gate-exit.h"

	.syntax	unified
	.arm
	.text

	/* It has no caller for an exception to reach. */
	.fnstart
	.cantunwind
	nop

	.globl	gate_exit
	.hidden	gate_exit
	.type	gate_exit, %function
gate_exit:
	mov	r2, r0
	ldr	r0, =GATE_PRCTL
	mov	r1, #GATE_OP_RETURN
	mov	r3, #0
	mov	r4, #0
	mov	r7, #__NR_prctl
	svc	#0
	udf	#0
	.fnend
	.size	gate_exit, . - gate_exit

	.section .note.GNU-stack, "", %progbits
