/* xeparity_replay.h: run the cases of "xeparity capture" on recompiled code or a JIT.
 * SPDX-License-Identifier: MIT
 *
 * C99 or C++, on a 64-bit POSIX system or Windows. It needs no runtime: a case
 * holds all that its function reads, and the kernel's answers. Include it in one
 * file, before any system header if the compiler is told to be strict.
 *
 * For XenonRecomp or ReXGlue, that whole file is
 *
 *     #include "ppc_recomp_shared.h"
 *     #define XRP_PPC_CONTEXT
 *     #include "xeparity_replay.h"
 *
 * Anything else fills in an xrp_engine, and returns xrp_main from its main.
 */
#ifndef XEPARITY_REPLAY_H
#define XEPARITY_REPLAY_H

#if !defined(_WIN32) && !defined(_DEFAULT_SOURCE)
#define _DEFAULT_SOURCE
#endif

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This title's imports, as X(name, thunk's address). */
#define XRP_IMPORTS(X)

#ifdef __cplusplus
extern "C" {
#endif

/* Floats are raw bits. Word 0 of a vector is the one that a store puts first. */
typedef struct xrp_registers {
    uint64_t r[32], f[32];
    uint32_t v[128][4];
    uint64_t lr, ctr, msr;
    uint32_t cr, xer, fpscr, vscr, vrsave;
} xrp_registers;

typedef struct xrp_engine {
    /* Runs the function at address until it returns, to lr. Guest memory is
     * big-endian, at base. A register that the engine lacks may be left alone. */
    void (*call)(uint32_t address, xrp_registers *registers, uint8_t *base);
    /* Optional. Called once, after the title's code is in guest memory. */
    void (*start)(uint8_t *base);
    /* Optional: an emulator's own 4 GiB, writable wherever a title can write.
     * A stray access is then seen only in the pages that the case uses. */
    uint8_t *base;
} xrp_engine;

/* Returns 0 if every case passes, 1 if one fails, and 3 if it cannot run them. */
int xrp_main(int argc, char **argv, const xrp_engine *engine);

/* Call this in place of an import, with r3 to r10. It returns the new r3. */
uint64_t xrp_import(uint32_t thunk, const uint64_t arguments[8]);

/* Call this where there is no code for an address. It does not return. */
void xrp_no_function(uint32_t address);

/* For start: gives guest addresses memory, which cases can only read. */
void xrp_keep(uint32_t address, uint32_t size);

/* ---- The file ---- */

typedef struct xrp_cursor {
    const uint8_t *at, *end;
} xrp_cursor;

typedef struct xrp_span {
    uint32_t address, size;
    unsigned float_size;
    const uint8_t *bytes;
} xrp_span;

typedef struct xrp_function {
    uint32_t start, end;
    xrp_cursor name;
    uint32_t cases, failed;
    const struct xrp_failure *blamed; /* the case that shows it to be wrong */
} xrp_function;

enum { XRP_CONDITIONAL = 1, XRP_TABLE };

/* Instructions up to a branch, and where that led. */
typedef struct xrp_path {
    uint32_t start, site, next, edge;
    xrp_cursor listing;
    xrp_function *function;
    int passed; /* XRP_IN_OWN and XRP_IN_CALLER */
} xrp_path;

typedef struct xrp_case {
    uint32_t number, address, made_up, length, stack_low;
    xrp_function *function;
    xrp_cursor paths, reads, writes, calls;
} xrp_case;

typedef struct xrp_failure {
    xrp_case of;
    uint64_t r[8], f1;
    char what[200];
} xrp_failure;

/* What the cases that passed did at an instruction. */
enum { XRP_RAN = 1, XRP_FELL = 2, XRP_TOOK = 4, XRP_LANDED = 8, XRP_LISTED = 16 };

/* In whose passing cases a path ran. */
enum { XRP_IN_OWN = 1, XRP_IN_CALLER = 2 };

/* A page's state. */
enum { XRP_KEPT = 1, XRP_OPEN = 2 };

static struct {
    xrp_engine engine;
    const char *file;
    int guarded; /* the memory is ours, and closed outside a case's pages */
    unsigned long ulps, timeout, lines, only;

    xrp_function *functions;
    xrp_path *paths;
    xrp_failure *failures;
    size_t function_count, path_count, failure_count, case_count;
    uint8_t *marks;

    size_t page_size, open_count, expected_count;
    uint8_t *page_states, *expected; /* expected has a page for each open one */
    uint32_t *open;

    xrp_registers before, now, after;
    xrp_case running;
    uint32_t call_count, calls_made;
    char what[200]; /* the first thing wrong with the running case */
} xrp;

static void xrp_quit(const char *problem)
{
    fprintf(stderr, "%s: %s\n", xrp.file, problem);
    exit(3);
}

static void *xrp_allocated(void *memory)
{
    if (!memory) xrp_quit("out of memory");
    return memory;
}

/* Makes room for one more in an array, which grows at each power of two. */
static void *xrp_grow(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : xrp_allocated(realloc(array, (count ? 2 * count : 1) * size));
}

static xrp_cursor xrp_take(xrp_cursor *c, uint64_t size)
{
    xrp_cursor part;
    if (size > (uint64_t)(c->end - c->at)) xrp_quit("the file of cases is cut short or corrupt");
    part.at = c->at;
    part.end = c->at += size;
    return part;
}

static uint64_t xrp_big(const uint8_t *bytes, unsigned size)
{
    uint64_t value = 0;
    while (size--) value = value << 8 | *bytes++;
    return value;
}

static uint64_t xrp_number(xrp_cursor *c, unsigned size) { return xrp_big(xrp_take(c, size).at, size); }
static uint32_t xrp_word(xrp_cursor *c) { return (uint32_t)xrp_number(c, 4); }
static xrp_cursor xrp_bytes(xrp_cursor *c) { return xrp_take(c, xrp_word(c)); }
static int xrp_size(xrp_cursor c) { return (int)(c.end - c.at); }

static xrp_span xrp_next_span(xrp_cursor *c)
{
    xrp_span s;
    s.address = xrp_word(c);
    s.float_size = (unsigned)xrp_number(c, 1);
    s.size = xrp_word(c);
    s.bytes = xrp_take(c, s.size).at;
    if (s.address + s.size < s.address) xrp_quit("a case lies outside guest memory");
    return s;
}

/* Takes a list of spans, and returns it without its count. */
static xrp_cursor xrp_spans(xrp_cursor *c)
{
    uint32_t count = xrp_word(c);
    xrp_cursor list = *c;
    while (count--) xrp_next_span(c);
    list.end = c->at;
    return list;
}

static void xrp_change_registers(xrp_cursor *c, xrp_registers *s)
{
    uint64_t *const wide[] = {&s->lr, &s->ctr, &s->msr};
    uint32_t *const narrow[] = {&s->cr, &s->xer, &s->fpscr, &s->vscr, &s->vrsave};
    unsigned n, i;
    while ((n = (unsigned)xrp_number(c, 1)) != 0xFF) {
        if (n < 32) s->r[n] = xrp_number(c, 8);
        else if (n < 64) s->f[n - 32] = xrp_number(c, 8);
        else if (n < 192) for (i = 0; i < 4; i++) s->v[n - 64][i] = xrp_word(c);
        else if (n < 195) *wide[n - 192] = xrp_number(c, 8);
        else if (n < 200) *narrow[n - 195] = xrp_word(c);
        else xrp_quit("a case names no register");
    }
}

static xrp_function *xrp_function_at(uint32_t address)
{
    size_t low = 0, high = xrp.function_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (address >= xrp.functions[middle].end) low = middle + 1;
        else if (address < xrp.functions[middle].start) high = middle;
        else return &xrp.functions[middle];
    }
    return NULL;
}

