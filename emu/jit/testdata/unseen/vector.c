/* Vector floating point: four Mandelbrot points at a time, and a filter of eight taps. */
#include "guest.h"

enum { SAMPLES = 1024, TAPS = 8 };

typedef float v4 __attribute__((vector_size(16)));
typedef int i4 __attribute__((vector_size(16)));

static v4 in[SAMPLES + TAPS], out[SAMPLES], taps[TAPS];

NOINLINE static i4 escape(v4 cx, v4 cy) {
	v4 x = {0}, y = {0};
	i4 count = {0}, inside = count == 0;
	for (int n = 0; n < 32; n++) {
		v4 xx = x * x, yy = y * y;
		inside &= xx + yy < 4;
		count -= inside;
		y = (v4)((i4)((x + x) * y + cy) & inside);
		x = (v4)((i4)(xx - yy + cx) & inside);
	}
	return count;
}

NOINLINE static void filter(void) {
	for (int i = 0; i < SAMPLES; i++) {
		v4 total = {0};
		for (int tap = 0; tap < TAPS; tap++)
			total += in[i + tap] * taps[tap];
		out[i] = total;
	}
}

static u32 run(void) {
	u32 sum = 0;
	for (int i = 0; i < SAMPLES + TAPS; i++)
		taps[i % TAPS] = (in[i] = (v4){next() % 100, next() % 100, next() % 100, next() % 100}) * 0.001f;
	for (int round = 0; round < 100 * ROUNDS; round++) {
		filter();
		i4 counts = {0};
		for (v4 cx = {-2, -1.99f, -1.98f, -1.97f}; cx[0] < 0.5f; cx += 0.04f)
			counts += escape(cx, out[round % SAMPLES] * 0.01f);
		sum = mix(sum, counts[round % 4]);
	}
	return sum;
}
