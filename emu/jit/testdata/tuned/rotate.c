/* Rotates and table look-ups: a CRC, and the rounds of SHA-256. */
#include "guest.h"

static u32 table[256], k[64], words[1024], state[8];

static inline u32 ror(u32 x, int n) { return x >> n | x << (32 - n); }

NOINLINE static u32 crc(const u32 *p, int count, u32 c) {
	for (int i = 0; i < count; i++)
		for (int shift = 0; shift < 32; shift += 8)
			c = table[(c ^ p[i] >> shift) & 255] ^ c >> 8;
	return c;
}

NOINLINE static void compress(const u32 *block) {
	u32 w[64], a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
	for (int i = 0; i < 64; i++) {
		if (i < 16)
			w[i] = block[i];
		else
			w[i] = w[i - 16] + w[i - 7] + (ror(w[i - 15], 7) ^ ror(w[i - 15], 18) ^ w[i - 15] >> 3) +
			       (ror(w[i - 2], 17) ^ ror(w[i - 2], 19) ^ w[i - 2] >> 10);
	}
	for (int i = 0; i < 64; i++) {
		u32 t1 = h + (ror(e, 6) ^ ror(e, 11) ^ ror(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i];
		u32 t2 = (ror(a, 2) ^ ror(a, 13) ^ ror(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
		h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
	}
	state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

static u32 run(void) {
	u32 sum = 0;
	for (u32 i = 0; i < 256; i++) {
		u32 c = i;
		for (int bit = 0; bit < 8; bit++)
			c = c >> 1 ^ (c & 1 ? 0xEDB88320 : 0);
		table[i] = c;
	}
	for (int i = 0; i < 1024; i++)
		k[i % 64] = words[i] = next();
	for (int round = 0; round < 80 * ROUNDS; round++) {
		words[round % 1024] = sum = crc(words, 1024, sum);
		for (int i = 0; i < 1024; i += 16)
			compress(words + i);
	}
	return mix(sum, state[0]);
}
