/* Byte matching: the search of an LZ77 compressor, over text made of a few words. */
#include "guest.h"

enum { SIZE = 1 << 16, LONGEST = 258, DEPTH = 16 };

static u8 text[SIZE + LONGEST];
static int head[4096], previous[SIZE];

NOINLINE static u32 compress(void) {
	u32 sum = 0;
	for (int i = 0; i < 4096; i++)
		head[i] = -1;
	for (int at = 0; at < SIZE;) {
		u32 hash = (text[at] << 8 ^ text[at + 1] << 4 ^ text[at + 2]) & 4095;
		int best = 1, distance = 0;
		for (int other = head[hash], depth = 0; other >= 0 && depth < DEPTH; other = previous[other], depth++) {
			int length = 0;
			while (length < LONGEST && text[other + length] == text[at + length])
				length++;
			if (length > best)
				best = length, distance = at - other;
		}
		previous[at] = head[hash];
		head[hash] = at;
		sum = mix(sum, distance << 9 | best);
		at += best;
	}
	return sum;
}

static u32 run(void) {
	u32 sum = 0;
	for (int at = 0; at < SIZE;) {
		u32 word = next() % 48 * 2654435761u;
		for (int length = 3 + word % 9; length > 0; length--, word = word * 69069 + 1)
			text[at++] = 'a' + (word >> 24) % 12;
	}
	for (int round = 0; round < 2 * ROUNDS; round++) {
		text[next() % SIZE] = 'z';
		sum = mix(sum, compress());
	}
	return sum;
}
