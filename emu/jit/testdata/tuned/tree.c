/* Recursion over a tree. */
#include "guest.h"

enum { COUNT = 2000 };

struct node {
	struct node *left, *right;
	u32 key;
};

static struct node nodes[COUNT];

NOINLINE static struct node *insert(struct node *tree, struct node *n) {
	if (!tree)
		return n;
	if (n->key < tree->key)
		tree->left = insert(tree->left, n);
	else
		tree->right = insert(tree->right, n);
	return tree;
}

NOINLINE static u32 digest(const struct node *tree, u32 depth) {
	if (!tree)
		return depth;
	return mix(digest(tree->left, depth + 1) + tree->key, digest(tree->right, depth + 1));
}

NOINLINE static int height(const struct node *tree) {
	if (!tree)
		return 0;
	int left = height(tree->left), right = height(tree->right);
	return 1 + (left > right ? left : right);
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < ROUNDS; round++) {
		struct node *root = 0;
		for (int i = 0; i < COUNT; i++) {
			nodes[i] = (struct node){0, 0, next()};
			root = insert(root, &nodes[i]);
		}
		for (int walk = 0; walk < 60; walk++) {
			root->key += height(root);
			sum = mix(sum, digest(root, walk));
		}
	}
	return sum;
}
