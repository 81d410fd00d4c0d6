/* A bytecode loop with a jump table: a stack machine that hashes a counter. */
#include "guest.h"

enum { PUSH, LOAD, STORE, ADD, SUB, MUL, XOR, AND, SHL, SHR, DUP, SWAP, JZ, JNZ, HALT };

static u8 program[] = {
	/*  0 */ LOAD, 1, DUP, PUSH, 5, SHL, XOR, LOAD, 0, ADD, PUSH, 33, MUL, DUP, PUSH, 7, SHR, SWAP, SUB, STORE, 1,
	/* 21 */ LOAD, 0, PUSH, 3, AND, JZ, 35,
	/* 28 */ LOAD, 2, LOAD, 1, XOR, STORE, 2,
	/* 35 */ LOAD, 0, PUSH, 1, SUB, DUP, STORE, 0, JNZ, 0, HALT,
};

static u8 *volatile loaded = program;

NOINLINE static u32 interpret(const u8 *code, u32 *variables) {
	u32 stack[16], *top = stack;
	for (const u8 *pc = code;;) {
		switch (*pc++) {
		case PUSH: *++top = *pc++; break;
		case LOAD: *++top = variables[*pc++]; break;
		case STORE: variables[*pc++] = *top--; break;
		case ADD: top[-1] += top[0], top--; break;
		case SUB: top[-1] -= top[0], top--; break;
		case MUL: top[-1] *= top[0], top--; break;
		case XOR: top[-1] ^= top[0], top--; break;
		case AND: top[-1] &= top[0], top--; break;
		case SHL: top[-1] <<= top[0] & 31, top--; break;
		case SHR: top[-1] >>= top[0] & 31, top--; break;
		case DUP: top[1] = top[0], top++; break;
		case SWAP: top[1] = top[0], top[0] = top[-1], top[-1] = top[1]; break;
		case JZ: pc = *top-- == 0 ? code + *pc : pc + 1; break;
		case JNZ: pc = *top-- != 0 ? code + *pc : pc + 1; break;
		default: return variables[1] + variables[2];
		}
	}
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < ROUNDS; round++) {
		u32 variables[3] = {30000, next(), 0};
		sum = mix(sum, interpret(loaded, variables));
	}
	return sum;
}
