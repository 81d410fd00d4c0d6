/* Scalar floating point: the Lorenz system and a heat equation in doubles, and a filter in singles. */
#include "guest.h"

enum { SIDE = 48, SAMPLES = 4096 };

static double plate[SIDE][SIDE];
static float samples[SAMPLES];

NOINLINE static double lorenz(double x, int steps) {
	double y = 1, z = 1;
	while (steps--) {
		double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 8.0 / 3 * z;
		x += dx * 0.001, y += dy * 0.001, z += dz * 0.001;
	}
	return z;
}

NOINLINE static void relax(void) {
	for (int i = 1; i < SIDE - 1; i++)
		for (int j = 1; j < SIDE - 1; j++)
			plate[i][j] = 0.25 * (plate[i - 1][j] + plate[i + 1][j] + plate[i][j - 1] + plate[i][j + 1]);
}

NOINLINE static float filter(void) {
	float in1 = 0, in2 = 0, out1 = 0, out2 = 0, peak = 0;
	for (int i = 0; i < SAMPLES; i++) {
		float out = 0.2f * samples[i] + 0.4f * in1 + 0.2f * in2 + 0.37f * out1 - 0.19f * out2;
		in2 = in1, in1 = samples[i], out2 = out1, out1 = out;
		if (out > peak)
			peak = out;
	}
	return peak;
}

static u32 run(void) {
	u32 sum = 0;
	for (int i = 0; i < SAMPLES; i++)
		plate[i / SIDE % SIDE][i % SIDE] = samples[i] = next() % 1000;
	for (int round = 0; round < 30 * ROUNDS; round++) {
		relax();
		samples[round % SAMPLES] = lorenz(round % 7, 3000);
		sum = mix(sum, (int)(filter() + plate[9][9]));
	}
	return sum;
}