static xrp_function *xrp_need_function(uint32_t address)
{
    xrp_function *f = xrp_function_at(address);
    if (!f) xrp_quit("a case lies in no function");
    return f;
}

static void xrp_read_function(xrp_cursor c)
{
    xrp_function f;
    memset(&f, 0, sizeof f);
    f.start = xrp_word(&c);
    f.end = xrp_word(&c);
    f.name = xrp_bytes(&c);
    if (xrp.running.number || xrp.path_count || f.end <= f.start || (xrp.function_count && f.start < xrp.functions[xrp.function_count - 1].end))
        xrp_quit("the functions are out of order");
    xrp.functions = (xrp_function *)xrp_grow(xrp.functions, xrp.function_count, sizeof f);
    xrp.functions[xrp.function_count++] = f;
}

static void xrp_read_path(xrp_cursor c)
{
    xrp_path p;
    p.start = xrp_word(&c);
    p.site = xrp_word(&c);
    p.next = xrp_word(&c);
    p.edge = xrp_word(&c);
    p.listing = xrp_bytes(&c);
    p.function = xrp_need_function(p.site);
    p.passed = 0;
    xrp_need_function(p.start);
    if (p.edge == XRP_TABLE) xrp_need_function(p.next);
    xrp.paths = (xrp_path *)xrp_grow(xrp.paths, xrp.path_count, sizeof p);
    xrp.paths[xrp.path_count++] = p;
}

static xrp_path *xrp_next_path(xrp_cursor *list)
{
    uint32_t n = xrp_word(list);
    if (n >= xrp.path_count) xrp_quit("a case names no path");
    return &xrp.paths[n];
}

static void xrp_read_case(xrp_cursor c)
{
    xrp_case *k = &xrp.running;
    k->number++;
    k->address = xrp_word(&c);
    k->made_up = xrp_word(&c);
    k->length = xrp_word(&c);
    k->stack_low = xrp_word(&c);
    k->paths = xrp_take(&c, 4 * (uint64_t)xrp_word(&c));
    k->function = xrp_need_function(k->address);
    xrp_change_registers(&c, &xrp.before);
    xrp.now = xrp.after = xrp.before;
    xrp_change_registers(&c, &xrp.after);
    k->reads = xrp_spans(&c);
    k->writes = xrp_spans(&c);
    xrp.call_count = xrp_word(&c);
    xrp.calls_made = 0;
    k->calls = c;
    if ((uint32_t)xrp.before.r[1] - k->stack_low > 16u << 20) xrp_quit("a case's stack is too deep");
}

/* ---- The host: memory, and a call that may crash or hang ---- */

static void xrp_wrong(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!xrp.what[0]) vsnprintf(xrp.what, sizeof xrp.what, format, values);
    va_end(values);
}

/* The guest's addresses, and room for an access that starts at the last. */
#define XRP_SPACE (((uint64_t)1 << 32) + (1 << 16))

static void xrp_crashed(const void *at, const char *otherwise)
{
    uint64_t address = (uint64_t)((uintptr_t)at - (uintptr_t)xrp.engine.base);
    if (address < XRP_SPACE) xrp_wrong("it reached for 0x%08lX, where the original does not", (unsigned long)address);
    else xrp_wrong("%s", otherwise);
}

static unsigned long xrp_milliseconds(void) { return xrp.timeout + xrp.running.length / 1000; }

