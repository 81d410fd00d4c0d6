/* A small engine that xeparity knows nothing about: Unicorn's 32-bit PowerPC, a
 * loader for the files that "xeparity asm" writes, and six kernel calls for one
 * thread. All that it has to do with xeparity is its calls to xep_ functions.
 *
 *     xeparity emitter -o xeparity.h
 *     cc -std=c99 -I. host.c -o host -lunicorn
 *     ./host guest.xex [SNAPSHOT_DIR EVENT_LOG]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

#define XEPARITY_IMPLEMENTATION
#include "xeparity.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The ids and addresses are this engine's own choice. */
#define TID 6u
#define STACK_LIMIT 0x50000000u
#define STACK_BASE 0x50010000u
#define TLS 0x00020000u
#define TLS_SIZE 0x1000u
#define PCR 0x00021000u
#define PCR_SIZE 0x2D8u
#define FIRST_HANDLE 0x1000u

#define ENTRY_FRAME 0xB0u
#define EXIT_ADDRESS 0xBCBCBCBCu
#define TITLE_MSR 0x9030u
#define MSR_TRANSLATION 0x30u
#define PAGE 0x1000u
#define STATUS_TIMEOUT 0x102u

static uc_engine *uc;

static void require(int ok, const char *problem) {
    if (ok) return;
    fprintf(stderr, "host: %s\n", problem);
    exit(3);
}

static void check(uc_err err) { require(err == UC_ERR_OK, uc_strerror(err)); }

static uint32_t reg(int id) {
    uint32_t value = 0;
    check(uc_reg_read(uc, id, &value));
    return value;
}

static void set_reg(int id, uint32_t value) { check(uc_reg_write(uc, id, &value)); }

static uint32_t arg(int n) { return reg(UC_PPC_REG_3 + n); }

static uint32_t big_endian(const unsigned char *b) {
    return (uint32_t)b[0] << 24 | (uint32_t)b[1] << 16 | (uint32_t)b[2] << 8 | b[3];
}

static uint32_t load(uint32_t address) {
    unsigned char bytes[4];
    check(uc_mem_read(uc, address, bytes, 4));
    return big_endian(bytes);
}

static void store(uint32_t address, uint32_t value) {
    unsigned char bytes[4];
    for (int i = 0; i < 4; i++) bytes[i] = (unsigned char)(value >> (24 - 8 * i));
    check(uc_mem_write(uc, address, bytes, 4));
}

/* ---- The kernel ---- */

/* An event that resets itself, or a semaphore. A wait takes one from count. */
typedef struct object {
    uint32_t handle; /* or the guest's pointer */
    uint32_t count;
    xep_sid sid;
} object;

static object objects[64];
static uint32_t object_count;

static object *find(uint32_t handle) {
    for (uint32_t i = 0; i < object_count; i++)
        if (objects[i].handle == handle) return &objects[i];
    return NULL;
}

static object *add(uint32_t handle, uint32_t count, xep_sid sid) {
    require(object_count < COUNT(objects), "too many objects");
    objects[object_count] = (object){handle, count, sid};
    return &objects[object_count++];
}

static object *by_handle(uint32_t handle) {
    require(find(handle) != NULL, "no such handle");
    return find(handle);
}

/* A semaphore in guest memory is wrapped on first touch. */
static object *by_pointer(uint32_t pointer) {
    return find(pointer) ? find(pointer) : add(pointer, load(pointer + 4), xep_wrap(TID, XEP_SEMAPHORE, pointer));
}

static uint32_t wait_for(object *o, uint32_t alertable, uint32_t timeout) {
    /* A relative timeout is negative, in units of 100 ns. */
    int64_t ns = timeout ? -100 * (int64_t)((uint64_t)load(timeout) << 32 | load(timeout + 4)) : XEP_FOREVER;
    xep_wait(TID, &o->sid, 1, ns, alertable != 0, 0);
    require(o->count || timeout, "the only thread waits for ever");
    if (!o->count) return STATUS_TIMEOUT;
    o->count--;
    return 0;
}

