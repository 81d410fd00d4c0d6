# A scenario of the usual size.
_start:	call	NtCreateEvent, event, 0, 1, 0
	thread	child, worker, 7
	call	NtWaitForSingleObjectEx, [event], 1, 0, 0
	join	child
	assert	[result], 8
	print	"the worker gave %d\n", [result]
	exit	0

function worker
	addi	r31, r3, 1
	store	r31, [result]
	call	NtSetEvent, [event], 0
	return	r31

	.data
event:	.long	0
child:	.long	0
result:	.long	0
