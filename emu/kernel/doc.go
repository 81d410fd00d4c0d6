// Package kernel is the core of a deterministic Xbox 360 kernel: threads and
// their scheduler, objects and waits, the loader, and exceptions. It knows no
// export. A machine hands it a [Table] of them, whose handlers are in
// emu/exports.
//
// One guest thread runs at a time. Each is a coroutine, so a handler that
// blocks or calls back into the guest is plain sequential Go. Kernel calls take
// no virtual time and retire no instructions.
//
// # Running and watching
//
// [New] loads a title and [Kernel.Run] runs it, under a [Policy], until a
// [Stop]. An [Observer] hears of what happens, and must not use the methods
// below that change anything.
//
// # Writing a handler
//
// A handler gets the calling [Thread] and a struct of its arguments; see
// [NewHandler]. It works with:
//
//   - The guest's memory. A Thread's Read and Write methods follow addresses
//     that the guest supplied, and do not return from a bad one. The Kernel's
//     Peek and Poke methods are for the kernel's own structures, and never fail.
//   - Objects. [ObjectByHandle] and [ObjectAt] find one, and
//     [Kernel.CreateObject] makes one of any type that embeds a [Header].
//   - Waits, through [Thread.WaitOn] and its kin, and [Header.Signal].
//   - Guest code, through [Thread.Call], an [APC], a [Worker] or a [Ticker].
//   - Time, through [Kernel.Now] and [Kernel.Every].
//   - State of its own, kept in a [Service] so that the digest covers it.
//   - The end of the run: [Thread.EndTitle] by the title's choice,
//     [Thread.Fault] for its mistake, and [Thread.Abort] for the host's.
package kernel
