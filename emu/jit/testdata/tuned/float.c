/* Scalar floating point: bodies on springs in doubles, and the Mandelbrot set in singles. */
#include "guest.h"

enum { BODIES = 32, SIDE = 64 };

static struct body {
	double x, y, z, vx, vy, vz;
} bodies[BODIES];

NOINLINE static void advance(double dt) {
	for (struct body *a = bodies; a < bodies + BODIES; a++) {
		for (struct body *b = a + 1; b < bodies + BODIES; b++) {
			double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
			double pull = dt / (dx * dx + dy * dy + dz * dz + 0.5);
			a->vx -= dx * pull, a->vy -= dy * pull, a->vz -= dz * pull;
			b->vx += dx * pull, b->vy += dy * pull, b->vz += dz * pull;
		}
		a->x += dt * a->vx, a->y += dt * a->vy, a->z += dt * a->vz;
	}
}

NOINLINE static u32 mandelbrot(float left) {
	u32 total = 0;
	for (int row = 0; row < SIDE; row++) {
		for (int column = 0; column < SIDE; column++) {
			float cx = left + column * (2.5f / SIDE), cy = -1.2f + row * (2.4f / SIDE), x = 0, y = 0;
			for (int n = 0; n < 100 && x * x + y * y <= 4; n++, total++) {
				float t = x * x - y * y + cx;
				y = 2 * x * y + cy;
				x = t;
			}
		}
	}
	return total;
}

static u32 run(void) {
	u32 sum = 0;
	for (struct body *b = bodies; b < bodies + BODIES; b++)
		b->x = next() % 100 * 0.1, b->y = next() % 100 * 0.1, b->z = next() % 100 * 0.1;
	for (int round = 0; round < ROUNDS; round++) {
		for (int step = 0; step < 300; step++)
			advance(0.001);
		sum = mix(sum + mandelbrot(-2 + round * 0.001f), (int)(bodies[0].x * 1000));
	}
	return sum;
}
