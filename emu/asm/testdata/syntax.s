# What people write, in the syntax that GNU as shares.
	.machine cell
	.set	count, 5
	limit = 3
	.equ	mask, 0xFF00
	.equiv	later, words + 8

start:	ADD	R3, %r4, 5; Mr. r3,r4 /* a comment
	of two lines */
	lwz	r3, (4 + count * 4)(sp)
	lfd	f1, -8(%r1)
	ld	r4, words@l(r3)
	lis	r3, words+0x8000@ha
	lis	r3, (words + 4)@h
	addi	r3, r3, words@l+0x8000
	ori	r3, r3, later@l
	li	r6, 0xFFFF8000
	li	r6, 0x18000@l
	li	r7, end - start
	li	r8, 'a'
	la	r3, 16(r1)
	la	r3, 0(r4)
	la	r3, (8 + 4)(0)
	cmpwi	cr7, r3, -1
	crxor	4*cr1+eq, so, 4*cr7+lt
	mtspr	ctr, r3
	mfspr	r3, lr
	mtcrf	0x80, r3
	rlwinm	r3, r4, 8, mask
	vaddfp	v1, v2, 3
1:	bdnz	1b
	b	1f
1:	bne+	cr1, 1b
	beq-	.+8
10:	bl	10b
	.machine push
	.machine ppc
2:	bne+	2b
	bne-	2b
	bne+	2f
	beqlr+
	bdnz-	2f
2:	mtcrf	0x80, r3
	.machine pop
	.p2align 4,,4
	.balign	16
	nop
	.align	6
end:	blr

	.macro	pair first:req, second=7, rest:vararg
	.long	\first, \second
	.ifnb	\rest
	pair	\rest
	.exitm
	.endif
item\@:	.long	item\@ - words
	.endm

	.macro	define name size
	.macro	emit_\name value
\name\()_at: .fill 2, \size, \value
	.endm
	.endm

	.data
words:	.long	1 + 2 * 3, 1 << 2 + 1, 6 & 3 + 1, 1 | 2 * 4, -7 / 2, -7 % 2, ~5 ^ 1, !0, !7, 5 ! 2
	.long	1 < 2, 2 <= 1, 1 == 1, 1 != 1, 1 <> 2, 2 > 1 + 1, 1 && 2, 0 || 0, 1 || 0 && 0
	.long	010, 0b101, 0XfF, '#', '\n', ';, end - ., (end - start) / 4, forward * 2
	.quad	-1 >> 1, 0xFFFFFFFFFFFFFFFF, 10ULL
	.short	-32768, 65535, words@l
	.word	1
	.byte	-128, 255
	.ascii	"a\\b\"\t\101\x41", "two" "parts"
	.asciz	"", "/* kept */"
	.string16 "wide"
	.balign	8, 0xEE
	.float	1.5, -0.0, 0f1e-45, 3.4e38, inf, nan
	.double	0.1, -1e308, 5e-324, 7, nan
	.uleb128 0, 127, 128, 624485
	.sleb128 -1, 63, 64, -64, -65, -123456
	.space	3, 0x55
	.zero	2
	.fill	2, 8, 0x11223344
	.align	2
	pair	1
	pair	2, 3, 4, 5, 6
	pair	second=8, first=9
	pair	"1 + 1" 3
	define	three, 3
	emit_three 0xABCDEF
	.set	n, 0
	.rept	limit
	.rept	2
	.byte	n
	.set	n, n + 1
	.endr
	.endr
	.irp	size, byte, short
	.\size	1
	.endr
	.irpc	digit, 123
	.byte	\digit
	.endr
	.if	limit > 3
	.if	undefined
	.endif
	.elseif	limit == 3
	.byte	0xA1
	.else
	.error	"not reached"
	.endif
	.ifdef	count
	.ifndef	forward
	.ifc	a, a
	.ifnes	"a", "b"
	.byte	0xA2
	.endif; .endif; .endif; .endif
	.org	0x200, 0x77
	. = . + 4
	.pushsection .rodata.strings, "a"
text:	.string	"elsewhere"
	.popsection
	.long	text
	.section .text.cold, "ax", @progbits
	b	start
	.previous
	.long	buffer
	.section .bss
buffer:	.skip	64
	forward = 21
	.end
	never read
