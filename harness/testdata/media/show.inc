# show PATH prints the start of a file, or why it cannot.
	.macro show path
	call RtlInitAnsiString, show_name, "\path"
	call show_file
	.endm

function show_file
	call NtCreateFile, show_handle, 0x80100000, show_attributes, show_status, 0, 0, 1, 1, 0x60
	cmpwi r3, 0
	beq 1f
	print "status %08X\n", r3
	return
1:	call NtReadFile, [show_handle], 0, 0, 0, show_status, show_buffer, 64, 0
	print "%.*s", [show_status+4], show_buffer
	call NtClose, [show_handle]
	return

	.data
show_handle:	 .long 0
show_status:	 .quad 0
show_name:	 .quad 0
show_attributes: .long 0, show_name, 0x40
show_buffer:	 .space 64
	.text
