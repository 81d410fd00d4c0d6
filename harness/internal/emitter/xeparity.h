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

/* Whether a log is being written, for hooks whose arguments are costly. */
int xep_logging(void);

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

/* ---- Events. A call is xep_call, whatever it does, then xep_return ---- */

/* For timeout_ns. A time of day depends on the engine's clock, so it is not logged. */
#define XEP_FOREVER (-1)
#define XEP_TIME_OF_DAY (-2)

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
     * none. It is asked only for the ranges above, and must call no hook. */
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

#if defined(XEPARITY_IMPLEMENTATION) && !defined(XEPARITY_IMPLEMENTED)
#define XEPARITY_IMPLEMENTED

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* ---- The host ---- */

#ifdef _WIN32
#include <direct.h>
#include <io.h>
#include <windows.h>
static SRWLOCK xep_mutex = SRWLOCK_INIT;
static void xep_lock(void) { AcquireSRWLockExclusive(&xep_mutex); }
static void xep_unlock(void) { ReleaseSRWLockExclusive(&xep_mutex); }
static int xep_mkdir(const char *path) { return _mkdir(path); }
static int xep_sync(FILE *f) { return _commit(_fileno(f)); }
static int xep_rename(const char *from, const char *to) {
    errno = EACCES; /* for the message, should this fail */
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) ? 0 : -1;
}
#else
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>
#ifndef __cplusplus
extern int(fileno)(FILE *); /* -std=c99 hides it */
#endif
static pthread_mutex_t xep_mutex = PTHREAD_MUTEX_INITIALIZER;
static void xep_lock(void) { pthread_mutex_lock(&xep_mutex); }
static void xep_unlock(void) { pthread_mutex_unlock(&xep_mutex); }
static int xep_mkdir(const char *path) { return mkdir(path, 0777); }
static int xep_sync(FILE *f) { return fsync(fileno(f)); }
static int xep_rename(const char *from, const char *to) { return rename(from, to); }
#endif

/* ---- State ---- */

typedef struct xep_buffer { char *data; size_t size, capacity; } xep_buffer;
typedef struct xep_counter { uint32_t tid; uint64_t next; } xep_counter;

/* Only xep_open and xep_close change the switches, so hooks read them unlocked. */
static struct {
    FILE *log;
    int snapshots, dump;
    xep_buffer engine, log_path, dir;

    int failed, log_failed, taken;
    xep_buffer line;
    xep_counter *counters; /* by tid */
    size_t counter_count;
} xep;

static void xep_fail(const char *path) {
    fprintf(stderr, "xeparity: cannot write %s: %s\n", path, strerror(errno));
    xep.failed = 1;
}

/* To carry on without memory would lose events in silence. */
static void *xep_resize(void *old, size_t size) {
    void *grown = realloc(old, size ? size : 1);
    if (!grown) {
        fputs("xeparity: out of memory\n", stderr);
        abort();
    }
    return grown;
}

/* ---- JSON ---- */

static void xep_put_bytes(xep_buffer *b, const void *bytes, size_t size) {
    if (b->size + size >= b->capacity) {
        b->capacity = 2 * (b->size + size) + 64;
        b->data = (char *)xep_resize(b->data, b->capacity);
    }
    memcpy(b->data + b->size, bytes, size);
    b->data[b->size += size] = 0;
}

static void xep_put(xep_buffer *b, const char *text) { xep_put_bytes(b, text, strlen(text)); }

static void xep_put_digits(xep_buffer *b, uint64_t value, unsigned base, size_t width) {
    char digits[20];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value || count < width);
    xep_put_bytes(b, digits + sizeof digits - count, count);
}

/* Starts a member of an object, or an element of a list if key is NULL. */
static void xep_next(xep_buffer *b, const char *key) {
    if (b->size && !strchr("{[\n", b->data[b->size - 1])) xep_put(b, ",");
    if (key) {
        xep_put(b, "\"");
        xep_put(b, key);
        xep_put(b, "\":");
    }
}

static void xep_put_raw(xep_buffer *b, const char *key, const char *json) {
    xep_next(b, key);
    xep_put(b, json);
}

static void xep_put_number(xep_buffer *b, const char *key, uint64_t value) {
    xep_next(b, key);
    xep_put_digits(b, value, 10, 1);
}

