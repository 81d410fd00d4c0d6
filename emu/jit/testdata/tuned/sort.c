/* Sorting through a function pointer. */
#include "guest.h"

enum { COUNT = 20000 };

typedef int (*order)(const void *, const void *);

static int values[COUNT];

static int ascending(const void *a, const void *b) {
	int x = *(const int *)a, y = *(const int *)b;
	return (x > y) - (x < y);
}

static order volatile chosen = ascending;

NOINLINE static void sort(int *v, int low, int high, order compare) {
	while (low < high) {
		int pivot = v[low + (high - low) / 2], i = low, j = high;
		while (i <= j) {
			while (compare(&v[i], &pivot) < 0)
				i++;
			while (compare(&v[j], &pivot) > 0)
				j--;
			if (i <= j) {
				int kept = v[i];
				v[i++] = v[j];
				v[j--] = kept;
			}
		}
		sort(v, low, j, compare);
		low = i;
	}
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < COUNT; i++)
			values[i] = (int)next();
		sort(values, 0, COUNT - 1, chosen);
		for (int i = 0; i < COUNT; i += 97)
			sum = mix(sum, values[i]);
	}
	return sum;
}
