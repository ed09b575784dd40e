/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * CRC-32 by carry-less multiplication, 32 bytes to an instruction, with a copy on the way.
 *
 * The two halves of 16 bytes, each multiplied by a power of x modulo the CRC's polynomial,
 * can be added to the 16 bytes that come N bits later without a change to the CRC. The
 * powers are N + 32 and N - 32. Each constant is bit-reversed, and shifted left by one.
 */

#include <linux/linkage.h>

	.section .rodata
	.balign 16
.Lby_128_bytes:
	.quad 0x1e88ef372, 0x14a7fe880
.Lby_32_bytes:
	.quad 0x0f1da05aa, 0x15a546366
.Lby_16_bytes:
	.quad 0x1751997d0, 0x0ccaa009e

#define TO %rsi
#define FROM %rdx
#define LEFT %rcx
#define POWERS %ymm8

/* Adds \sum, multiplied by the powers, to \next, and leaves the result in \sum. */
.macro fold sum, next, powers=POWERS, spare=%ymm9
	vpclmulqdq $0x00, \powers, \sum, \spare
	vpclmulqdq $0x11, \powers, \sum, \sum
	vpxor \next, \spare, \spare
	vpxor \spare, \sum, \sum
.endm

/* Reads the next bytes into these registers, once, and copies them if there is a TO. */
.macro take registers:vararg
	.set taken, 0
	.irp register, \registers
	vmovdqu taken(FROM), \register
	.set taken, taken + 32
	.endr
	add $taken, FROM
	sub $taken, LEFT
	test TO, TO
	jz .Ltaken\@
	.set taken, 0
	.irp register, \registers
	vmovdqu \register, taken(TO)
	.set taken, taken + 32
	.endr
	add $taken, TO
.Ltaken\@:
.endm

	.text
SYM_FUNC_START(mrc_crc_vpclmul)
	take %ymm0, %ymm1, %ymm2, %ymm3
	vmovd %edi, %xmm4
	vpxor %ymm4, %ymm0, %ymm0

	/* Four sums at once hide the multiplier's latency. */
	vbroadcasti128 .Lby_128_bytes(%rip), POWERS
	jmp 2f
1:	take %ymm4, %ymm5, %ymm6, %ymm7
	fold %ymm0, %ymm4
	fold %ymm1, %ymm5
	fold %ymm2, %ymm6
	fold %ymm3, %ymm7
2:	cmp $128, LEFT
	jae 1b

	vbroadcasti128 .Lby_32_bytes(%rip), POWERS
	fold %ymm0, %ymm1
	fold %ymm0, %ymm2
	fold %ymm0, %ymm3
	jmp 4f
3:	take %ymm4
	fold %ymm0, %ymm4
4:	test LEFT, LEFT
	jnz 3b

	vextracti128 $1, %ymm0, %xmm1
	vmovdqa .Lby_16_bytes(%rip), %xmm8
	fold %xmm0, %xmm1, %xmm8, %xmm9
	vmovdqu %xmm0, (%r8)
	vzeroupper
	RET
SYM_FUNC_END(mrc_crc_vpclmul)
