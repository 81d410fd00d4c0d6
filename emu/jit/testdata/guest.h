/* What every C guest shares. A guest defines run(), which returns a checksum.
   The same source builds for the host, and for PowerPC with no C library. */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

/* Guests repeat their work in proportion to this. */
#ifndef ROUNDS
#define ROUNDS 100
#endif

#define NOINLINE __attribute__((noinline, noclone))

static u32 run(void);

static u32 seed = 2463534242u;

static inline u32 next(void) {
	seed ^= seed << 13;
	seed ^= seed >> 17;
	seed ^= seed << 5;
	return seed;
}

static inline u32 mix(u32 sum, u32 value) { return (sum ^ value) * 16777619u; }

#ifdef __powerpc__

static void linux_call(long number, long first, const void *second, long third) {
	register long r0 __asm__("r0") = number;
	register long r3 __asm__("r3") = first;
	register const void *r4 __asm__("r4") = second;
	register long r5 __asm__("r5") = third;
	__asm__ volatile("sc" : "+r"(r0), "+r"(r3), "+r"(r4), "+r"(r5) : : "memory", "cr0", "ctr", "r6", "r7", "r8", "r9", "r10", "r11", "r12");
}

void _start(void) {
	enum { EXIT = 1, WRITE = 4 };
	char line[9];
	u32 sum = run();
	for (int i = 0; i < 8; i++)
		line[i] = "0123456789abcdef"[sum >> (28 - 4 * i) & 15];
	line[8] = '\n';
	linux_call(WRITE, 1, line, sizeof line);
	linux_call(EXIT, 0, 0, 0);
}

#else

#include <stdio.h>

int main(void) { return printf("%08x\n", run()) < 0; }

#endif