static void xep_put_bool(xep_buffer *b, const char *key, int value) {
    xep_put_raw(b, key, value ? "true" : "false");
}

static void xep_put_hex(xep_buffer *b, const char *key, uint64_t value, size_t width) {
    xep_put_raw(b, key, "\"0x");
    xep_put_digits(b, value, 16, width);
    xep_put(b, "\"");
}

/* Writes words as one string of hex digits: an id, a vector or a hash. */
static void xep_put_words(xep_buffer *b, const char *key, const uint32_t *words, size_t count) {
    xep_put_raw(b, key, "\"");
    for (size_t i = 0; i < count; i++) xep_put_digits(b, words[i], 16, 8);
    xep_put(b, "\"");
}

static void xep_put_sid(xep_buffer *b, const char *key, xep_sid sid) {
    const uint32_t words[2] = {(uint32_t)(sid >> 32), (uint32_t)sid};
    xep_put_words(b, key, words, 2);
}

/* A byte that is not UTF-8 is written as this plus its value, as xeparity does,
 * so that different guest strings stay different. */
#define XEP_RAW_BYTE 0xEF00u

/* Returns the length of the character at s, or 0 if its first byte is raw. */
static size_t xep_character(const unsigned char *s) {
    static const uint32_t least[5] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = s[0] >= 0xF8 ? 0 : s[0] >= 0xF0 ? 4 : s[0] >= 0xE0 ? 3 : s[0] >= 0xC0 ? 2 : 0;
    uint32_t c = s[0] & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xC0) != 0x80) return 0;
        c = c << 6 | (s[i] & 0x3Fu);
    }
    int surrogate = c >> 11 == 0xD800 >> 11;
    return c < least[length] || c > 0x10FFFF || surrogate || (c & ~0xFFu) == XEP_RAW_BYTE ? 0 : length;
}

static void xep_put_text(xep_buffer *b, const char *key, const char *text) {
    xep_put_raw(b, key, text ? "\"" : "null");
    if (!text) return;
    for (const unsigned char *s = (const unsigned char *)text; *s;) {
        size_t length = *s >= 0x80 ? xep_character(s) : (size_t)(*s >= ' ' && *s != '"' && *s != '\\');
        if (length) {
            xep_put_bytes(b, s, length);
        } else {
            xep_put(b, "\\u");
            xep_put_digits(b, *s >= 0x80 ? XEP_RAW_BYTE + *s : *s, 16, 4);
        }
        s += length ? length : 1;
    }
    xep_put(b, "\"");
}

enum { XEP_KIND_NUMBER, XEP_KIND_BOOL, XEP_KIND_TEXT, XEP_KIND_OBJECT };

static xep_field xep_field_of(const char *name, int kind, uint64_t number, const char *text) {
    xep_field field = {name, kind, number, text};
    return field;
}

xep_field xep_number(const char *name, uint64_t value) { return xep_field_of(name, XEP_KIND_NUMBER, value, NULL); }
xep_field xep_bool(const char *name, int value) { return xep_field_of(name, XEP_KIND_BOOL, value != 0, NULL); }
xep_field xep_text(const char *name, const char *value) { return xep_field_of(name, XEP_KIND_TEXT, 0, value); }
xep_field xep_object(const char *name, xep_sid value) { return xep_field_of(name, XEP_KIND_OBJECT, value, NULL); }

static void xep_put_fields(xep_buffer *b, const char *key, const xep_field *fields, size_t count) {
    xep_put_raw(b, key, "{");
    for (size_t i = 0; i < count; i++) {
        const xep_field *f = &fields[i];
        switch (f->kind) {
        case XEP_KIND_BOOL: xep_put_bool(b, f->name, f->number != 0); break;
        case XEP_KIND_TEXT: xep_put_text(b, f->name, f->text); break;
        case XEP_KIND_OBJECT: xep_put_sid(b, f->name, f->number); break;
        default: xep_put_number(b, f->name, f->number);
        }
    }
    xep_put(b, "}");
}

/* ---- Semantic ids: FNV-1a 64 over 20 little-endian bytes ---- */

static uint64_t xep_fnv(uint64_t hash, uint64_t value, int bytes) {
    for (; bytes--; value >>= 8) hash = (hash ^ (value & 0xFF)) * 0x100000001B3u;
    return hash;
}

