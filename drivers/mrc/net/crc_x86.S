/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * CRC-32 by carry-less multiplication, with a copy on the way.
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
.Lby_64_bytes:
	.quad 0x154442bd4, 0x1c6e41596
.Lby_32_bytes:
	.quad 0x0f1da05aa, 0x15a546366
.Lby_16_bytes:
	.quad 0x1751997d0, 0x0ccaa009e
.Lx_to_the_64:
	.quad 0x163cd6124, 0
.Lpolynomial_and_reciprocal:
	.quad 0x1db710641, 0x1f7011641
.Llow_word:
	.quad 0xffffffff, 0
/* From offset N, this moves the first N bytes of a register to its end, behind zeros. */
.Lshifts:
	.fill 16, 1, 0x80
	.byte 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

#define CRC %edi
#define TO %rsi
#define FROM %rdx
#define LEFT %rcx

/* Reads the next bytes into these registers, once, and copies them if there is a TO. */
.macro take move, width, registers:vararg
	.set taken, 0
	.irp register, \registers
	\move taken(FROM), \register
	.set taken, taken + \width
	.endr
	add $taken, FROM
	sub $taken, LEFT
	test TO, TO
	jz .Ltaken\@
	.set taken, 0
	.irp register, \registers
	\move \register, taken(TO)
	.set taken, taken + \width
	.endr
	add $taken, TO
.Ltaken\@:
.endm

/* Both add \sum, multiplied by the powers in register 8, to \next, and leave that in \sum. */
.macro fold_16 sum, next
	movdqa \sum, %xmm9
	pclmulqdq $0x00, %xmm8, %xmm9
	pclmulqdq $0x11, %xmm8, \sum
	pxor \next, %xmm9
	pxor %xmm9, \sum
.endm

.macro fold_32 sum, next
	vpclmulqdq $0x00, %ymm8, \sum, %ymm9
	vpclmulqdq $0x11, %ymm8, \sum, \sum
	vpxor \next, %ymm9, %ymm9
	vpxor %ymm9, \sum, \sum
.endm

/* The last two need the sum in %xmm0, and .Lby_16_bytes in %xmm8. */
.macro fold_what_is_left
	jmp .Ltest\@
.Lblock\@:
	take movdqu, 16, %xmm4
	fold_16 %xmm0, %xmm4
.Ltest\@:
	test LEFT, LEFT
	jnz .Lblock\@
.endm

.macro return_crc
	/* From 128 bits to 96, and to 64. */
	movdqa .Llow_word(%rip), %xmm2
	movdqa %xmm0, %xmm1
	pclmulqdq $0x10, %xmm8, %xmm1
	psrldq $8, %xmm0
	pxor %xmm1, %xmm0
	movdqa %xmm0, %xmm1
	pand %xmm2, %xmm1
	pclmulqdq $0x00, .Lx_to_the_64(%rip), %xmm1
	psrldq $4, %xmm0
	pxor %xmm1, %xmm0

	/* Barrett's division: the reciprocal gives the quotient, and that the remainder. */
	movdqa %xmm0, %xmm1
	pand %xmm2, %xmm1
	pclmulqdq $0x10, .Lpolynomial_and_reciprocal(%rip), %xmm1
	pand %xmm2, %xmm1
	pclmulqdq $0x00, .Lpolynomial_and_reciprocal(%rip), %xmm1
	pxor %xmm1, %xmm0
	movq %xmm0, %rax
	shr $32, %rax
	RET
.endm

	.text
SYM_FUNC_START(mrc_crc_pclmul)
	take movdqu, 16, %xmm0
	movd CRC, %xmm4
	pxor %xmm4, %xmm0
	movdqa .Lby_16_bytes(%rip), %xmm8
	cmp $112, LEFT
	jb 2f

	/* Four sums at once hide the multiplier's latency. */
	take movdqu, 16, %xmm1, %xmm2, %xmm3
	movdqa .Lby_64_bytes(%rip), %xmm8
1:	take movdqu, 16, %xmm4, %xmm5, %xmm6, %xmm7
	fold_16 %xmm0, %xmm4
	fold_16 %xmm1, %xmm5
	fold_16 %xmm2, %xmm6
	fold_16 %xmm3, %xmm7
	cmp $64, LEFT
	jae 1b

	movdqa .Lby_16_bytes(%rip), %xmm8
	fold_16 %xmm0, %xmm1
	fold_16 %xmm0, %xmm2
	fold_16 %xmm0, %xmm3
2:	fold_what_is_left
	return_crc
SYM_FUNC_END(mrc_crc_pclmul)

SYM_FUNC_START(mrc_crc_vpclmul)
	take vmovdqu, 32, %ymm0, %ymm1, %ymm2, %ymm3
	vmovd CRC, %xmm4
	vpxor %ymm4, %ymm0, %ymm0

	vbroadcasti128 .Lby_128_bytes(%rip), %ymm8
	jmp 2f
1:	take vmovdqu, 32, %ymm4, %ymm5, %ymm6, %ymm7
	fold_32 %ymm0, %ymm4
	fold_32 %ymm1, %ymm5
	fold_32 %ymm2, %ymm6
	fold_32 %ymm3, %ymm7
2:	cmp $128, LEFT
	jae 1b

	vbroadcasti128 .Lby_64_bytes(%rip), %ymm8
	fold_32 %ymm0, %ymm2
	fold_32 %ymm1, %ymm3
	vbroadcasti128 .Lby_32_bytes(%rip), %ymm8
	fold_32 %ymm0, %ymm1
	vextracti128 $1, %ymm0, %xmm1
	vzeroupper
	movdqa .Lby_16_bytes(%rip), %xmm8
	fold_16 %xmm0, %xmm1
	fold_what_is_left
	return_crc
SYM_FUNC_END(mrc_crc_vpclmul)

#define MASK %rsi

/* The odd bytes are taken first, because zeros before them change nothing. */
SYM_FUNC_START(mrc_crc_pclmul_masked)
	lea -1(LEFT), %rax
	and $15, %eax
	inc %eax
	movdqu (FROM), %xmm0
	movdqu (MASK), %xmm4
	por %xmm4, %xmm0
	movd CRC, %xmm4
	pxor %xmm4, %xmm0
	lea .Lshifts(%rip), %r8
	movdqu (%r8, %rax), %xmm4
	pshufb %xmm4, %xmm0
	movdqa .Lby_16_bytes(%rip), %xmm8
	jmp 2f
1:	movdqu (FROM, %rax), %xmm4
	movdqu (MASK, %rax), %xmm5
	por %xmm5, %xmm4
	fold_16 %xmm0, %xmm4
	add $16, %rax
2:	cmp LEFT, %rax
	jb 1b
	return_crc
SYM_FUNC_END(mrc_crc_pclmul_masked)
