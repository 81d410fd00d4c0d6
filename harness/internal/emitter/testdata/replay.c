/* Logs the calls on its standard input: the guest's memory, and then each call as
 * struct call has it. */
#define XEPARITY_IMPLEMENTATION
#include "xeparity.h"

enum { BASE = 0x10000, SIZE = 0x10000 };
static char memory[SIZE];

static int copy(void *user, uint32_t address, void *out, size_t size) {
    (void)user;
    if (address < BASE || (uint64_t)address + size > BASE + SIZE) return 0;
    memcpy(out, memory + address - BASE, size);
    return 1;
}

int main(int argc, char **argv) {
#ifdef _WIN32
    _setmode(0, 0x8000); /* binary */
#endif
    const xep_options options = {"ours", argv[argc - 1], NULL, 0};
    const xep_guest guest = {copy, NULL, 0, 0, 0, 0, XEP_THREADS};
    struct call { char name[64]; uint64_t gpr[32], fpr[32], result; } call;
    if (xep_open(&options) || fread(memory, SIZE, 1, stdin) != 1) return 1;
    xep_attach(&guest);
    while (fread(&call, sizeof call, 1, stdin) == 1) {
        xep_frame frame;
        xep_enter(&frame, 1, call.name, call.gpr, call.fpr, 0x82000004);
        xep_leave(&frame, call.result);
    }
    return xep_close();
}