#ifdef _WIN32
#ifdef __cplusplus
}
#endif
#include <windows.h>
#ifdef __cplusplus
extern "C" {
#endif

static DWORD xrp_thread;

static void xrp_escape(void) { ExitThread(0); }

static LONG WINAPI xrp_on_exception(EXCEPTION_POINTERS *pointers)
{
    const EXCEPTION_RECORD *e = pointers->ExceptionRecord;
    if (GetCurrentThreadId() != xrp_thread || e->ExceptionCode < 0x80000000) return EXCEPTION_CONTINUE_SEARCH;
    xrp_crashed(e->ExceptionCode == EXCEPTION_ACCESS_VIOLATION ? (const void *)e->ExceptionInformation[1] : NULL, "it crashed");
    xrp_escape();
    return EXCEPTION_CONTINUE_SEARCH;
}

static void xrp_host_start(void)
{
    xrp.page_size = 4096;
    if (xrp.guarded) xrp.engine.base = (uint8_t *)VirtualAlloc(NULL, XRP_SPACE, MEM_RESERVE, PAGE_NOACCESS);
    if (!xrp.only) AddVectoredExceptionHandler(0, xrp_on_exception);
}

static int xrp_host_protect(uint8_t *page, int state)
{
    DWORD former, access = state & XRP_OPEN ? PAGE_READWRITE : state ? PAGE_READONLY : PAGE_NOACCESS;
    return VirtualAlloc(page, xrp.page_size, MEM_COMMIT, access) && VirtualProtect(page, xrp.page_size, access, &former);
}

static DWORD WINAPI xrp_thread_main(void *unused)
{
    ULONG spare = 64 << 10; /* for the handler, after a stack overflow */
    (void)unused;
    xrp_thread = GetCurrentThreadId();
    SetThreadStackGuarantee(&spare);
    xrp.engine.call(xrp.running.address, &xrp.now, xrp.engine.base);
    return 0;
}

static void xrp_host_call(void)
{
    FILETIME created, ended, system, user;
    HANDLE thread = CreateThread(NULL, 8 << 20, xrp_thread_main, NULL, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) xrp_quit("cannot start a thread");
    while (WaitForSingleObject(thread, 20) == WAIT_TIMEOUT) {
        if (xrp.only || !GetThreadTimes(thread, &created, &ended, &system, &user) || user.dwLowDateTime / 10000 < xrp_milliseconds()) continue;
        TerminateThread(thread, 0);
        xrp_wrong("it did not return");
    }
    CloseHandle(thread);
}

#else
#ifdef __cplusplus
}
#endif
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>
#ifdef __cplusplus
extern "C" {
#endif

static sigjmp_buf xrp_way_out;
static volatile sig_atomic_t xrp_calling;

static void xrp_escape(void) { siglongjmp(xrp_way_out, 1); }

static void xrp_on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (!xrp_calling) {
        if (number != SIGVTALRM) signal(number, SIG_DFL); /* it is no case's, and will come again */
        return;
    }
    xrp_calling = 0;
    xrp_crashed(number == SIGSEGV || number == SIGBUS ? info->si_addr : NULL, number == SIGVTALRM ? "it did not return" : "it crashed");
    xrp_escape();
}

static void xrp_host_start(void)
{
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGVTALRM};
    static char spare[1 << 18]; /* for the handler, after a stack overflow */
    struct sigaction action;
    stack_t stack;
    size_t i;
    xrp.page_size = (size_t)sysconf(_SC_PAGESIZE);
    if (xrp.guarded) {
        void *base = mmap(NULL, XRP_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
        xrp.engine.base = base == MAP_FAILED ? NULL : (uint8_t *)base;
    }
    stack.ss_sp = spare;
    stack.ss_size = sizeof spare;
    stack.ss_flags = 0;
    sigaltstack(&stack, NULL);
    memset(&action, 0, sizeof action);
    action.sa_sigaction = xrp_on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    for (i = 0; i < sizeof numbers / sizeof *numbers && !xrp.only; i++) sigaction(numbers[i], &action, NULL);
}

static int xrp_host_protect(uint8_t *page, int state)
{
    return mprotect(page, xrp.page_size, state & XRP_OPEN ? PROT_READ | PROT_WRITE : state ? PROT_READ : PROT_NONE) == 0;
}

/* The timer counts this process's own time, so a busy host makes no case hang. */
static void xrp_set_timer(unsigned long milliseconds)
{
    struct itimerval timer;
    memset(&timer, 0, sizeof timer);
    timer.it_value.tv_sec = (time_t)(milliseconds / 1000);
    timer.it_value.tv_usec = (suseconds_t)(milliseconds % 1000 * 1000);
    setitimer(ITIMER_VIRTUAL, &timer, NULL);
}

static void xrp_host_call(void)
{
    if (!sigsetjmp(xrp_way_out, 1)) {
        xrp_calling = 1;
        xrp_set_timer(xrp.only ? 0 : xrp_milliseconds());
        xrp.engine.call(xrp.running.address, &xrp.now, xrp.engine.base);
    }
    xrp_calling = 0;
    xrp_set_timer(0);
}
#endif

/* ---- One case ---- */

static uint8_t *xrp_page(uint32_t page) { return xrp.engine.base + page * xrp.page_size; }

static void xrp_set_page(uint32_t page, int state)
{
    xrp.page_states[page] = (uint8_t)state;
    if (xrp.guarded && !xrp_host_protect(xrp_page(page), state)) xrp_quit("cannot map a page of guest memory");
}

/* Opens the pages of a range, and fills those that are not kept with what no case expects. */
static void xrp_open(uint32_t address, uint32_t size, int keep)
{
    uint32_t page;
    if (!size) return;
    for (page = (uint32_t)(address / xrp.page_size); page <= (address + size - 1) / xrp.page_size; page++) {
        int state = xrp.page_states[page];
        if (state & XRP_OPEN) continue;
        xrp_set_page(page, state | keep | XRP_OPEN);
        if (!state && !keep) memset(xrp_page(page), 0xCD, xrp.page_size);
        xrp.open = (uint32_t *)xrp_grow(xrp.open, xrp.open_count, sizeof page);
        xrp.open[xrp.open_count++] = page;
    }
}

static void xrp_close(void)
{
    while (xrp.open_count) {
        uint32_t page = xrp.open[--xrp.open_count];
        xrp_set_page(page, xrp.page_states[page] & XRP_KEPT);
    }
}

void xrp_keep(uint32_t address, uint32_t size) { xrp_open(address, size, XRP_KEPT); }