static xep_sid xep_sid_of(uint32_t site, uint32_t tid, uint64_t index, xep_type type) {
    uint64_t hash = xep_fnv(0xCBF29CE484222325u, (uint64_t)tid << 32 | site, 8);
    return xep_fnv(xep_fnv(hash, index, 8), (uint64_t)type, 4);
}

xep_sid xep_sid_per_thread(uint32_t tid, uint64_t index, xep_type type) { return xep_sid_of(0, tid, index, type); }
xep_sid xep_sid_shared_global(uint32_t pointer, xep_type type) { return xep_sid_of(0xC01AB005u, 0, pointer, type); }
xep_sid xep_sid_before_entry(uint32_t handle, xep_type type) { return xep_sid_of(0, 0, handle, type); }

/* ---- Events ---- */

static uint64_t xep_take_index(uint32_t tid) {
    size_t low = 0, high = xep.counter_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (xep.counters[middle].tid < tid) low = middle + 1;
        else high = middle;
    }
    if (low == xep.counter_count || xep.counters[low].tid != tid) {
        xep.counters = (xep_counter *)xep_resize(xep.counters, (xep.counter_count + 1) * sizeof(xep_counter));
        memmove(xep.counters + low + 1, xep.counters + low, (xep.counter_count++ - low) * sizeof(xep_counter));
        xep.counters[low].tid = tid;
        xep.counters[low].next = 0;
    }
    return xep.counters[low].next++;
}

/* Starts a line, up to its payload's first key, and returns its index. */
static uint64_t xep_start_line(uint32_t tid, const char *kind) {
    uint64_t index = xep_take_index(tid);
    xep_put(&xep.line, "{\"schema_version\":1");
    xep_put_text(&xep.line, "engine", xep.engine.data);
    xep_put_text(&xep.line, "kind", kind);
    xep_put_number(&xep.line, "tid", tid);
    xep_put_number(&xep.line, "tid_event_idx", index);
    xep_put_raw(&xep.line, "payload", "{");
    return index;
}

static uint64_t xep_begin(uint32_t tid, const char *kind) {
    xep_lock();
    return xep_start_line(tid, kind);
}

static void xep_end(void) {
    xep_put(&xep.line, "}}\n");
    /* After one failure nothing more is written, so the log has no hole. */
    if (!xep.log_failed && (fwrite(xep.line.data, xep.line.size, 1, xep.log) != 1 || fflush(xep.log))) {
        xep.log_failed = 1;
        xep_fail(xep.log_path.data);
    }
    xep.line.size = 0;
    xep_unlock();
}

int xep_logging(void) { return xep.log != NULL; }

void xep_call(uint32_t tid, const char *module, uint32_t ordinal, const char *name,
              const xep_field *resolved, size_t count) {
    if (!xep.log) return;
    xep_begin(tid, "import.call");
    xep_put_text(&xep.line, "module", module);
    xep_put_number(&xep.line, "ord", ordinal);
    xep_put_text(&xep.line, "name", name);
    xep_put(&xep.line, "}}\n");
    xep_start_line(tid, "kernel.call");
    xep_put_text(&xep.line, "name", name);
    xep_put_raw(&xep.line, "args", "[]");
    xep_put_fields(&xep.line, "args_resolved", resolved, count);
    xep_end();
}

void xep_return(uint32_t tid, const char *name, uint64_t value) {
    if (!xep.log) return;
    xep_begin(tid, "kernel.return");
    xep_put_text(&xep.line, "name", name);
    xep_put_number(&xep.line, "return_value", value);
    xep_put_hex(&xep.line, "status", (uint32_t)value, 8);
    xep_end();
}

static xep_sid xep_end_create(xep_sid sid, xep_type type, uint32_t handle, const char *name) {
    xep_put_sid(&xep.line, "handle_semantic_id", sid);
    xep_put_number(&xep.line, "object_type", (uint64_t)type);
    xep_put_hex(&xep.line, "raw_handle_id", handle, 8);
    xep_put_text(&xep.line, "object_name", name && *name ? name : NULL);
    xep_end();
    return sid;
}

xep_sid xep_create(uint32_t tid, xep_type type, uint32_t handle, const char *name) {
    if (!xep.log) return xep_sid_before_entry(handle, type);
    return xep_end_create(xep_sid_per_thread(tid, xep_begin(tid, "handle.create"), type), type, handle, name);
}

