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

/* Only xep_open, xep_attach and xep_close change the switches, so hooks read them unlocked. */
static struct {
    FILE *log;
    int snapshots, dump;
    xep_buffer engine, log_path, dir;
    xep_guest guest;

    int failed, log_failed, log_started, taken;
    uint64_t log_size, log_limit;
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

/* The text may hold zeros, and one must follow it. */
static void xep_put_sized(xep_buffer *b, const char *key, const char *text, size_t size) {
    xep_put_raw(b, key, "\"");
    for (const unsigned char *s = (const unsigned char *)text, *end = s + size; s < end;) {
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

static void xep_put_text(xep_buffer *b, const char *key, const char *text) {
    if (text) xep_put_sized(b, key, text, strlen(text));
    else xep_put_raw(b, key, "null");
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