static void xrp_put(xrp_cursor spans, uint8_t invert)
{
    while (xrp_size(spans)) {
        xrp_span s = xrp_next_span(&spans);
        uint32_t i;
        xrp_open(s.address, s.size, 0);
        for (i = 0; i < s.size; i++) xrp.engine.base[s.address + i] = s.bytes[i] ^ invert;
    }
}

static int xrp_by_page(const void *a, const void *b) { return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b); }

/* Returns the byte that should be at an address, or NULL if its page is not open. */
static uint8_t *xrp_expected(uint32_t address)
{
    uint32_t page = (uint32_t)(address / xrp.page_size);
    const uint32_t *found = (const uint32_t *)bsearch(&page, xrp.open, xrp.expected_count, sizeof page, xrp_by_page);
    return found ? xrp.expected + (size_t)(found - xrp.open) * xrp.page_size + address % xrp.page_size : NULL;
}

/* Open pages are in order, so a span is as contiguous in expected as in the guest. */
static void xrp_expect(xrp_cursor spans)
{
    while (xrp_size(spans)) {
        xrp_span s = xrp_next_span(&spans);
        if (!s.size) continue;
        if (!xrp_expected(s.address) || xrp_expected(s.address + s.size - 1) != xrp_expected(s.address) + s.size - 1)
            xrp_quit("an import's answer lies outside its case");
        memcpy(xrp_expected(s.address), s.bytes, s.size);
    }
}

static void xrp_set_up(void)
{
    const xrp_case *k = &xrp.running;
    size_t i;
    xrp_put(k->writes, 0xFF); /* so that a store which is left out shows */
    xrp_put(k->reads, 0);
    xrp_open(k->stack_low, (uint32_t)xrp.before.r[1] - k->stack_low, 0);
    xrp.expected_count = xrp.open_count;
    xrp.expected = (uint8_t *)xrp_allocated(realloc(xrp.expected, xrp.open_count * xrp.page_size + 1));
    qsort(xrp.open, xrp.open_count, sizeof *xrp.open, xrp_by_page);
    for (i = 0; i < xrp.open_count; i++) memcpy(xrp.expected + i * xrp.page_size, xrp_page(xrp.open[i]), xrp.page_size);
}

static const char *xrp_hex(char *text, const uint8_t *bytes, size_t count)
{
    size_t i;
    for (i = 0; i < count; i++) snprintf(text + 2 * i, 3, "%02X", bytes[i]);
    return text;
}

/* Reports the first bytes that differ, which are at got and want, out of the size that both have. */
static void xrp_wrong_bytes(const char *when, const uint8_t *got, const uint8_t *want, size_t size)
{
    char a[17], b[17];
    size_t count = 1;
    while (count < 8 && count < size && got[count] != want[count]) count++;
    xrp_wrong("%sthe bytes at 0x%08lX are %s, not %s", when, (unsigned long)(got - xrp.engine.base), xrp_hex(a, got, count), xrp_hex(b, want, count));
}

/* The arguments of "%.*s" for a function's name. */
#define XRP_NAME(f) xrp_size((f)->name), (const char *)(f)->name.at

uint64_t xrp_import(uint32_t thunk, const uint64_t arguments[8])
{
    xrp_cursor *c = &xrp.running.calls, spans;
    const xrp_function *called = xrp_need_function(thunk), *wanted;
    uint64_t result;
    uint32_t count, i;
    if (xrp.calls_made++ == xrp.call_count) {
        xrp_wrong("it called %.*s, after the original's last call of an import", XRP_NAME(called));
        xrp_escape();
    }
    wanted = xrp_need_function(xrp_word(c));
    if (xrp_size(called->name) != xrp_size(wanted->name) || memcmp(called->name.at, wanted->name.at, (size_t)xrp_size(called->name)))
        xrp_wrong("it called %.*s, not %.*s", XRP_NAME(called), XRP_NAME(wanted));
    result = xrp_number(c, 8);
    for (count = xrp_word(c), i = 0; i < count; i++) {
        uint32_t value = xrp_word(c), mask = xrp_word(c), given = (uint32_t)arguments[i % 8];
        if ((given ^ value) & mask)
            xrp_wrong("it called %.*s with r%u = 0x%08lX, not 0x%08lX", XRP_NAME(called), (unsigned)(3 + i), (unsigned long)given, (unsigned long)value);
    }
    for (spans = xrp_spans(c); xrp_size(spans);) {
        const xrp_span s = xrp_next_span(&spans);
        const uint8_t *got = xrp.engine.base + s.address;
        char when[80];
        for (i = 0; i < s.size && got[i] == s.bytes[i]; i++) {}
        if (i == s.size) continue;
        snprintf(when, sizeof when, "as it calls %.*s, ", XRP_NAME(called));
        xrp_wrong_bytes(when, got + i, s.bytes + i, s.size - i);
    }
    if (xrp.what[0]) xrp_escape();
    spans = xrp_spans(c);
    xrp_expect(spans);
    xrp_put(spans, 0);
    return result;
}

void xrp_no_function(uint32_t address)
{
    if (address == xrp.running.address) xrp_wrong("there is no code for it");
    else xrp_wrong("it went to 0x%08lX, for which there is no code", (unsigned long)address);
    xrp_escape();
}

/* Whether two floats of a size are the same, or as near as --ulps allows. A
 * small integer would pass for a denormal, so those must be the same. */
static int xrp_near(uint64_t a, uint64_t b, unsigned size)
{
    const unsigned fraction = size == 4 ? 23 : 52;
    const uint64_t sign = (uint64_t)1 << (8 * size - 1), infinity = (sign - 1) >> fraction << fraction;
    const uint64_t x = a & ~sign, y = b & ~sign, single = (uint64_t)1 << 29;
    uint64_t distance = x > y ? x - y : y - x;
    if (a == b || !xrp.ulps) return a == b;
    if (x >= infinity || y >= infinity) return x > infinity && y > infinity;
    if ((a ^ b) & sign || !(x >> fraction) || !(y >> fraction)) return 0;
    if (size == 8 && (a | b) % single == 0) distance /= single;
    return distance <= xrp.ulps;
}