xep_sid xep_wrap(uint32_t tid, xep_type type, uint32_t pointer) {
    xep_sid sid = xep_sid_shared_global(pointer, type);
    if (!xep.log) return sid;
    xep_begin(tid, "handle.create");
    return xep_end_create(sid, type, pointer, NULL);
}

void xep_destroy(uint32_t tid, xep_sid object, uint32_t handle) {
    if (!xep.log) return;
    xep_begin(tid, "handle.destroy");
    xep_put_sid(&xep.line, "handle_semantic_id", object);
    xep_put_hex(&xep.line, "raw_handle_id", handle, 8);
    xep_end();
}

void xep_wait(uint32_t tid, const xep_sid *objects, size_t count, int64_t timeout_ns,
              int alertable, int wait_all) {
    if (!xep.log) return;
    xep_begin(tid, "wait.begin");
    xep_put_raw(&xep.line, "handles_semantic_ids", "[");
    for (size_t i = 0; i < count; i++) xep_put_sid(&xep.line, NULL, objects[i]);
    xep_put(&xep.line, "]");
    xep_put_raw(&xep.line, "timeout_ns", timeout_ns < 0 ? "-" : "");
    xep_put_digits(&xep.line, timeout_ns < 0 ? 0 - (uint64_t)timeout_ns : (uint64_t)timeout_ns, 10, 1);
    xep_put_bool(&xep.line, "alertable", alertable);
    xep_put_text(&xep.line, "wait_type", wait_all ? "all" : "any");
    xep_end();
}

void xep_thread_create(uint32_t tid, uint32_t child_tid, uint32_t entry_pc) {
    if (!xep.log) return;
    xep_begin(tid, "thread.create");
    xep_put_number(&xep.line, "child_tid", child_tid);
    xep_put_hex(&xep.line, "entry_pc", entry_pc, 8);
    xep_end();
}

void xep_thread_exit(uint32_t tid, uint32_t exit_code) {
    if (!xep.log) return;
    xep_begin(tid, "thread.exit");
    xep_put_number(&xep.line, "exit_code", exit_code);
    xep_end();
}

/* ---- Switching on and off ---- */

int xep_open(const xep_options *options) {
    xep_close();
    xep_put(&xep.engine, options->engine && *options->engine ? options->engine : "ours");
    xep.dump = options->dump_section_content;
    xep.snapshots = options->snapshot_dir && *options->snapshot_dir;
    if (xep.snapshots) {
        xep_put(&xep.dir, options->snapshot_dir);
        xep_put(&xep.dir, "/");
        xep_put(&xep.dir, xep.engine.data);
        xep_put(&xep.dir, "/");
    }
    if (options->event_log && *options->event_log) {
        xep_put(&xep.log_path, options->event_log);
        xep.log = fopen(options->event_log, "wb");
        if (xep.log) {
            xep_begin(0, "schema_version");
            xep_put_number(&xep.line, "version", 1);
            xep_end();
        } else {
            xep_fail(options->event_log);
        }
    }
    return xep.failed ? -1 : 0;
}

int xep_close(void) {
    if (xep.log && fclose(xep.log) && !xep.log_failed) xep_fail(xep.log_path.data);
    int result = xep.failed ? -1 : 0;
    free(xep.engine.data);
    free(xep.log_path.data);
    free(xep.dir.data);
    free(xep.line.data);
    free(xep.counters);
    memset(&xep, 0, sizeof xep);
    return result;
}

/* ---- SHA-256 (FIPS 180-4) and base64 ---- */

static uint32_t xep_rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

