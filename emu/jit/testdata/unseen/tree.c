/* Recursion over a tree: building a full one, mirroring it, and evaluating it as an expression. */
#include "guest.h"

enum { DEPTH = 11 };

struct node {
	int kind;
	u32 value;
	struct node *child[2];
};

static struct node nodes[2 << DEPTH], *fresh;

static struct node *build(int depth) {
	struct node *n = fresh++;
	n->value = next(), n->kind = depth ? 1 + depth % 3 : 0;
	if (depth)
		n->child[0] = build(depth - 1), n->child[1] = build(depth - 1);
	return n;
}

static void mirror(struct node *n) {
	if (!n->kind)
		return;
	struct node *first = n->child[0];
	mirror(n->child[0] = n->child[1]);
	mirror(n->child[1] = first);
}

static u32 evaluate(const struct node *n, u32 x) {
	if (!n->kind)
		return n->value ^ x;
	u32 a = evaluate(n->child[0], x), b = evaluate(n->child[1], x + 1);
	return n->kind == 1 ? a + b : n->kind == 2 ? a - b : a * (b | 1);
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < 10 * ROUNDS; round++) {
		fresh = nodes;
		struct node *root = build(DEPTH);
		for (int pass = 0; pass < 8; pass++) {
			mirror(root);
			sum = mix(sum, evaluate(root, sum));
		}
	}
	return sum;
}