static uint32_t create_event(void) {
    uint32_t handle = FIRST_HANDLE + object_count;
    add(handle, arg(3) != 0, xep_create(TID, XEP_EVENT, handle, NULL));
    store(arg(0), handle);
    return 0;
}

static uint32_t set_event(void) {
    by_handle(arg(0))->count = 1;
    return 0;
}

static uint32_t close_handle(void) {
    object *o = by_handle(arg(0));
    xep_destroy(TID, o->sid, o->handle);
    o->handle = 0;
    return 0;
}

static uint32_t release_semaphore(void) {
    object *o = by_pointer(arg(0));
    uint32_t previous = o->count;
    o->count += arg(2);
    return previous;
}

static uint32_t wait_on_handle(void) { return wait_for(by_handle(arg(0)), arg(2), arg(3)); }
static uint32_t wait_on_pointer(void) { return wait_for(by_pointer(arg(0)), arg(3), arg(4)); }

static const struct export {
    uint32_t ordinal;
    const char *name;
    uint32_t (*run)(void);
} exports[] = {
    {136, "KeReleaseSemaphore", release_semaphore}, {176, "KeWaitForSingleObject", wait_on_pointer},
    {207, "NtClose", close_handle}, {209, "NtCreateEvent", create_event},
    {246, "NtSetEvent", set_event}, {253, "NtWaitForSingleObjectEx", wait_on_handle},
};

/* ---- The loader ---- */

static unsigned char file[1 << 20];
static size_t file_size;
static uint32_t image_base, image_size, entry_point;
static xep_span records[2 * COUNT(exports)];
static const struct export *record_exports[COUNT(records)];
static size_t record_count;

static uint32_t file_word(size_t offset) {
    require(offset + 4 <= file_size, "the executable is cut short");
    return big_endian(file + offset);
}

static uint32_t optional_header(uint32_t key) {
    for (size_t i = 0; i < file_word(0x14); i++)
        if (file_word(0x18 + 8 * i) == key) return file_word(0x1C + 8 * i);
    return 0;
}

/* A record's top byte says whether it is a slot or a thunk; its low half is the ordinal. */
static void patch_import(uint32_t address) {
    static const uint32_t thunk[4] = {0x44000042 /* sc 2 */, 0x4E800020 /* blr */, 0x60000000, 0x60000000};
    uint32_t word = load(address), is_thunk = word >> 24;
    const struct export *e = exports;
    while (e < exports + COUNT(exports) && e->ordinal != (word & 0xFFFF)) e++;
    require(e < exports + COUNT(exports) && record_count < COUNT(records), "an import is not implemented");
    record_exports[record_count] = e;
    records[record_count++] = (xep_span){e->name, address, is_thunk ? 16 : 4};
    if (!is_thunk) store(address, 0xDEADC0DE);
    for (uint32_t i = 0; is_thunk && i < 4; i++) store(address + 4 * i, thunk[i]);
}

static void load_xex(const char *path) {
    FILE *f = fopen(path, "rb");
    require(f != NULL, "cannot open the executable");
    file_size = fread(file, 1, sizeof file, f);
    fclose(f);
    size_t format = optional_header(0x3FF), imports = optional_header(0x103FF);
    require(!memcmp(file, "XEX2", 4) && file_word(format + 4) == 1, "not an unencrypted XEX2 in basic blocks");
    image_base = optional_header(0x10201);
    image_size = file_word(file_word(0x10) + 4);
    entry_point = optional_header(0x10100);
    check(uc_mem_map(uc, image_base, image_size, UC_PROT_ALL));

    size_t offset = file_word(8);
    uint32_t address = image_base;
    for (size_t block = format + 8; block < format + file_word(format); block += 8) {
        uint32_t size = file_word(block);
        require(offset + size <= file_size, "the executable is cut short");
        check(uc_mem_write(uc, address, file + offset, size));
        offset += size;
        address += size + file_word(block + 4);
    }
    if (!imports) return;
    size_t library = imports + 12 + file_word(imports + 4); /* the first, which is the kernel */
    for (size_t i = 0; i < (file_word(library + 0x24) & 0xFFFF); i++) patch_import(file_word(library + 0x28 + 4 * i));
}