static void xep_sha256_block(uint32_t hash[8], const unsigned char *block) {
    static const uint32_t k[64] = {
        0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
        0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
        0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
        0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
        0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
        0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
        0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
        0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
    };
    uint32_t w[64], v[8];
    for (int i = 0; i < 16; i++, block += 4)
        w[i] = (uint32_t)block[0] << 24 | (uint32_t)block[1] << 16 | (uint32_t)block[2] << 8 | block[3];
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (xep_rotate(w[i - 15], 7) ^ xep_rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (xep_rotate(w[i - 2], 17) ^ xep_rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    memcpy(v, hash, sizeof v);
    for (int i = 0; i < 64; i++) {
        uint32_t t1 = v[7] + (xep_rotate(v[4], 6) ^ xep_rotate(v[4], 11) ^ xep_rotate(v[4], 25)) +
                      ((v[4] & v[5]) ^ (~v[4] & v[6])) + k[i] + w[i];
        uint32_t t2 = (xep_rotate(v[0], 2) ^ xep_rotate(v[0], 13) ^ xep_rotate(v[0], 22)) +
                      ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
        for (int j = 7; j > 0; j--) v[j] = v[j - 1];
        v[4] += t1;
        v[0] = t1 + t2;
    }
    for (int i = 0; i < 8; i++) hash[i] += v[i];
}

static void xep_put_sha256(xep_buffer *b, const char *key, const void *data, size_t size) {
    uint32_t hash[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    const unsigned char *bytes = (const unsigned char *)data;
    size_t rest = size % 64, padded = rest < 56 ? 64 : 128;
    unsigned char tail[128] = {0};
    for (size_t i = 0; i + 64 <= size; i += 64) xep_sha256_block(hash, bytes + i);
    if (rest) memcpy(tail, bytes + size - rest, rest);
    tail[rest] = 0x80;
    for (size_t i = 0; i < 8; i++) tail[padded - 1 - i] = (unsigned char)((uint64_t)size * 8 >> 8 * i);
    for (size_t i = 0; i < padded; i += 64) xep_sha256_block(hash, tail + i);
    xep_put_words(b, key, hash, 8);
}

static void xep_put_base64(xep_buffer *b, const char *key, const unsigned char *data, size_t size) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    xep_put_raw(b, key, "\"");
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        char digits[4];
        for (size_t j = 0; j < 3; j++) group = group << 8 | (i + j < size ? data[i + j] : 0u);
        for (size_t j = 0; j < 4; j++) digits[j] = i + j <= size ? alphabet[group >> (18 - 6 * j) & 63] : '=';
        xep_put_bytes(b, digits, 4);
    }
    xep_put(b, "\"");
}

/* ---- The snapshot. Each function writes its keys in sorted order ---- */

static unsigned char *xep_read(const xep_state *s, uint32_t address, uint32_t size) {
    unsigned char *data = (unsigned char *)xep_resize(NULL, size);
    memset(data, 0, size);
    if (size) s->read(s->user, address, data, size);
    return data;
}

/* Returns a sorted copy of a list, with room for one more. */
static void *xep_sorted(const void *items, size_t count, size_t size, int (*order)(const void *, const void *)) {
    void *copy = xep_resize(NULL, (count + 1) * size);
    if (count) memcpy(copy, items, count * size);
    qsort(copy, count, size, order);
    return copy;
}

static int xep_compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }
static int xep_by_start(const void *a, const void *b) {
    return xep_compare(((const xep_span *)a)->start, ((const xep_span *)b)->start);
}
static int xep_by_base(const void *a, const void *b) {
    return xep_compare(((const xep_heap *)a)->base, ((const xep_heap *)b)->base);
}
static int xep_by_sid(const void *a, const void *b) {
    return xep_compare(((const xep_kernel_object *)a)->sid, ((const xep_kernel_object *)b)->sid);
}
/* For anything whose first member is a string. */
static int xep_by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void xep_put_label(xep_buffer *b, const char *skip) {
    xep_put_raw(b, "deterministic_skip", skip);
    xep_put_text(b, "engine", xep.engine.data);
}

static void xep_put_registers(xep_buffer *b, const char *key, const uint64_t registers[32]) {
    xep_put_raw(b, key, "[");
    for (int i = 0; i < 32; i++) xep_put_hex(b, NULL, registers[i], 16);
    xep_put(b, "]");
}

static void xep_cpu_file(xep_buffer *b, const xep_state *s) {
    const uint32_t vscr[4] = {0, 0, 0, s->vscr};
    xep_put_raw(b, "cr", "[");
    for (int i = 0; i < 8; i++) xep_put_hex(b, NULL, s->cr >> (28 - 4 * i) & 15, 1);
    xep_put(b, "]");
    xep_put_hex(b, "ctr", s->ctr, 16);
    xep_put_label(b, "[]");
    xep_put_registers(b, "fpr", s->fpr);
    xep_put_hex(b, "fpscr", s->fpscr, 8);
    xep_put_registers(b, "gpr", s->gpr);
    xep_put_hex(b, "lr", s->lr, 16);
    xep_put_hex(b, "msr", s->msr, 16);
    xep_put_hex(b, "pc", s->pc, 8);
    xep_put_hex(b, "pcr_base", s->pcr_base, 8);
    xep_put_number(b, "schema_version", 1);
    xep_put_hex(b, "stack_base", s->stack_base, 8);
    xep_put_hex(b, "stack_limit", s->stack_limit, 8);
    xep_put_number(b, "thread_id", s->thread_id);
    xep_put_hex(b, "tls_base", s->tls_base, 8);
    xep_put_raw(b, "vr", "[");
    for (int i = 0; i < 128; i++) xep_put_words(b, NULL, s->vr[i], 4);
    xep_put(b, "]");
    xep_put_hex(b, "vrsave", s->vrsave, 8);
    xep_put_words(b, "vscr", vscr, 4);
    xep_put_hex(b, "xer", s->xer, 8);
}

