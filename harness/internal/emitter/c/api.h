/* xeparity.h: write an engine's snapshot and event log for xeparity's diffs.
 * SPDX-License-Identifier: MIT
 *
 * C99 or C++, with nothing but the system's own headers. Include it wherever
 * there is a hook, and in exactly one file first say
 *
 *     #define XEPARITY_IMPLEMENTATION
 *
 * Until xep_open has switched something on, each hook returns after one test.
 * Any hook may be called from any host thread. Every hook flushes its lines, so
 * the log of an engine that hangs and is killed is complete.
 */
#ifndef XEPARITY_H
#define XEPARITY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Switching on and off ---- */

typedef struct xep_options {
    const char *engine;       /* "canary" or "ours" (the default) */
    const char *event_log;    /* a file; NULL or "" for no log */
    const char *snapshot_dir; /* gets DIR/engine/; NULL or "" for no snapshot */
    int dump_section_content; /* lets a diff show which bytes of the image differ */
} xep_options;

/* Call xep_open before the guest's threads start, and xep_close after they have
 * stopped. Each returns 0, or -1 if anything has failed; the cause is printed on
 * stderr when it happens. Paths go to fopen as they are. */
int xep_open(const xep_options *options);
int xep_close(void);

/* The log stops, and xep_close fails, before it grows past this many bytes.
 * xep_open sets 8 GiB. */
void xep_limit(uint64_t bytes);

/* Whether a log is being written, for hooks whose arguments are costly. */
int xep_logging(void);

/* ---- The two hooks. The exports' signatures say what they log ---- */

/* The hooks that an engine calls besides. The diff expects no events of the rest. */
enum {
    XEP_THREADS = 1, /* xep_thread_start and xep_thread_exit */
    XEP_OBJECTS = 2, /* xep_create, xep_wrap and xep_destroy */
    XEP_WAITS = 4,   /* xep_wait */
    XEP_PRINTS = 8   /* it sets printed in a frame */
};

typedef struct xep_guest {
    /* Copies guest memory as the guest has it, big-endian, or returns 0 if any
     * of it is not there. Any thread may call it, with no lock of ours held. */
    int (*read)(void *user, uint32_t address, void *out, size_t size);
    void *user;
    uint32_t image_base, image_size;
    uint32_t stack_limit, stack_base; /* the main thread's low and high ends */
    uint32_t hooks;
} xep_guest;

/* Call it once the title is loaded, before any event. Until then the two hooks log nothing. */
void xep_attach(const xep_guest *guest);

/* One call, from xep_enter to xep_leave. It is at most 128 bytes. */
typedef struct xep_frame {
    uint64_t args[13];
    const struct xep_export *signature;
    const char *name;
    const char *printed; /* may be set to what the call wrote to the debug output */
    uint32_t tid, lr;
} xep_frame;

/* gpr is r0 to r31. fpr is f0 to f31, as doubles or their bits, or NULL. name
 * must last until xep_leave, which a call that never returns does without. */
void xep_enter(xep_frame *frame, uint32_t tid, const char *name, const uint64_t *gpr, const void *fpr, uint32_t lr);
void xep_leave(const xep_frame *frame, uint64_t r3);

/* ---- Semantic ids: an object's name without its raw handle ---- */

typedef uint64_t xep_sid;

typedef enum xep_type {
    XEP_EVENT = 1, XEP_MUTANT, XEP_SEMAPHORE, XEP_TIMER, XEP_THREAD, XEP_FILE,
    XEP_IO_COMPLETION, XEP_MODULE, XEP_ENUMERATOR, XEP_NOTIFICATION_LISTENER
} xep_type;

/* For an object that a call creates; index is that of its handle.create. */
xep_sid xep_sid_per_thread(uint32_t tid, uint64_t index, xep_type type);
/* For a dispatcher object in guest memory, whichever thread touches it first. */
xep_sid xep_sid_shared_global(uint32_t pointer, xep_type type);
/* For an object that no guest call created. */
xep_sid xep_sid_before_entry(uint32_t handle, xep_type type);

/* ---- Named values: a call's resolved arguments, an object's details ---- */

typedef struct xep_field {
    const char *name; /* an identifier; it is written unescaped */
    int kind;
    uint64_t number;
    const char *text;
} xep_field;

xep_field xep_number(const char *name, uint64_t value);
xep_field xep_bool(const char *name, int value);
xep_field xep_text(const char *name, const char *value);
/* The name must end in _sid, so that the diff compares it by identity. */
xep_field xep_object(const char *name, xep_sid value);

