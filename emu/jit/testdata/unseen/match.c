/* Byte matching: Knuth-Morris-Pratt and Horspool searches of a text of four letters. */
#include "guest.h"

enum { SIZE = 30000, LENGTH = 7 };

static u8 text[SIZE];

NOINLINE static int knuth(const u8 *pattern, int length) {
	int border[LENGTH + 1], found = 0;
	border[0] = -1;
	for (int i = 0, k = -1; i < length; border[++i] = ++k)
		while (k >= 0 && pattern[k] != pattern[i])
			k = border[k];
	for (int i = 0, k = 0; i < SIZE; i++) {
		while (k >= 0 && pattern[k] != text[i])
			k = border[k];
		if (++k == length)
			found++, k = border[k];
	}
	return found;
}

NOINLINE static int horspool(const u8 *pattern, int length) {
	int skip[4] = {length, length, length, length}, found = 0;
	for (int i = 0; i < length - 1; i++)
		skip[pattern[i]] = length - 1 - i;
	for (const u8 *at = text; at + length <= text + SIZE; at += skip[at[length - 1]]) {
		int i = length - 1;
		while (i >= 0 && at[i] == pattern[i])
			i--;
		found += i < 0;
	}
	return found;
}

static u32 run(void) {
	u32 sum = 0;
	for (int i = 0; i < SIZE; i++)
		text[i] = next() >> 9 & 3;
	for (int round = 0; round < 6 * ROUNDS; round++) {
		const u8 *pattern = text + next() % (SIZE - LENGTH);
		sum = mix(sum + knuth(pattern, 4 + round % 4), horspool(pattern, 4 + round % 4));
	}
	return sum;
}