/* Writes spans with the hashes of their memory, or without if s is NULL. */
static void xep_put_spans(xep_buffer *b, const char *key, const xep_span *spans, size_t count, const xep_state *s) {
    xep_put_raw(b, key, "[");
    for (size_t i = 0; i < count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_hex(b, "end", (uint64_t)spans[i].start + spans[i].size, 8);
        xep_put_text(b, "name", spans[i].name);
        if (s) {
            unsigned char *data = xep_read(s, spans[i].start, spans[i].size);
            xep_put_sha256(b, "sha256", data, spans[i].size);
            free(data);
        }
        xep_put_hex(b, "start", spans[i].start, 8);
        xep_put(b, "}");
    }
    xep_put(b, "]");
}

static void xep_put_heaps(xep_buffer *b, const xep_state *s) {
    xep_heap *heaps = (xep_heap *)xep_sorted(s->heaps, s->heap_count, sizeof *heaps, xep_by_base);
    xep_put_raw(b, "heaps", "[");
    for (size_t i = 0; i < s->heap_count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_hex(b, "base", heaps[i].base, 8);
        xep_put_raw(b, "page_state_histogram", "{");
        xep_put_number(b, "committed", heaps[i].committed_pages);
        xep_put_number(b, "free", heaps[i].free_pages);
        xep_put_number(b, "reserved", heaps[i].reserved_pages);
        xep_put(b, "}}");
    }
    xep_put(b, "]");
    free(heaps);
}

static void xep_memory_file(xep_buffer *b, const xep_state *s) {
    xep_span regions[4] = {
        {"image", s->image_base, s->image_size}, {"stack", s->stack_limit, s->stack_base - s->stack_limit},
        {"pcr", s->pcr_base, s->pcr_size}, {"tls", s->tls_base, s->tls_size}};
    qsort(regions, 4, sizeof *regions, xep_by_start);
    xep_put_number(b, "committed_pages_total", s->committed_pages);
    xep_put_label(b, "[]");
    xep_put_heaps(b, s);
    if (xep.dump && s->import_record_count) {
        xep_span *records = (xep_span *)xep_sorted(s->import_records, s->import_record_count, sizeof *records, xep_by_start);
        xep_put_spans(b, "import_records", records, s->import_record_count, NULL);
        free(records);
    }
    xep_put_spans(b, "regions", regions, 4, s);
    xep_put_number(b, "schema_version", 1);
    xep_put_raw(b, "section_contents", xep.dump ? "[{" : "null");
    if (xep.dump) {
        unsigned char *image = xep_read(s, s->image_base, s->image_size);
        xep_put_base64(b, "content_b64", image, s->image_size);
        xep_put_hex(b, "end", (uint64_t)s->image_base + s->image_size, 8);
        xep_put_hex(b, "start", s->image_base, 8);
        xep_put(b, "}]");
        free(image);
    }
    if (s->section_count) xep_put_spans(b, "sections", s->sections, s->section_count, s);
}

static void xep_put_exports(xep_buffer *b, const xep_state *s) {
    const size_t sample = 32;
    const char **names = (const char **)xep_sorted(s->exports, s->export_count, sizeof *names, xep_by_text);
    xep_buffer lines = {NULL, 0, 0};
    xep_put_number(b, "exports_registered_count", s->export_count);
    xep_put_raw(b, "exports_registered_sample", "[");
    for (size_t i = 0; i < s->export_count; i++) {
        if (i < sample) xep_put_text(b, NULL, names[i]);
        xep_put(&lines, names[i]);
        xep_put(&lines, "\n");
    }
    xep_put(b, "]");
    xep_put_sha256(b, "exports_registered_sha256", lines.data, lines.size);
    free(lines.data);
    free((void *)names);
}

