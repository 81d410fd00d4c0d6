# The shim: every import call of an instrumented title passes through here. It
# knows no export. What it does with a call is in that call's descriptor.
#
# Names in capitals that are not set here come from the Go code. Routines below
# the three ways in share their caller's frame, and these registers:
#
#   r31  the descriptor         r28  the caller's r1, which names the record
#   r30  the last character     r27  the capture at hand
#   r29  the characters' sum    r24-r26  for a routine that calls others
#
# Xenia compares only low words in a record form, and wants each lwarx paired with a stwcx.

	.set	ARGS, 0x10		# the home area, which runs on into the stack arguments
	.set	STACK_ARGS, 0x50
	.set	SCRATCH, RESULT + 8
	.set	LR_LIST, SCRATCH + 4	# a return address for each depth of routine
	.set	LR_PIECE, LR_LIST + 4
	.set	LR_LOAD, LR_PIECE + 4
	.set	LR_CHUNK, LR_LOAD + 4
	.set	LR_KERNEL, LR_CHUNK + 4
	.set	LINE, RESULT + 0x20	# a header, and then the chunk that is being made
	.set	CHUNK, LINE + HEADER_SIZE
	.set	CHUNK_FULL, CHUNK + 120	# six more numbers fit after this
	.set	USED, CHUNK_FULL + 96
	.set	FRAME, (USED + 72 + 15) & ~15

	.set	BATCH, 3800		# characters that are printed at once
	.set	LOCK_BUCKETS, 1024
	.set	PAGE_READABLE, 0x66

	.macro	prologue
	mflr	r12
	std	r12, -8(r1)
	.irp	n, 24, 25, 26, 27, 28, 29, 30, 31
	std	r\n, -8 * (33 - \n)(r1)
	.endr
	stwu	r1, -FRAME(r1)
	.endm

	.macro	epilogue
	addi	r1, r1, FRAME
	.irp	n, 24, 25, 26, 27, 28, 29, 30, 31
	ld	r\n, -8 * (33 - \n)(r1)
	.endr
	ld	r12, -8(r1)
	mtlr	r12
	.endm

	# What differs between engines must not be left for the title's uninitialised variables.
	.macro	wipe
	li	r0, 0
	.set	at, ARGS
	.rept	(USED - ARGS) / 8
	std	r0, at(r1)
	.set	at, at + 8
	.endr
	.endm

	.macro	keep slot
	mflr	r0
	stw	r0, \slot(r1)
	.endm

	.macro	back slot
	lwz	r0, \slot(r1)
	mtlr	r0
	blr
	.endm

	.macro	unless flag, label
	lhz	r0, D_FLAGS(r31)
	andi.	r0, r0, \flag
	beq	\label
	.endm

	# A callee may write to its caller's home area, which holds our arguments.
	.macro	kernel export
	stwu	r1, -0x60(r1)
	bl	\export
	addi	r1, r1, 0x60
	.endm

	.macro	thread_id to
	lwz	\to, PCR_THREAD(r13)
	lwz	\to, THREAD_ID(\to)
	.endm

	.macro	time
	unless	TIMED, 1f
	bl	room
	mftb	r3
	bl	number
1:
	.endm

	.macro	floats op
	.irp	n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
	\op	f\n, FLOATS + 8 * (\n - 1)(r1)
	.endr
	.endm

	.macro	arguments op, first
	.irp	n, 3, 4, 5, 6, 7, 8, 9, 10
	.if	\n >= \first
	\op	r\n, ARGS + 8 * (\n - 3)(r1)
	.endif
	.endr
	.endm

	# The bucket of the call's lock in r10, and in r9 the thread and the lock.
	.macro	bucket
	lwzx	r3, r1, r3
	lwz	r9, PCR_THREAD(r13)
	sldi	r9, r9, 32
	or	r9, r9, r3
	srwi	r4, r3, 12
	xor	r3, r3, r4
	slwi	r3, r3, 1
	andi.	r3, r3, 8 * (LOCK_BUCKETS - 1)
	la	r10, last_takers
	add	r10, r10, r3
	.endm

	.text

# An import call, with its descriptor in r11.
shim:	prologue
shim_body:
	mr	r31, r11
	addi	r28, r1, FRAME
	arguments std, 3
	unless	KEEPS_FLOATS, 1f
	floats	stfd