/* Compares a register, or a word of one, which holds a float if it has a size. One
 * that calls should preserve and the original did not is scratch, and may be left alone. */
static void xrp_compare_register(const char *file, int n, int preserved, uint64_t before, uint64_t got, uint64_t want, unsigned float_size)
{
    const int digits = float_size == 4 ? 8 : 16;
    if (got == want || (preserved && got == before) || (float_size && want != before && xrp_near(got, want, float_size))) return;
    xrp_wrong("%s%d is 0x%0*llX, not 0x%0*llX", file, n, digits, (unsigned long long)got, digits, (unsigned long long)want);
}

/* A caller sees the results, and the registers that calls preserve. */
static void xrp_compare_registers(void)
{
    static const char *const words[] = {"word 0 of v", "word 1 of v", "word 2 of v", "word 3 of v"};
    const xrp_registers *before = &xrp.before, *got = &xrp.now, *want = &xrp.after;
    int n, i;
    for (n = 1; n < 32; n++) {
        if (n == 1 || n == 3 || n >= 13) xrp_compare_register("r", n, n >= 14, before->r[n], got->r[n], want->r[n], 0);
        if (n == 1 || n >= 14) xrp_compare_register("f", n, n >= 14, before->f[n], got->f[n], want->f[n], 8);
    }
    for (n = 1; n < 128; n = n == 1 ? 14 : n == 31 ? 64 : n + 1)
        for (i = 0; i < 4; i++) xrp_compare_register(words[i], n, n >= 14, before->v[n][i], got->v[n][i], want->v[n][i], 4);
    if ((got->cr ^ want->cr) & 0x00FFF000)
        xrp_wrong("cr2 to cr4 are 0x%03lX, not 0x%03lX", (unsigned long)got->cr >> 12 & 0xFFF, (unsigned long)want->cr >> 12 & 0xFFF);
    if ((got->fpscr ^ want->fpscr) & 3) xrp_wrong("the rounding mode is %d, not %d", (int)(got->fpscr & 3), (int)(want->fpscr & 3));
}

static void xrp_compare_memory(void)
{
    const xrp_case *k = &xrp.running;
    xrp_cursor spans = k->writes;
    size_t page, i;
    xrp_expect(spans);
    while (xrp.ulps && xrp_size(spans)) {
        const xrp_span s = xrp_next_span(&spans);
        const unsigned size = s.float_size;
        for (i = 0; (size == 4 || size == 8) && i + size <= s.size; i += size) {
            uint8_t *got = xrp.engine.base + s.address + i;
            if (xrp_near(xrp_big(got, size), xrp_big(s.bytes + i, size), size)) memcpy(got, s.bytes + i, size);
        }
    }
    for (page = 0; page < xrp.expected_count; page++) {
        const uint8_t *got = xrp_page(xrp.open[page]), *want = xrp.expected + page * xrp.page_size;
        if (!memcmp(got, want, xrp.page_size)) continue;
        for (i = 0; i < xrp.page_size; i++) {
            const uint32_t address = (uint32_t)(got + i - xrp.engine.base);
            if (got[i] == want[i] || (address >= k->stack_low && address < (uint32_t)xrp.before.r[1])) continue;
            xrp_wrong_bytes("", got + i, want + i, xrp.page_size - i);
            return;
        }
    }
}

static void xrp_note_pass(const xrp_case *k)
{
    xrp_cursor paths = k->paths;
    while (xrp_size(paths)) {
        xrp_path *p = xrp_next_path(&paths);
        p->passed |= p->function == k->function ? XRP_IN_OWN : XRP_IN_CALLER;
    }
}

static void xrp_run_case(void)
{
    xrp_failure *f;
    xrp.what[0] = 0;
    xrp_set_up();
    xrp_host_call();
    if (xrp.calls_made < xrp.call_count && !xrp.what[0]) {
        const xrp_function *wanted = xrp_need_function(xrp_word(&xrp.running.calls));
        xrp_wrong("it returned without calling %.*s", XRP_NAME(wanted));
    }
    xrp_compare_registers();
    xrp_compare_memory();
    xrp_close();
    xrp.case_count++;
    xrp.running.function->cases++;
    if (!xrp.what[0]) {
        xrp_note_pass(&xrp.running);
        return;
    }
    xrp.running.function->failed++;
    xrp.failures = (xrp_failure *)xrp_grow(xrp.failures, xrp.failure_count, sizeof *f);
    f = &xrp.failures[xrp.failure_count++];
    f->of = xrp.running;
    f->f1 = xrp.before.f[1];
    memcpy(f->r, &xrp.before.r[3], sizeof f->r);
    memcpy(f->what, xrp.what, sizeof f->what);
}

/* ---- The report ---- */

/* The run's own calls first, and then the shortest. */
static int xrp_by_use(const void *a, const void *b)
{
    const xrp_case *x = &((const xrp_failure *)a)->of, *y = &((const xrp_failure *)b)->of;
    if (x->made_up != y->made_up) return x->made_up ? 1 : -1;
    if (x->length != y->length) return x->length > y->length ? 1 : -1;
    return x->number > y->number ? 1 : -1;
}

/* Whether a case ran another function that is blamed or, if any will do, that has failed. */
static int xrp_explained(const xrp_case *k, int any)
{
    xrp_cursor paths = k->paths;
    while (xrp_size(paths)) {
        const xrp_function *f = xrp_next_path(&paths)->function;
        if (f != k->function && (f->blamed || (any && f->failed))) return 1;
    }
    return 0;
}

/* A function is blamed for a case in which no other failing function ran. Of
 * those that fail only through each other, the one with the shortest case is. */
