/* Rotates and table look-ups: a Feistel cipher with four boxes, feeding a Murmur hash. */
#include "guest.h"

static u32 boxes[4][256], keys[16], blocks[2048];

static inline u32 rol(u32 x, u32 n) { return x << (n & 31) | x >> (-n & 31); }

NOINLINE static void encrypt(u32 *block) {
	u32 left = block[0], right = block[1];
	for (int i = 0; i < 16; i++) {
		u32 x = rol(left + keys[i], keys[i] >> 27);
		u32 f = ((boxes[0][x >> 24] ^ boxes[1][x >> 16 & 255]) - boxes[2][x >> 8 & 255]) + boxes[3][x & 255];
		x = right ^ f, right = left, left = x;
	}
	block[0] = right, block[1] = left;
}

NOINLINE static u32 murmur(const u32 *p, int count, u32 h) {
	while (count--)
		h = rol(h ^ rol(*p++ * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64;
	return h;
}

static u32 run(void) {
	u32 sum = 0;
	for (int i = 0; i < 1024; i++)
		keys[i % 16] = blocks[i] = boxes[i / 256][i % 256] = next();
	for (int round = 0; round < 30 * ROUNDS; round++) {
		for (int i = 0; i < 2048; i += 2)
			encrypt(blocks + i);
		sum = murmur(blocks, 2048, sum);
	}
	return sum;
}
