# Loops that spin until another thread changes something, which the profiled JIT may skip.
.macro spin routine, change, twice=0
	store 0, [over]
	thread handle, \routine, 5
	.if \twice
	thread handle+4, \routine, 7
	.endif
	bl watch
	\change
	bl watch
	store 1, [over]
	join handle
	.if \twice
	join handle+4
	.endif
.endm

.macro until_over start
	lwz r4, 0(r14)
	cmpwi r4, 0
	beq \start
.endm

# Each search that fails delays the next, so the loops that must not be skipped come last.
function _start
	spin rewritten, "store 0x38A00008, [constant]"	# li r5, 8
	spin copies, "store 3, [source]"
	spin turns, nop
	spin cycles, nop
	spin copies, nop, 1
	spin floats, nop
	spin clock, nop
	return 0

# Sums what a spin has stored, at the start of many turns.
function watch
	li r14, 15
1:	call NtYieldExecution
	load r4, [sum]
	load r5, [copy]
	mulli r4, r4, 33
	add r4, r4, r5
	store r4, [sum]
	addic. r14, r14, -1
	bne 1b
	return

# The word has several values in a lap, and two threads differ in one register alone.
function copies
	la r14, over
1:	stw r3, 4(r14)
	lwz r5, 8(r14)
	stw r5, 4(r14)
	li r5, 0
	until_over 1b
	return r3

# It counts where the integer registers do not show it.
function floats
	la r14, over
	lfs f1, 16(r14)
1:	fadd f2, f2, f1
	until_over 1b
	stfs f2, 20(r14)
	return

# A word goes round three values, while the registers mostly repeat each time. A lap is 32 instructions.
function cycles
	la r14, over
1:	lwz r5, 12(r14)
	mulli r5, r5, 9
	rlwinm r5, r5, 30, 29, 31
	stw r5, 12(r14)
	stw r5, 4(r14)
	li r5, 0
	.fill 23, 4, 0x60000000
	until_over 1b
	return

# A register goes round three values, so the spin is three laps long.
function turns
	la r14, over
1:	mulli r3, r3, 9
	rlwinm r3, r3, 30, 29, 31
	.fill 3, 4, 0x60000000
	until_over 1b
	return r3

# What it stores stays the same for many laps, but not for a turn.
function clock
	la r14, over
1:	mftb r5
	srwi r5, r5, 12
	stw r5, 4(r14)
	li r5, 0
	.fill 20, 4, 0x60000000
	until_over 1b
	return

	.section .patched, "awx"
function rewritten
	la r14, over
constant:
	li r5, 9
	stw r5, 4(r14)
	li r5, 0
	until_over constant
	return

	.data
	.balign 0x10000		# a store to a page of code is never skipped
over:	.long 0
copy:	.long 0
source:	.long 1
	.long 1
	.float 1
	.long 0
sum:	.long 0
handle:	.long 0, 0