static size_t xrp_blame(void)
{
    size_t i, count = 0;
    int any;
    qsort(xrp.failures, xrp.failure_count, sizeof *xrp.failures, xrp_by_use);
    for (any = 1; any >= 0; any--) {
        for (i = 0; i < xrp.failure_count; i++) {
            const xrp_case *k = &xrp.failures[i].of;
            if (k->function->blamed || xrp_explained(k, any)) continue;
            k->function->blamed = &xrp.failures[i];
            count++;
        }
    }
    return count;
}

static uint8_t *xrp_mark(uint32_t address) { return &xrp.marks[(address - xrp.functions[0].start) / 4]; }

/* Returns where a path's edge is marked, and with which bit. */
static uint8_t *xrp_edge_mark(const xrp_path *p, int *bit)
{
    *bit = p->edge == XRP_TABLE ? XRP_LANDED : p->next == p->site + 4 ? XRP_FELL : XRP_TOOK;
    return xrp_mark(p->edge == XRP_TABLE ? p->next : p->site);
}

/* A caller that passes does not clear a wrong function's code: it may only have hidden the result. */
static void xrp_mark_passes(void)
{
    size_t i;
    xrp.marks = (uint8_t *)xrp_allocated(calloc((xrp.functions[xrp.function_count - 1].end - xrp.functions[0].start) / 4 + 1, 1));
    for (i = 0; i < xrp.path_count; i++) {
        xrp_path *p = &xrp.paths[i];
        uint32_t address;
        uint8_t *edge;
        int bit;
        if (p->function->blamed) p->passed &= XRP_IN_OWN;
        if (!p->passed) continue;
        for (address = p->start; address <= p->site; address += 4) *xrp_mark(address) |= XRP_RAN;
        edge = xrp_edge_mark(p, &bit);
        *edge |= (uint8_t)bit;
    }
}

static xrp_cursor xrp_next_line(xrp_cursor *text, int end)
{
    xrp_cursor line = *text;
    const uint8_t *found = (const uint8_t *)memchr(text->at, end, (size_t)xrp_size(*text));
    line.end = found ? found : text->end;
    text->at = found ? found + 1 : text->end;
    return line;
}

static void xrp_print_inputs(const xrp_failure *f)
{
    xrp_cursor reads = f->of.reads;
    unsigned long n;
    printf("  given");
    for (n = 0; n < 8; n++) printf(" r%lu=0x%llX", 3 + n, (unsigned long long)f->r[n]);
    printf(" f1=0x%llX\n", (unsigned long long)f->f1);
    for (n = 0; xrp_size(reads); n++) {
        const xrp_span s = xrp_next_span(&reads);
        char text[33] = "";
        if (n < xrp.lines) printf("  reads 0x%08lX: %s%s\n", (unsigned long)s.address, xrp_hex(text, s.bytes, s.size < 16 ? s.size : 16), s.size > 16 ? "..." : "");
    }
    if (n > xrp.lines) printf("  and %lu more\n", n - xrp.lines);
}

/* Lists what of a case no passing case ran, in the order in which it first did. */
static void xrp_print_suspects(const xrp_case *k)
{
    unsigned long count = 0;
    xrp_cursor paths = k->paths;
    uint32_t address;
    while (xrp_size(paths)) {
        const xrp_path *p = xrp_next_path(&paths);
        xrp_cursor text = p->listing;
        int bit;
        const uint8_t *edge = xrp_edge_mark(p, &bit);
        for (address = p->start; address <= p->site; address += 4) {
            const xrp_cursor line = xrp_next_line(&text, '\n');
            const int new_edge = address == p->site && p->edge && !(*edge & bit);
            if (!new_edge && *xrp_mark(address) & (XRP_RAN | XRP_LISTED)) continue;
            *xrp_mark(address) |= XRP_LISTED;
            if (!count) printf("  only failing cases ran:\n");
            if (count++ >= xrp.lines) continue;
            printf("    %08lX  %.*s", (unsigned long)address, xrp_size(line), (const char *)line.at);
            if (new_edge && bit == XRP_LANDED) printf("  (to 0x%08lX)", (unsigned long)p->next);
            else if (new_edge) printf(bit == XRP_TOOK ? "  (taken)" : "  (not taken)");
            if (p->function != k->function) printf("  in %.*s", XRP_NAME(p->function));
            printf("\n");
        }
    }
    if (count > xrp.lines) printf("    and %lu more\n", count - xrp.lines);
    for (paths = k->paths; xrp_size(paths);) {
        const xrp_path *p = xrp_next_path(&paths);
        for (address = p->start; address <= p->site; address += 4) *xrp_mark(address) &= (uint8_t)~XRP_LISTED;
    }
}

enum { XRP_MNEMONICS = 4096 };

/* Adds a path's mnemonics to a set, and prints those that are new if there is a heading. */
static void xrp_add_mnemonics(xrp_cursor *set, xrp_cursor text, const char **heading)
{
    while (xrp_size(text)) {
        xrp_cursor line = xrp_next_line(&text, '\n');
        const xrp_cursor word = xrp_next_line(&line, ' ');
        const size_t size = (size_t)xrp_size(word);
        size_t i, hash = 0;
        for (i = 0; i < size; i++) hash = hash * 131 + word.at[i];
        for (i = 0; i < XRP_MNEMONICS; i++) {
            xrp_cursor *slot = &set[(hash + i) % XRP_MNEMONICS];
            if (!slot->at && heading) {
                printf("%s %.*s", *heading, (int)size, (const char *)word.at);
                *heading = "";
            }
            if (!slot->at) *slot = word;
            if ((size_t)xrp_size(*slot) == size && !memcmp(slot->at, word.at, size)) break;
        }
    }
}

static void xrp_print_mnemonics(void)
{
    static xrp_cursor set[XRP_MNEMONICS];
    const char *heading = "Instructions that only failing cases ran:";
    size_t i;
    for (i = 0; i < xrp.path_count; i++)
        if (xrp.paths[i].passed) xrp_add_mnemonics(set, xrp.paths[i].listing, NULL);
    for (i = 0; i < xrp.failure_count; i++) {
        xrp_cursor paths = xrp.failures[i].of.paths;
        while (xrp_size(paths)) {
            const xrp_path *p = xrp_next_path(&paths);
            if (!p->passed) xrp_add_mnemonics(set, p->listing, &heading);
        }
    }
    if (!*heading) printf("\n");
}