1:	la	r10, started
	lwz	r0, 0(r10)
	cmpwi	r0, 0
	bne	1f
	bl	start
1:	.if	FUNCTIONS
	la	r10, calls
	lwz	r3, 0(r10)
	addi	r3, r3, 1
	stw	r3, 0(r10)
	.endif

	lbz	r25, D_STACK_ARGS(r31)
	li	r24, STACK_ARGS
	b	2f
1:	add	r3, r28, r24
	li	r4, 8
	bl	readable
	beq	3f
	ldx	r3, r28, r24
3:	stdx	r3, r1, r24
	addi	r24, r24, 8
	addi	r25, r25, -1
2:	cmpwi	r25, 0
	bne	1b

	li	r3, RECORD_CALL
	bl	open
	lwz	r3, D_EXPORT(r31)
	bl	number
	thread_id r3
	bl	number
	lwz	r3, -4(r28)
	xoris	r3, r3, SITE_BIAS >> 16
	bl	number
	lbz	r25, D_ARGS(r31)
	addi	r27, r31, D_SIZE
	b	2f
1:	bl	room
	lhz	r3, A_PLACE(r27)
	lhz	r4, A_UNUSED_BITS(r27)
	ldx	r3, r1, r3
	sld	r3, r3, r4
	srd	r3, r3, r4
	bl	number
	addi	r27, r27, A_SIZE
	addi	r25, r25, -1
2:	cmpwi	r25, 0
	bne	1b
	bl	captures
	time

	# A call can wait for a lock only if another thread took it last.
	lhz	r4, D_FLAGS(r31)
	andi.	r8, r4, FLUSHES
	lhz	r3, D_LOCK(r31)
	cmpwi	r3, 0
	beq	1f
	bucket
	ld	r3, 0(r10)
	cmpd	r3, r9
	beq	1f
	li	r8, 1
1:	mr	r4, r8
	bl	close

	# The log needs a new thread's id, whether or not the title does.
	lhz	r3, D_NEW_THREAD(r31)
	cmpwi	r3, 0
	beq	1f
	lwzx	r4, r1, r3
	cmpwi	r4, 0
	bne	1f
	addi	r4, r1, SCRATCH
	stwx	r4, r1, r3
1:	unless	KEEPS_FLOATS, 1f
	floats	lfd
1:	lwz	r3, D_TARGET(r31)
	lwz	r3, 0(r3)
	mtctr	r3
	arguments ld, 3
	unless	JUMPS, 1f
	b	jump
1:	bctrl
	std	r3, RESULT(r1)
	unless	KEEPS_FLOATS, 1f
	stfd	f1, FLOATS(r1)

1:	lhz	r3, D_LOCK(r31)
	cmpwi	r3, 0
	beq	1f
	bucket
	unless	ONLY_TRIES, 2f
	li	r9, 0
2:	std	r9, 0(r10)

1:	li	r3, RECORD_RETURN
	bl	open
	lhz	r3, D_RESULT + A_PLACE(r31)
	lhz	r4, D_RESULT + A_UNUSED_BITS(r31)
	ldx	r3, r1, r3
	sld	r3, r3, r4
	srd	r3, r3, r4
	bl	number
	bl	captures
	time
	unless	FORMATS, 1f
	bl	format
1:	li	r4, 0
	bl	close
	.if	RESOLVING
	unless	RESOLVES, 1f
	bl	redirect
	.endif

1:	unless	KEEPS_FLOATS, 1f
	lfd	f1, FLOATS(r1)
1:	arguments ld, 3
	.if	FUNCTIONS			# what an engine leaves in r3 would show in the next function's record
	unless	HAS_RESULT, 1f
	.endif
	ld	r3, RESULT(r1)
1:	wipe
	epilogue
	blr

# A call that looks at its caller's frames must not find ours.
jump:	wipe
	epilogue
	bctr
shim_end:

# The title's entry point. It has no frame, so that the title's are where they were.
_start:	la	r11, entry_lr
	mflr	r12
	std	r12, 0(r11)
	bl	begin
	la	r12, ENTRY
	mtctr	r12
	li	r11, 0
	li	r12, 0
	bctrl