/* ---- What a call does, between the two hooks ---- */

/* For timeout_ns. A time of day depends on the engine's clock, so it is not logged. */
#define XEP_FOREVER (-1)
#define XEP_TIME_OF_DAY (-2)

/* In place of the two hooks, for an engine that has no registers to show. */
void xep_call(uint32_t tid, const char *module, uint32_t ordinal, const char *name,
              const xep_field *resolved, size_t count);
/* value is r3, or 0 for a call that returns nothing. */
void xep_return(uint32_t tid, const char *name, uint64_t value);
/* Each returns the id to keep with the object. Call xep_wrap once for a pointer,
 * under the lock that decides the race. name may be NULL. */
xep_sid xep_create(uint32_t tid, xep_type type, uint32_t handle, const char *name);
xep_sid xep_wrap(uint32_t tid, xep_type type, uint32_t pointer);
void xep_destroy(uint32_t tid, xep_sid object, uint32_t handle);
void xep_wait(uint32_t tid, const xep_sid *objects, size_t count, int64_t timeout_ns,
              int alertable, int wait_all);
/* Call either as a guest's call makes a thread; the first says more. */
void xep_thread_start(uint32_t tid, uint32_t child_tid, uint32_t entry_pc, uint32_t parameter,
                      uint32_t stack_limit, uint32_t stack_base);
void xep_thread_create(uint32_t tid, uint32_t child_tid, uint32_t entry_pc);
void xep_thread_exit(uint32_t tid, uint32_t exit_code);

/* ---- The snapshot ---- */

typedef struct xep_span { const char *name; uint32_t start, size; } xep_span;
typedef struct xep_heap { uint32_t base, free_pages, reserved_pages, committed_pages; } xep_heap;
typedef struct xep_probe { const char *path; int resolved, is_directory; uint64_t size; } xep_probe;
typedef struct xep_cache_file { const char *relpath; const void *data; size_t size; } xep_cache_file;

typedef struct xep_kernel_object {
    xep_sid sid;
    xep_type type;
    uint32_t handle;  /* the pointer, for a wrapped object */
    const char *name; /* or NULL */
    const xep_field *details;
    size_t detail_count;
} xep_kernel_object;

/* Zero it, then fill in what the engine has. Lists may be empty, in any order. */
typedef struct xep_state {
    uint32_t pc, xer, fpscr, vscr, vrsave;
    uint32_t cr; /* as mfcr gives it */
    uint64_t gpr[32], fpr[32] /* raw bits */, lr, ctr, msr;
    uint32_t vr[128][4]; /* word 0 is the most significant */

    uint32_t thread_id, stack_base /* the high end */, stack_limit;
    uint32_t tls_base, tls_size, pcr_base, pcr_size;
    uint32_t entry_point, image_base, image_size;
    const char *iso_sha256; /* 64 hex digits, or NULL without a disc */

    /* Copies guest memory as the guest has it, big-endian; zeros where there is
     * none. It is asked only for the ranges above, and must call no hook. If it
     * is NULL, that of xep_attach serves. */
    void (*read)(void *user, uint32_t address, void *out, size_t size);
    void *user;

    /* 4 bytes for a slot and 16 for a thunk. Without them there is no canonical hash. */
    const xep_span *import_records;  size_t import_record_count;
    const xep_span *sections;        size_t section_count; /* of the PE image, in its order */
    const xep_heap *heaps;           size_t heap_count;
    uint64_t committed_pages;
    const xep_kernel_object *objects; size_t object_count;
    const char *const *exports;      size_t export_count; /* "xboxkrnl.exe!NtClose" */
    const xep_probe *probes;         size_t probe_count;
    uint32_t mounted_devices;
    const xep_cache_file *cache;     size_t cache_count;

    /* What is left out, and so not compared, with spaces between: keys of
     * cpu_state.json such as vr, and the words heaps, objects, exports and vfs. */
    const char *omitted;
} xep_state;

/* Whether a snapshot is switched on and still to be taken. */
int xep_snapshot_due(void);

/* Call it when the main thread is about to run the instruction at the entry
 * point. It returns 1 if it wrote the snapshot, -1 if it failed to, and 0 if none
 * is due or pc is elsewhere. An earlier snapshot stays until this one is whole. */
int xep_snapshot(const xep_state *state);

#ifdef __cplusplus
}
#endif
#endif /* XEPARITY_H */
