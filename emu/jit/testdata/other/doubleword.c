/* Doubleword instructions: a 64-bit generator and hash, filling and probing a table. */
#include "guest.h"

enum { SLOTS = 4096 };

static u64 slots[SLOTS];

static inline u64 rol(u64 x, int n) { return x << n | x >> (64 - n); }

NOINLINE static u32 churn(u32 start) {
	u64 a = start | 1, b = 0x9E3779B97F4A7C15, total = 0;
	for (int i = 0; i < 500000; i++) {
		u64 value = rol(a + b, 17) + a;
		b ^= a;
		a = rol(a, 49) ^ b ^ b << 21;
		b = rol(b, 28);
		value = (value ^ value >> 31) * 0xBF58476D1CE4E5B9;
		total += slots[value >> 52] ^ (u64)((long long)value >> 7);
		slots[value % SLOTS] = total;
	}
	return (u32)(total ^ total >> 32);
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < ROUNDS; round++)
		sum = mix(sum, churn(next()));
	return sum;
}