static void xrp_report(void)
{
    const size_t blamed = xrp.failure_count ? xrp_blame() : 0;
    size_t i, tried = 0, failed = 0;
    xrp_mark_passes();
    for (i = 0; i < xrp.failure_count; i++) {
        const xrp_failure *f = &xrp.failures[i];
        const xrp_function *function = f->of.function;
        if (function->blamed != f) continue;
        printf("WRONG 0x%08lX %.*s: %lu of %lu cases fail\n", (unsigned long)function->start, XRP_NAME(function),
               (unsigned long)function->failed, (unsigned long)function->cases);
        printf("  case %lu, %s", (unsigned long)f->of.number, f->of.made_up ? "made up" : "from the run");
        if (f->of.address != function->start) printf(", entered at 0x%08lX", (unsigned long)f->of.address);
        printf(": %s\n", f->what);
        xrp_print_inputs(f);
        xrp_print_suspects(&f->of);
        printf("\n");
    }
    if (blamed) xrp_print_mnemonics();
    for (i = 0; i < xrp.function_count; i++) {
        tried += xrp.functions[i].cases != 0;
        failed += xrp.functions[i].failed != 0;
    }
    printf("Cases: %lu passed, %lu failed. Functions: %lu passed, %lu wrong, %lu failed only where they call a wrong one.\n",
           (unsigned long)(xrp.case_count - xrp.failure_count), (unsigned long)xrp.failure_count,
           (unsigned long)(tried - failed), (unsigned long)blamed, (unsigned long)(failed - blamed));
}

/* ---- The program ---- */

static void xrp_read_options(int argc, char **argv)
{
    static const char *const names[] = {"--ulps", "--timeout", "--lines", "--case"};
    unsigned long *const values[] = {&xrp.ulps, &xrp.timeout, &xrp.lines, &xrp.only};
    int i, n, bad = 0;
    xrp.timeout = 200;
    xrp.lines = 6;
    for (i = 1; i < argc && !bad; i++) {
        char *end;
        for (n = 0; n < 4 && strcmp(argv[i], names[n]); n++) {}
        if (n == 4) {
            bad = xrp.file || argv[i][0] == '-';
            xrp.file = argv[i];
        } else if (!(bad = ++i == argc || argv[i][0] < '0' || argv[i][0] > '9')) {
            *values[n] = strtoul(argv[i], &end, 10);
            bad = *end || (values[n] == &xrp.timeout && !xrp.timeout);
        }
    }
    if (!bad && xrp.file) return;
    fprintf(stderr,
            "usage: %s CASES [--ulps N] [--timeout MS] [--lines N] [--case N]\n"
            "  --ulps N      let floats differ by N units in the last place, and any NaN equal any other\n"
            "  --timeout MS  the processor time after which a case has hung: 200, and more for a long one\n"
            "  --lines N     how many of a case's reads and instructions to list: 6\n"
            "  --case N      run that case alone, and leave a crash or a hang to a debugger\n",
            argv[0]);
    exit(3);
}

static xrp_cursor xrp_read_file(void)
{
    static const char magic[] = "xeparity cases 1";
    FILE *file = fopen(xrp.file, "rb");
    uint8_t *bytes = NULL;
    size_t size = 0, room;
    xrp_cursor c;
    if (!file) xrp_quit("cannot open it");
    for (room = 1 << 16; !feof(file); room += room / 2) {
        bytes = (uint8_t *)xrp_allocated(realloc(bytes, room));
        size += fread(bytes + size, 1, room - size, file);
        if (ferror(file)) xrp_quit("cannot read it");
        if (size < sizeof magic - 1 || memcmp(bytes, magic, sizeof magic - 1)) xrp_quit("not a file that \"xeparity capture\" wrote");
    }
    fclose(file);
    c.at = bytes + sizeof magic - 1;
    c.end = bytes + size;
    return c;
}

static void xrp_read_code(xrp_cursor c)
{
    const uint32_t address = xrp_word(&c);
    const xrp_cursor code = xrp_bytes(&c);
    const uint32_t size = (uint32_t)xrp_size(code);
    if (address + size < address) xrp_quit("the code lies outside guest memory");
    xrp_keep(address, size);
    memcpy(xrp.engine.base + address, code.at, size);
}

static void xrp_before_first_case(void)
{
    if (xrp.engine.start) xrp.engine.start(xrp.engine.base);
    xrp_close();
}

int xrp_main(int argc, char **argv, const xrp_engine *engine)
{
    xrp_cursor file;
    xrp_read_options(argc, argv);
    file = xrp_read_file();
    xrp.engine = *engine;
    xrp.guarded = !engine->base;
    xrp_host_start();
    if (!xrp.engine.base) xrp_quit("cannot reserve 4 GiB of addresses");
    xrp.page_states = (uint8_t *)xrp_allocated(calloc((size_t)(XRP_SPACE / xrp.page_size), 1));
    for (;;) {
        const uint8_t *tag = xrp_take(&file, 4).at;
        const xrp_cursor record = xrp_bytes(&file);
        if (!memcmp(tag, "END.", 4)) break;
        if (!memcmp(tag, "CODE", 4)) xrp_read_code(record);
        if (!memcmp(tag, "FUNC", 4)) xrp_read_function(record);
        if (!memcmp(tag, "PATH", 4)) xrp_read_path(record);
        if (memcmp(tag, "CASE", 4)) continue;
        xrp_read_case(record);
        if (xrp.running.number == 1) xrp_before_first_case();
        if (!xrp.only || xrp.only == xrp.running.number) xrp_run_case();
    }
    if (!xrp.case_count) xrp_quit(xrp.only ? "holds no such case" : "holds no case");
    xrp_report();
    return xrp.failure_count != 0;
}