finish:	prologue
	addi	r28, r1, FRAME
	mr	r24, r3
	li	r3, RECORD_END
	bl	open
	clrldi	r3, r24, 32
	bl	number
	li	r4, 1
	bl	close
	mr	r3, r24
	epilogue
	la	r11, entry_lr
	ld	r12, 0(r11)
	mtlr	r12
	blr

# The exit macro of an assembled guest returns past _start.
leave:	la	r11, started
	lwz	r11, 0(r11)
	lwz	r12, PCR_THREAD(r13)
	cmpw	r11, r12
	beq	finish
	blr

begin:	prologue
	addi	r28, r1, FRAME
	arguments std, 3
	mfcr	r31
	la	r10, started
	lwz	r0, 0(r10)
	cmpwi	r0, 0
	bne	1f
	bl	start
1:	mtcr	r31
	arguments ld, 3
	wipe
	epilogue
	blr

# The first record, before the title or a DLL of its has done anything: what the
# title is, and which pieces of its image are not as they were made. r10 is `started`.
start:	keep	LR_LIST
	lwz	r3, PCR_THREAD(r13)
	stw	r3, 0(r10)
	li	r3, RECORD_START
	bl	open
	thread_id r3
	bl	number
	lwz	r3, PCR_STACK_LIMIT(r13)
	bl	number
	lwz	r3, PCR_STACK_BASE(r13)
	bl	number
	la	r27, facts - 4
	li	r25, FACTS
1:	bl	room
	lwzu	r3, 4(r27)
	bl	number
	addi	r25, r25, -1
	cmpwi	r25, 0
	bne	1b
	la	r27, pieces - 12
2:	lwzu	r26, 12(r27)
	lwz	r25, 4(r27)
	cmpwi	r25, 0
	beq	3f
	bl	hash
	lwz	r4, 8(r27)
	cmpw	r3, r4
	beq	2b
	mr	r24, r3
	bl	room
	mr	r3, r26
	bl	number
	mr	r3, r25
	bl	number
	mr	r3, r24
	bl	number
	b	2b
3:	li	r4, 1
	bl	close
	back	LR_LIST

# Applies the plan at r27, as abi.Call.Take does, and leaves r27 after it.
captures:
	keep	LR_LIST
next_capture:
	lbz	r3, C_FORM(r27)
	cmpwi	r3, END_OF_PLAN
	bne	1f
	addi	r27, r27, 4
	back	LR_LIST
1:	lbz	r4, C_WHEN(r27)
	lwz	r3, RESULT + 4(r1)
	li	r5, WHEN_ZERO
	cmpwi	r3, 0
	beq	1f
	li	r5, WHEN_POSITIVE
	bgt	1f
	li	r5, WHEN_NEGATIVE
1:	and.	r4, r4, r5
	beq	nothing
	lhz	r3, C_IF(r27)
	cmpwi	r3, 0
	beq	1f
	lwzx	r3, r1, r3
	lwz	r4, C_IF_VALUE(r27)
	cmpw	r3, r4
	bne	nothing
1:	lhz	r3, C_ADDRESS(r27)
	lwzx	r26, r1, r3
	lbz	r4, C_VIA(r27)
	cmpwi	r4, NONE
	beq	1f
	mr	r3, r26
	bl	load_word
	beq	nothing
	mr	r26, r3
1:	lbz	r3, C_FORM(r27)
	cmpwi	r3, AS_COUNTED
	beq	counted
	cmplwi	r26, NULL_GUARD - 1
	ble	nothing
	lwz	r3, C_AT(r27)
	add	r26, r26, r3
	clrldi	r26, r26, 32

	li	r25, -1			# the size is the least of the operands
	clrldi	r25, r25, 32
	.irp	operand, C_SIZE, C_MAX
	li	r3, 1
	lhz	r4, \operand + O_PLACE(r27)
	cmpwi	r4, 0
	beq	1f
	lwzx	r3, r1, r4
	lhz	r4, \operand + O_INDIRECT(r27)
	cmpwi	r4, 0
	beq	1f
	lwz	r4, \operand + O_OFFSET(r27)
	bl	load_word
	beq	nothing
1:	lwz	r4, \operand + O_SCALE(r27)
	mulld	r3, r3, r4
	cmpld	r3, r25
	bge	1f
	mr	r25, r3