static void xep_put_object(xep_buffer *b, const xep_kernel_object *o) {
    static const char *const types[] = {"unknown", "event", "mutant", "semaphore", "timer", "thread", "file",
                                        "io_completion", "module", "enumerator", "notification_listener"};
    size_t count = o->detail_count;
    xep_field *details = (xep_field *)xep_sorted(o->details, count, sizeof *details, xep_by_text);
    if (o->name) {
        details[count++] = xep_text("name", o->name);
        qsort(details, count, sizeof *details, xep_by_text);
    }
    xep_put_raw(b, NULL, "{");
    xep_put_fields(b, "details", details, count);
    xep_put_sid(b, "handle_semantic_id", o->sid);
    xep_put_hex(b, "raw_handle_id", o->handle, 8);
    xep_put_text(b, "type", types[(size_t)o->type < sizeof types / sizeof *types ? (size_t)o->type : 0]);
    xep_put_number(b, "type_code", (uint64_t)o->type);
    xep_put(b, "}");
    free(details);
}

static void xep_kernel_file(xep_buffer *b, const xep_state *s) {
    xep_kernel_object *objects = (xep_kernel_object *)xep_sorted(s->objects, s->object_count, sizeof *objects, xep_by_sid);
    xep_put_label(b, "[]");
    xep_put_exports(b, s);
    xep_put_raw(b, "handle_name_table", "[");
    for (size_t i = 0; i < s->object_count; i++) {
        /* Modules and files have names, but none by which they can be opened as objects. */
        if (!objects[i].name || objects[i].type == XEP_MODULE || objects[i].type == XEP_FILE) continue;
        xep_put_raw(b, NULL, "{");
        xep_put_text(b, "name", objects[i].name);
        xep_put_hex(b, "raw_handle_id", objects[i].handle, 8);
        xep_put(b, "}");
    }
    xep_put(b, "]");
    xep_put_raw(b, "objects", "[");
    for (size_t i = 0; i < s->object_count; i++) xep_put_object(b, &objects[i]);
    xep_put(b, "]");
    xep_put_number(b, "schema_version", 1);
    free(objects);
}

static void xep_vfs_file(xep_buffer *b, const xep_state *s) {
    xep_cache_file *cache = (xep_cache_file *)xep_sorted(s->cache, s->cache_count, sizeof *cache, xep_by_text);
    xep_put_raw(b, "cache_root_listing", "[");
    for (size_t i = 0; i < s->cache_count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_text(b, "relpath", cache[i].relpath);
        xep_put_sha256(b, "sha256", cache[i].data, cache[i].size);
        xep_put_number(b, "size", cache[i].size);
        xep_put(b, "}");
    }
    xep_put(b, "]");
    xep_put_label(b, "[]");
    xep_put_number(b, "mounted_devices_observed_count", s->mounted_devices);
    xep_put_raw(b, "resolve_path_probes", "[");
    for (size_t i = 0; i < s->probe_count; i++) {
        xep_put_raw(b, NULL, "{");
        xep_put_bool(b, "is_directory", s->probes[i].is_directory);
        xep_put_text(b, "path", s->probes[i].path);
        xep_put_bool(b, "resolved", s->probes[i].resolved);
        xep_put_number(b, "size", s->probes[i].size);
        xep_put(b, "}");
    }
    xep_put(b, "]");
    xep_put_number(b, "schema_version", 1);
    free(cache);
}

static void xep_put_image_hashes(xep_buffer *b, const xep_state *s) {
    unsigned char *image = xep_read(s, s->image_base, s->image_size);
    if (s->import_record_count) {
        unsigned char *masked = (unsigned char *)memcpy(xep_resize(NULL, s->image_size), image, s->image_size);
        for (size_t i = 0; i < s->import_record_count; i++) {
            uint32_t offset = s->import_records[i].start - s->image_base, size = s->import_records[i].size;
            if ((uint64_t)offset + size <= s->image_size) memset(masked + offset, 0, size);
        }
        xep_put_sha256(b, "image_canonical_sha256", masked, s->image_size);
        free(masked);
    }
    xep_put_sha256(b, "image_loaded_sha256", image, s->image_size);
    free(image);
}

