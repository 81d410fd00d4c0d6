# How records leave the guest; package selflog describes the text. No thread ever
# waits for another here, since that one may be suspended or of a lower priority.

	.set	FIRST_BATCHES, 200	# are of one chunk each, so that a title that crashes early loses nothing

	# Xenia mistranslates lwarx and stwcx. where it can see an operand to be constant. A zero follows each label.
	.macro	unforeseen label
	la	r10, \label
	lwz	r3, 4(r10)
	add	r10, r10, r3
	.endm

	.text

# Starts a record of the type in r3.
open:	mr	r8, r3
	li	r9, 0
# Starts a chunk with the number in r8. r9 is 1 if it goes on with a record.
reopen:	addi	r30, r1, CHUNK - 1
	li	r29, 0
	xoris	r3, r28, STACK_BIAS >> 16
	rotlwi	r3, r3, 32 - STACK_ROTATION
	sldi	r3, r3, 1
	or	r3, r3, r9
	mflr	r7
	bl	number
	mtlr	r7
	cmpwi	r9, 0
	bnelr
	mr	r3, r8
	b	number
	.long	0

# Writes r3. It changes only r3 and r4.
number:	cmpldi	r3, 32
	blt	1f
	clrldi	r4, r3, 59
	srdi	r3, r3, 5
	addi	r4, r4, DIGIT
	add	r29, r29, r4
	stbu	r4, 1(r30)
	b	number
1:	addi	r4, r3, LAST_DIGIT
	add	r29, r29, r4
	stbu	r4, 1(r30)
	blr

# Makes room for some more numbers.
room:	addi	r0, r1, CHUNK_FULL
	cmplw	r30, r0
	bltlr
	li	r4, 0
	li	r5, CHUNK_GOES_ON
	b	commit
	.long	0

# Ends a record. If r4 is not 0, all that is logged so far is printed.
close:	li	r5, CHUNK_ENDS
commit:	keep	LR_CHUNK
	ori	r8, r4, UNBUFFERED
	andi.	r3, r29, CHECK_MASK
	bl	number
	stbu	r5, 1(r30)
	mr	r29, r5
	unforeseen lock
	lwarx	r3, 0, r10
	stwcx.	r1, 0, r10
	bne	contended
	cmpwi	r3, 0
	bne	contended
	lwsync

	la	r10, state
	lwz	r3, 0(r10)
	clrlwi	r4, r3, 32 - LENGTH_BITS
	la	r7, batch + HEADER_SIZE - 8
	add	r7, r7, r4
	addi	r5, r1, CHUNK - 8
	subf	r6, r5, r30
	addi	r6, r6, -7		# the chunk's length
	add	r3, r3, r6
	add	r4, r4, r6
1:	ldu	r0, 8(r5)
	stdu	r0, 8(r7)
	addi	r6, r6, -8
	cmpwi	r6, 0
	bgt	1b
	lwsync
	stw	r3, 0(r10)
	cmpwi	r8, 0
	bne	1f
	srwi	r0, r3, LENGTH_BITS
	cmplwi	r0, FIRST_BATCHES
	blt	1f
	cmplwi	r4, BATCH
	blt	2f
1:	la	r9, batch
	add	r30, r9, r4
	addi	r30, r30, HEADER_SIZE - 1
	li	r4, LINE_BATCH
	bl	print
	la	r10, state
	lwz	r3, 0(r10)
	ori	r3, r3, (1 << LENGTH_BITS) - 1
	addi	r3, r3, 1
	stw	r3, 0(r10)
2:	lwsync
	li	r0, 0
	la	r10, lock
	stw	r0, 0(r10)
	b	committed

# Another thread has the batch. Print a copy of it, unless that has been done, and then the chunk alone.
contended:
	la	r10, state
	lwz	r3, 0(r10)
	lwz	r4, 4(r10)
	stw	r3, LR_LOAD(r1)
	cmpw	r3, r4
	beq	1f
	lwsync
	bl	print_copy
	lwz	r3, LR_LOAD(r1)
	la	r10, state
	stw	r3, 4(r10)
1:	addi	r9, r1, LINE
	li	r4, LINE_ALONE
	bl	print
	unforeseen alone
1:	lwarx	r3, 0, r10
	addi	r3, r3, 1
	stwcx.	r3, 0, r10
	bne	1b
committed:
	lwz	r0, LR_CHUNK(r1)
	mtlr	r0
	cmpwi	r29, CHUNK_ENDS
	beqlr
	li	r9, 1
	b	reopen
	.long	0