/* ---- Running ---- */

static void on_system_call(uc_engine *engine, uint32_t number, void *user) {
    (void)engine, (void)number, (void)user;
    size_t i = 0;
    while (i < record_count && records[i].start != reg(UC_PPC_REG_PC) - 4) i++;
    require(i < record_count, "the guest faulted");
    const struct export *e = record_exports[i];
    uint64_t gpr[32];
    xep_frame call;
    for (int n = 0; n < 32; n++) gpr[n] = reg(UC_PPC_REG_0 + n);
    xep_enter(&call, TID, e->name, gpr, NULL, reg(UC_PPC_REG_LR));
    uint32_t result = e->run();
    xep_leave(&call, result);
    set_reg(UC_PPC_REG_3, result);
}

static int read_memory(void *user, uint32_t address, void *out, size_t size) {
    (void)user;
    return uc_mem_read(uc, address, out, size) == UC_ERR_OK;
}

static void take_snapshot(void) {
    xep_state s = {
        .pc = reg(UC_PPC_REG_PC), .lr = reg(UC_PPC_REG_LR), .ctr = reg(UC_PPC_REG_CTR), .cr = reg(UC_PPC_REG_CR),
        .xer = reg(UC_PPC_REG_XER), .msr = reg(UC_PPC_REG_MSR), .fpscr = reg(UC_PPC_REG_FPSCR),
        .thread_id = TID, .stack_base = STACK_BASE, .stack_limit = STACK_LIMIT,
        .tls_base = TLS, .tls_size = TLS_SIZE, .pcr_base = PCR, .pcr_size = PCR_SIZE,
        .entry_point = entry_point, .image_base = image_base, .image_size = image_size,
        .import_records = records, .import_record_count = record_count,
        .omitted = "vr vscr vrsave heaps objects exports vfs",
    };
    for (int i = 0; i < 32; i++) {
        s.gpr[i] = reg(UC_PPC_REG_0 + i);
        check(uc_reg_read(uc, UC_PPC_REG_FPR0 + i, &s.fpr[i]));
    }
    xep_snapshot(&s);
}

int main(int argc, char **argv) {
    require(argc == 2 || argc == 4, "usage: host GUEST.xex [SNAPSHOT_DIR EVENT_LOG]");
    if (argc == 4 && xep_open(&(xep_options){"canary", argv[3], argv[2], 1})) return 3;

    uc_hook hook;
    check(uc_open(UC_ARCH_PPC, UC_MODE_PPC32 | UC_MODE_BIG_ENDIAN, &uc));
    check(uc_hook_add(uc, &hook, UC_HOOK_INTR, (void *)on_system_call, NULL, 1, 0));
    check(uc_mem_map(uc, STACK_LIMIT, STACK_BASE - STACK_LIMIT, UC_PROT_ALL));
    check(uc_mem_map(uc, TLS, TLS_SIZE + PAGE, UC_PROT_ALL));
    check(uc_mem_map(uc, EXIT_ADDRESS & ~(PAGE - 1), PAGE, UC_PROT_ALL));
    load_xex(argv[1]);
    set_reg(UC_PPC_REG_1, STACK_BASE - ENTRY_FRAME);
    set_reg(UC_PPC_REG_13, PCR);
    set_reg(UC_PPC_REG_LR, EXIT_ADDRESS);
    set_reg(UC_PPC_REG_MSR, TITLE_MSR);
    set_reg(UC_PPC_REG_PC, entry_point);

    xep_attach(&(xep_guest){read_memory, NULL, image_base, image_size, STACK_LIMIT, STACK_BASE, XEP_THREADS | XEP_OBJECTS | XEP_WAITS});
    if (xep_snapshot_due()) take_snapshot();
    set_reg(UC_PPC_REG_MSR, TITLE_MSR & ~MSR_TRANSLATION); /* there are no page tables here */
    check(uc_emu_start(uc, entry_point, EXIT_ADDRESS, 0, 0));
    xep_thread_exit(TID, arg(0));
    printf("exit code 0x%08x\n", (unsigned)arg(0));
    uc_close(uc);
    return xep_close() ? 3 : 0;
}
