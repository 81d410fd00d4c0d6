/* Vector floating point: transforming points by a matrix, and blending the results. */
#include "guest.h"

enum { POINTS = 512 };

typedef float v4 __attribute__((vector_size(16)));
typedef int i4 __attribute__((vector_size(16)));

static v4 points[POINTS], moved[POINTS];
static v4 matrix[4] = {{0.6f, 0.8f, 0, 0}, {-0.8f, 0.6f, 0, 0}, {0, 0, 0.9f, 0}, {0.1f, 0.2f, 0.3f, 1}};

#define SPLAT(v, n) __builtin_shuffle(v, (i4){n, n, n, n})

NOINLINE static void transform(v4 *to, const v4 *from, const v4 *m) {
	v4 x = m[0], y = m[1], z = m[2], w = m[3];
	for (int i = 0; i < POINTS; i++) {
		v4 p = from[i];
		to[i] = x * SPLAT(p, 0) + y * SPLAT(p, 1) + z * SPLAT(p, 2) + w * SPLAT(p, 3);
	}
}

NOINLINE static v4 blend(v4 *to, const v4 *from, v4 share) {
	v4 energy = {0};
	for (int i = 0; i < POINTS; i++) {
		to[i] += (from[i] - to[i]) * share;
		energy += to[i] * to[i];
	}
	return energy;
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < POINTS; i++)
			points[i] = (v4){next() % 64, next() % 64, next() % 64, 1};
		for (int step = 0; step < 600; step++) {
			transform(moved, points, matrix);
			sum = mix(sum, (int)blend(points, moved, (v4){0.01f, 0.01f, 0.01f, 0.01f})[step % 3]);
		}
	}
	return sum;
}