# Writes at r9 the header of a line of the kind in r4, with the state in r3.
header:	la	r10, marker
	ld	r0, 0(r10)
	std	r0, 0(r9)
	addi	r5, r9, 7
	clrldi	r3, r3, 32
	sldi	r3, r3, KIND_BITS
	or	r3, r3, r4
	la	r10, alone
	.rept	2
	li	r0, 7
	mtctr	r0
1:	clrldi	r4, r3, 59
	srdi	r3, r3, 5
	addi	r4, r4, DIGIT
	stbu	r4, 1(r5)
	bdnz	1b
	li	r4, LAST_DIGIT
	stbu	r4, 1(r5)
	lwz	r3, 0(r10)
	.endr
	blr

# Prints the line from r9 to r30, of the kind in r4, with the state in r3.
print:	keep	LR_KERNEL
	bl	header
	li	r0, '\n'
	stbu	r0, 1(r30)
	.if	TO_FILE
	addi	r3, r9, HEADER_SIZE
	subf	r4, r3, r30
	li	r5, 0
	bl	write
	.else
	li	r0, 0
	stb	r0, 1(r30)
	mr	r3, r9
	kernel	DbgPrint
	.endif
	back	LR_KERNEL

# Prints as much of the batch as the state in r3 counts.
print_copy:
	keep	LR_KERNEL
	clrlwi	r8, r3, 32 - LENGTH_BITS
	addi	r9, r1, LINE
	li	r4, LINE_COPY
	bl	header
	.if	TO_FILE
	la	r3, batch + HEADER_SIZE
	mr	r4, r8
	li	r5, 1
	bl	write
	.else
	la	r3, copy_format
	li	r4, HEADER_SIZE
	mr	r5, r9
	mr	r6, r8
	la	r7, batch + HEADER_SIZE
	kernel	DbgPrint
	.endif
	back	LR_KERNEL

	.if	TO_FILE
	.set	W_HANDLE, 0x90
	.set	W_STATUS, 0x98
	.set	W_OFFSET, 0xA0
	.set	W_ATTRIBUTES, 0xA8

	.macro	write_at offset, text, size
	std	\offset, W_OFFSET(r1)
	call	NtWriteFile, [W_HANDLE(r1)], 0, 0, 0, W_STATUS(r1), \text, \size, W_OFFSET(r1)
	.endm

# Writes a line to the file: the header at r9, and the r4 bytes at r3. r5 says
# that they are a copy, which gets no header if the batch has changed under it.
# The file is open only meanwhile, so that the title's handles stay as they were.
function write, r27
	mr	r31, r9
	mr	r30, r3
	clrldi	r29, r4, 32
	mr	r28, r5
	unforeseen file_size
1:	lwarx	r27, 0, r10
	add	r3, r27, r29
	addi	r3, r3, HEADER_SIZE + 1
	stwcx.	r3, 0, r10
	bne	1b
	store	0, [W_ATTRIBUTES(r1)]
	store	file_name, [W_ATTRIBUTES + 4(r1)]
	store	0x40, [W_ATTRIBUTES + 8(r1)]
	li	r10, 3			# open it,
	cmpwi	r27, 0
	bne	1f
	li	r10, 5			# or at first, empty it
1:	call	NtCreateFile, W_HANDLE(r1), 0x40100000, W_ATTRIBUTES(r1), W_STATUS(r1), 0, 0x80, 7, r10, 0x60
	cmpwi	r3, 0
	blt	2f
	addi	r3, r27, HEADER_SIZE
	write_at r3, r30, r29
	addi	r3, r27, HEADER_SIZE
	add	r3, r3, r29
	write_at r3, line_end, 1
	cmpwi	r28, 0
	beq	3f
	lwz	r3, 0(r1)
	lwz	r3, LR_LOAD(r3)
	la	r10, state
	lwz	r4, 0(r10)
	xor	r3, r3, r4
	srwi.	r3, r3, LENGTH_BITS
	bne	1f
3:	write_at r27, r31, HEADER_SIZE
1:	call	NtClose, [W_HANDLE(r1)]
2:	return
	.endif

	.rodata
	.balign	8
marker:	.quad	MARKER
line_end:
	.byte	10
copy_format:
	.asciz	"%.*s%.*s\n"

	.bss
	.balign	128
lock:	.space	128
alone:	.space	128			# how many chunks have been printed alone
state:	.space	8			# the batch's number and length, and those of the last copy
batch:	.space	HEADER_SIZE + (1 << LENGTH_BITS)
started:
	.space	4			# the main thread
calls:	.space	4
file_size:
	.space	8
entry_lr:
	.space	8
last_takers:
	.space	8 * LOCK_BUCKETS