1:
	.endr

	lbz	r3, C_FORM(r27)
	cmpwi	r3, AS_TEXT
	bge	text
	cmplwi	r25, MAX_PLAIN
	ble	plain
	cmpwi	r3, AS_BUFFER
	beq	hashed
	cmplwi	r25, MAX_BYTES
	ble	plain
	li	r25, MAX_BYTES
plain:	mr	r3, r26
	mr	r4, r25
	bl	readable
	beq	nothing
	bl	bytes
captured:
	addi	r27, r27, C_LENGTH
	b	next_capture

nothing:
	bl	room
	li	r3, HOLDS_NOTHING
	bl	number
	b	captured

hashed:	mr	r3, r26
	mr	r4, r25
	bl	readable
	beq	nothing
	bl	room
	li	r3, HOLDS_HASH
	bl	number
	mr	r3, r25
	bl	number
	bl	hash
	bl	number
	b	captured

counted:
	mr	r3, r26
	lwz	r4, C_AT(r27)
	bl	load_word
	beq	nothing
	srwi	r25, r3, 16
	mr	r3, r26
	lwz	r4, C_AT(r27)
	addi	r4, r4, 4
	bl	load_word
	beq	nothing
	mr	r26, r3
	b	plain

# Cuts r25 at the terminator. r24 is the offset of a character's last byte.
text:	lis	r4, MAX_TEXT >> 16
	cmplw	r25, r4
	ble	1f
	mr	r25, r4
1:	addi	r24, r3, -AS_TEXT
1:	cmplw	r24, r25
	bge	plain
	add	r3, r26, r24
	andi.	r0, r3, 0xFFE
	beq	2f
	cmplwi	r24, 1
	bgt	3f
2:	lbz	r4, C_FORM(r27)
	addi	r4, r4, -AS_TEXT
	subf	r3, r4, r3
	addi	r4, r4, 1
	bl	readable
	beq	nothing
3:	lbz	r4, C_FORM(r27)
	addi	r4, r4, -AS_TEXT
	subf	r5, r4, r24
	lbzx	r6, r26, r24
	lbzx	r7, r26, r5
	add	r24, r24, r4
	addi	r24, r24, 1
	or.	r6, r6, r7
	bne	1b
	mr	r25, r5
	b	plain

# Logs what a call that takes a format and its arguments has printed.
format:	keep	LR_LIST
	lbz	r6, D_ARGS(r31)
	slwi	r6, r6, 3
	add	r6, r6, r1
	lwz	r5, ARGS - 4(r6)
	addi	r6, r6, ARGS
	addi	r26, r1, -PRINTED_SIZE - 0x400	# clear of the frames of what prints
	mr	r3, r26
	li	r4, PRINTED_SIZE
	li	r25, 0
	cmplwi	r5, NULL_GUARD - 1
	ble	1f
	stwu	r1, -PRINTED_SIZE - 0x460(r1)
	bl	_vsnprintf
	addi	r1, r1, PRINTED_SIZE + 0x460
	li	r25, PRINTED_SIZE
	cmplwi	r3, PRINTED_SIZE
	bge	1f
	clrldi	r25, r3, 32
1:	mr	r24, r25
	bl	bytes
	li	r0, 0
	b	2f
1:	stbu	r0, -1(r26)
	addi	r24, r24, -1
2:	cmpwi	r24, 0
	bne	1b
	back	LR_LIST

	.if	RESOLVING
# Gives the title a stub in place of the address of a system export.
redirect:
	keep	LR_LIST
	lwz	r3, RESULT + 4(r1)
	cmpwi	r3, 0
	blt	4f
	lwz	r3, ARGS + 16 + 4(r1)
	li	r4, 0
	bl	load_word
	beq	4f
	mr	r26, r3
	la	r27, modules - 8
