/* Sorting through a function pointer: a merge sort of pointers to records, in three orders. */
#include "guest.h"

enum { COUNT = 8000 };

struct record {
	int score;
	u16 age;
	u8 name[6];
};

typedef int (*order)(const struct record *, const struct record *);

static struct record records[COUNT];
static const struct record *sorted[COUNT], *spare[COUNT];

static int by_score(const struct record *a, const struct record *b) { return a->score < b->score ? -1 : a->score > b->score; }
static int by_age(const struct record *a, const struct record *b) { return a->age - b->age; }

static int by_name(const struct record *a, const struct record *b) {
	for (int i = 0; i < 6; i++)
		if (a->name[i] != b->name[i])
			return a->name[i] - b->name[i];
	return 0;
}

static order volatile orders[] = {by_score, by_age, by_name};

NOINLINE static void sort(const struct record **v, int count, order compare) {
	if (count < 2)
		return;
	int half = count / 2, i = 0, j = half, k = 0;
	sort(v, half, compare);
	sort(v + half, count - half, compare);
	while (i < half)
		spare[k++] = j < count && compare(v[j], v[i]) < 0 ? v[j++] : v[i++];
	while (k--)
		v[k] = spare[k];
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < 2 * ROUNDS; round++) {
		for (int i = 0; i < COUNT; i++) {
			records[i].score = next(), records[i].age = next() % 100, sorted[i] = &records[i];
			for (int n = 0; n < 6; n++)
				records[i].name[n] = 'a' + (seed >> 4 * n & 7);
		}
		sort(sorted, COUNT, orders[round % 3]);
		sum = mix(sum, sorted[COUNT / 3] - records);
	}
	return sum;
}
