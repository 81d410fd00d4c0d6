/* A spread of what a compiler emits: jump tables, literals, pointers in data,
   floating point, variadic calls, atomics, and names that look like registers. */
#include <stdarg.h>

struct node { struct node *next; const char *name; short weight : 5, depth : 9; double cost; };

static struct node tail = { 0, "tail\t\"quoted\"\377", -3, 200, 1e-300 };
struct node head = { &tail, "head; # not a comment", 7, 1, -0.5 };
long long totals[40];
int v1 = 3, sp;
__attribute__((aligned(128))) unsigned char table[300] = { 1, 2, [299] = 255 };
__attribute__((weak)) extern int absent(void);

__attribute__((noinline)) int f1(int n) { return n < 2 ? n : f1(n - 1) + f1(n - 2); }
int r3(int) __attribute__((alias("f1")));

static int sum(int count, ...) {
	va_list args;
	int total = 0;
	va_start(args, count);
	while (count--) total += count & 1 ? va_arg(args, int) : (int)va_arg(args, double);
	va_end(args);
	return total;
}

unsigned step(unsigned op, unsigned x, unsigned long long y) {
	switch (op) {
	case 0: return x << 3 | x >> 29;
	case 1: return x / 10 + x % 7;
	case 2: return (unsigned)(y * y >> 17);
	case 3: return __builtin_clz(x) + __builtin_bswap32(x);
	case 4: return (x & 0xFF00FF) - (y > x);
	case 5: return (signed char)x * table[x % 300];
	case 6: return __atomic_fetch_add(&sp, x, __ATOMIC_SEQ_CST);
	case 7: return sum(2, x, 2.5f * x);
	}
	if (__builtin_expect(x == 99, 0)) __builtin_trap();
	return r3(v1);
}

void scale(float *restrict out, const float *restrict in, int n) {
	for (int i = 0; i < n; i++) out[i] = in[i] * 1.5f + (in[i] >= 0 ? 0.25f : -8);
}

int _start(void) {
	unsigned x = absent != 0;
	for (struct node *n = &head; n; n = n->next)
		for (const char *c = n->name; *c; c++) totals[*c % 40] += x = step(*c & 7, x + n->depth, n->weight) + (int)n->cost;
	return x;
}