1:	lwzu	r3, 8(r27)
	cmpwi	r3, 0
	beq	4f
	addi	r4, r1, SCRATCH
	kernel	XexGetModuleHandle
	cmpwi	r3, 0
	blt	1b
	lwz	r3, SCRATCH(r1)
	lwz	r4, ARGS + 4(r1)
	cmpw	r3, r4
	bne	1b
	lwz	r10, 4(r27)
	lwz	r3, ARGS + 8 + 4(r1)
	lwz	r4, 0(r10)
	cmplw	r3, r4
	bge	4f
	slwi	r3, r3, 2
	add	r10, r10, r3
	lwz	r3, 4(r10)
	cmpwi	r3, 0
	beq	4f
	lwz	r4, STUB_SIZE + D_TARGET(r3)
	stw	r26, 0(r4)
	lwz	r4, ARGS + 16 + 4(r1)
	stw	r3, 0(r4)
4:	back	LR_LIST
	.endif

# Logs the r25 bytes at r26, four to a number, and leaves r26 after them.
bytes:	keep	LR_PIECE
	bl	room
	addi	r3, r25, HOLDS_BYTES
	bl	number
1:	cmplwi	r25, 4
	blt	2f
	bl	room
	lwz	r3, 0(r26)
	bl	number
	addi	r26, r26, 4
	addi	r25, r25, -4
	b	1b
2:	cmpwi	r25, 0
	beq	4f
	li	r3, 0
3:	lbz	r4, 0(r26)
	slwi	r3, r3, 8
	or	r3, r3, r4
	addi	r26, r26, 1
	addi	r25, r25, -1
	cmpwi	r25, 0
	bne	3b
	bl	number
4:	back	LR_PIECE

# Returns abi.Hash of the r25 bytes at r26.
hash:	mr	r3, r25
	load	r5, HASH_FACTOR
	mr	r6, r26
	srwi.	r7, r25, 2
	beq	2f
	mtctr	r7
1:	lwz	r4, 0(r6)
	addi	r6, r6, 4
	rotlwi	r3, r3, 5
	xor	r3, r3, r4
	mullw	r3, r3, r5
	bdnz	1b
2:	andi.	r7, r25, 3
	beq	2f
	mtctr	r7
1:	lbz	r4, 0(r6)
	addi	r6, r6, 1
	rotlwi	r3, r3, 5
	xor	r3, r3, r4
	mullw	r3, r3, r5
	bdnz	1b
2:	clrldi	r3, r3, 32
	blr

# Returns the word at r3 + r4, or sets eq.
load_word:
	keep	LR_PIECE
	cmplwi	r3, NULL_GUARD - 1
	add	r3, r3, r4
	stw	r3, LR_LOAD(r1)
	li	r4, 4
	bgt	1f
	li	r3, 0
1:	bl	readable
	beq	1f
	lwz	r3, LR_LOAD(r1)
	lwz	r3, 0(r3)
1:	back	LR_PIECE

# Sets eq, and r3 to 0, unless the r4 bytes at r3 can be read.
readable:
	clrldi	r3, r3, 32
	cmpldi	r4, 0
	beq	3f
	add	r4, r4, r3
	lwz	r5, PCR_STACK_LIMIT(r13)
	lwz	r6, PCR_STACK_BASE(r13)
	cmpld	r3, r5
	blt	1f
	cmpld	r4, r6
	ble	3f
1:	load	r5, IMAGE_START
	load	r6, IMAGE_END
	cmpld	r3, r5
	blt	1f
	cmpld	r4, r6
	ble	3f
1:	keep	LR_KERNEL
	stwu	r1, -0x70(r1)
	std	r4, 0x60(r1)
	clrrdi	r3, r3, 12
1:	std	r3, 0x58(r1)
	srdi	r4, r3, 16		# Xenia crashes when asked about devices or the top of memory
	cmpwi	r4, NULL_GUARD >> 16
	blt	2f
	cmplwi	r4, 0xFFD0
	bge	2f
	srwi	r4, r4, 8
	cmpwi	r4, 0x7F
	beq	2f
	bl	MmQueryAddressProtect
	andi.	r3, r3, PAGE_READABLE
	beq	4f
	ld	r3, 0x58(r1)
	ld	r4, 0x60(r1)
	addi	r3, r3, 0x1000
	cmpld	r3, r4
	blt	1b
	li	r3, 1
	b	4f
2:	li	r3, 0
4:	li	r0, 0
	std	r0, 0x58(r1)
	std	r0, 0x60(r1)
	addi	r1, r1, 0x70
	cmpwi	r3, 0
	back	LR_KERNEL
3:	li	r3, 1
	cmpwi	r3, 0
	blr