static void xep_config_file(xep_buffer *b, const xep_state *s) {
    time_t now = time(NULL);
    char wall_clock[32];
    strftime(wall_clock, sizeof wall_clock, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    xep_put_raw(b, "cvars", "{}");
    xep_put_label(b, "[\"host_ns_at_snapshot\",\"wall_clock_iso8601\"]");
    xep_put_number(b, "host_ns_at_snapshot", (uint64_t)now * 1000000000u);
    xep_put_image_hashes(b, s);
    xep_put_text(b, "iso_sha256", s->iso_sha256);
    xep_put_number(b, "schema_version", 1);
    xep_put_number(b, "snapshot_instruction", 0);
    xep_put_text(b, "wall_clock_iso8601", wall_clock);
    xep_put_hex(b, "xex_entry_point", s->entry_point, 8);
    xep_put_hex(b, "xex_image_base", s->image_base, 8);
    xep_put_number(b, "xex_image_size", s->image_size);
}

/* In the manifest's order, and the manifest last. */
static const struct {
    const char *name;
    void (*write)(xep_buffer *, const xep_state *);
} xep_files[] = {
    {"config.json", xep_config_file}, {"cpu_state.json", xep_cpu_file}, {"kernel.json", xep_kernel_file},
    {"memory.json", xep_memory_file}, {"vfs.json", xep_vfs_file}, {"manifest.json", NULL}};

#define XEP_FILE_COUNT (sizeof xep_files / sizeof *xep_files)

static const char *xep_path(xep_buffer *path, size_t file, const char *suffix) {
    path->size = 0;
    xep_put(path, xep.dir.data);
    xep_put(path, xep_files[file].name);
    xep_put(path, suffix);
    return path->data;
}

static int xep_write_file(const char *path, const xep_buffer *text) {
    FILE *f = fopen(path, "wb");
    int ok = f && fwrite(text->data, text->size, 1, f) == 1 && !fflush(f) && !xep_sync(f);
    if (f && fclose(f)) ok = 0;
    if (!ok) xep_fail(path);
    return ok;
}

/* A folder that cannot be made shows when its first file cannot be written. */
static void xep_make_folders(char *path) {
    for (char *end = path + 1; *end; end++) {
        char separator = *end;
        if (separator != '/' && separator != '\\') continue;
        *end = 0;
        xep_mkdir(path);
        *end = separator;
    }
}

static int xep_write_snapshot(const xep_state *s) {
    xep_buffer text = {NULL, 0, 0}, manifest = {NULL, 0, 0}, draft = {NULL, 0, 0}, path = {NULL, 0, 0};
    int ok = 1;
    xep_make_folders(xep.dir.data);
    xep_put(&manifest, "{");
    xep_put_text(&manifest, "engine", xep.engine.data);
    xep_put_raw(&manifest, "files", "{");
    for (size_t i = 0; ok && xep_files[i].write; i++) {
        text.size = 0;
        xep_put(&text, "{");
        xep_files[i].write(&text, s);
        xep_put(&text, "}\n");
        xep_put_sha256(&manifest, xep_files[i].name, text.data, text.size);
        ok = xep_write_file(xep_path(&draft, i, ".tmp"), &text);
    }
    xep_put(&manifest, "},\"schema_version\":1}\n");
    ok = ok && xep_write_file(xep_path(&draft, XEP_FILE_COUNT - 1, ".tmp"), &manifest);
    for (size_t i = 0; i < XEP_FILE_COUNT; i++) {
        xep_path(&draft, i, ".tmp");
        if (ok && xep_rename(draft.data, xep_path(&path, i, ""))) {
            xep_fail(path.data);
            ok = 0;
        }
        if (!ok) remove(draft.data);
    }
    free(text.data);
    free(manifest.data);
    free(draft.data);
    free(path.data);
    return ok;
}

int xep_snapshot_due(void) {
    if (!xep.snapshots) return 0;
    xep_lock();
    int due = !xep.taken;
    xep_unlock();
    return due;
}

int xep_snapshot(const xep_state *state) {
    if (!xep.snapshots || state->pc != state->entry_point) return 0;
    int result = 0;
    xep_lock();
    if (!xep.taken) {
        xep.taken = 1;
        result = xep_write_snapshot(state) ? 1 : -1;
    }
    xep_unlock();
    return result;
}

#endif /* XEPARITY_IMPLEMENTATION */