#ifdef __cplusplus
}
#endif

/* ---- The adapter for a PPCContext ---- */

#ifdef XRP_PPC_CONTEXT

static void xrp_move(bool in, void *host, void *ours, size_t size) { memcpy(in ? host : ours, in ? ours : host, size); }

/* The context holds a vector backwards. */
static void xrp_move_vectors(bool in, void *host, xrp_registers *s, int first, int count)
{
    for (int i = 0; i < 4 * count; i++) xrp_move(in, (char *)host + 4 * (i ^ 3), &s->v[first + i / 4][i % 4], 4);
}

static inline void xrp_move_flag(bool in, uint8_t *flag, uint32_t *word, int bit)
{
    if (in) *flag = *word >> bit & 1;
    else *word = (*word & ~(1u << bit)) | (uint32_t)(*flag != 0) << bit;
}

/* Moves the registers in or out. Those that the context holds in a row go together. */
static void xrp_move_all(bool in, PPCContext &ctx, xrp_registers *s)
{
    xrp_move(in, &ctx.r1, &s->r[1], 8);
    xrp_move(in, &ctx.r3, &s->r[3], 8);
    xrp_move(in, &ctx.r4, &s->r[4], 7 * 8);
    xrp_move(in, &ctx.r13, &s->r[13], 8);
    xrp_move(in, &ctx.f1, &s->f[1], 13 * 8);
    xrp_move_vectors(in, &ctx.v0, s, 0, 14);
#ifndef PPC_CONFIG_NON_ARGUMENT_AS_LOCAL
    xrp_move(in, &ctx.r0, &s->r[0], 8);
    xrp_move(in, &ctx.r2, &s->r[2], 8);
    xrp_move(in, &ctx.r11, &s->r[11], 2 * 8);
    xrp_move(in, &ctx.f0, &s->f[0], 8);
    xrp_move_vectors(in, &ctx.v32, s, 32, 32);
#endif
#ifndef PPC_CONFIG_NON_VOLATILE_AS_LOCAL
    xrp_move(in, &ctx.r14, &s->r[14], 18 * 8);
    xrp_move(in, &ctx.f14, &s->f[14], 18 * 8);
    xrp_move_vectors(in, &ctx.v14, s, 14, 18);
    xrp_move_vectors(in, &ctx.v64, s, 64, 64);
#endif
#ifndef PPC_CONFIG_SKIP_LR
    xrp_move(in, &ctx.lr, &s->lr, 8);
#endif
#ifndef PPC_CONFIG_CTR_AS_LOCAL
    xrp_move(in, &ctx.ctr, &s->ctr, 8);
#endif
#ifndef PPC_CONFIG_SKIP_MSR
    xrp_move(in, &ctx.msr, &s->msr, sizeof ctx.msr);
#endif
#ifndef PPC_CONFIG_XER_AS_LOCAL
    for (int i = 0; i < 3; i++) xrp_move_flag(in, (uint8_t *)&ctx.xer + i, &s->xer, 31 - i);
#endif
#ifndef PPC_CONFIG_CR_AS_LOCAL
    for (int i = 0; i < 32; i++) xrp_move_flag(in, (uint8_t *)&ctx.cr0 + i, &s->cr, 31 - i);
#endif
}

static void xrp_context_missing(PPCContext &ctx, uint8_t *)
{
#ifdef PPC_CONFIG_CTR_AS_LOCAL
    (void)ctx;
    xrp_no_function(0);
#else
    xrp_no_function(ctx.ctr.u32);
#endif
}

/* Fills the table through which recompiled code makes indirect calls. */
static void xrp_context_start(uint8_t *base)
{
    xrp_keep((uint32_t)((uint8_t *)&PPC_LOOKUP_FUNC(base, PPC_CODE_BASE) - base), (uint32_t)(2 * PPC_CODE_SIZE));
    for (uint64_t at = PPC_CODE_BASE; at < PPC_CODE_BASE + PPC_CODE_SIZE; at += 4) PPC_LOOKUP_FUNC(base, at) = xrp_context_missing;
    for (const PPCFuncMapping *m = PPCFuncMappings; m->guest; m++)
        if (m->host && m->guest - PPC_CODE_BASE < PPC_CODE_SIZE) PPC_LOOKUP_FUNC(base, m->guest) = m->host;
}

static void xrp_context_call(uint32_t address, xrp_registers *s, uint8_t *base)
{
    static PPCContext ctx;
    if (address - PPC_CODE_BASE >= PPC_CODE_SIZE || PPC_LOOKUP_FUNC(base, address) == xrp_context_missing) xrp_no_function(address);
    xrp_move_all(true, ctx, s);
    ctx.fpscr.loadFromHost();
    ctx.fpscr.disableFlushModeUnconditional();
    ctx.fpscr.storeFromGuest(s->fpscr);
    (PPC_LOOKUP_FUNC(base, address))(ctx, base);
    s->fpscr = ctx.fpscr.loadFromHost();
    xrp_move_all(false, ctx, s);
}

#define XRP_DEFINE_IMPORT(name, thunk)                                                                            \
    PPC_FUNC(__imp__##name)                                                                                       \
    {                                                                                                             \
        const uint64_t arguments[] = {ctx.r3.u64, ctx.r4.u64, ctx.r5.u64, ctx.r6.u64, ctx.r7.u64, ctx.r8.u64, ctx.r9.u64, ctx.r10.u64}; \
        (void)base;                                                                                               \
        ctx.r3.u64 = xrp_import(thunk, arguments);                                                                \
    }
XRP_IMPORTS(XRP_DEFINE_IMPORT)

int main(int argc, char **argv)
{
    const xrp_engine engine = {xrp_context_call, xrp_context_start, nullptr};
    return xrp_main(argc, argv, &engine);
}

#endif /* XRP_PPC_CONTEXT */
#endif /* XEPARITY_REPLAY_H */
