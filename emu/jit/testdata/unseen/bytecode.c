/* A bytecode loop with a jump table: an accumulator machine, kept in a structure, that sieves primes. */
#include "guest.h"

enum { SET, GET, PUT, PLUS, TIMES, PEEK, POKE, BELOW, IF, UNLESS, GO, CALL, BACK, STOP };
enum { I, J, FOUND, LIMIT, ONE };

struct machine {
	int a, pc, link, steps, r[8];
	u8 memory[8192];
};

static short program[][2] = {
	/*  0 */ {SET, 2}, {PUT, I}, {PEEK, I}, {IF, 5}, {CALL, 11},
	/*  5 */ {GET, I}, {PLUS, ONE}, {PUT, I}, {BELOW, LIMIT}, {IF, 2}, {STOP, 0},
	/* 11 */ {GET, FOUND}, {PLUS, ONE}, {PUT, FOUND}, {GET, I}, {TIMES, I},
	/* 16 */ {PUT, J}, {BELOW, LIMIT}, {UNLESS, 23}, {POKE, J}, {GET, J}, {PLUS, I}, {GO, 16}, {BACK, 0},
};

static short (*volatile loaded)[2] = program;
static struct machine machine;

NOINLINE static void execute(struct machine *m, short (*code)[2]) {
	for (;; m->steps++) {
		int op = code[m->pc][0], x = code[m->pc++][1];
		switch (op) {
		case SET: m->a = x; break;
		case GET: m->a = m->r[x]; break;
		case PUT: m->r[x] = m->a; break;
		case PLUS: m->a += m->r[x]; break;
		case TIMES: m->a *= m->r[x]; break;
		case PEEK: m->a = m->memory[m->r[x]]; break;
		case POKE: m->memory[m->r[x]] = m->a; break;
		case BELOW: m->a = m->a < m->r[x]; break;
		case IF: if (m->a) m->pc = x; break;
		case UNLESS: if (!m->a) m->pc = x; break;
		case GO: m->pc = x; break;
		case CALL: m->link = m->pc, m->pc = x; break;
		case BACK: m->pc = m->link; break;
		case STOP: return;
		}
	}
}

static u32 run(void) {
	u32 sum = 0;
	for (int round = 0; round < 3 * ROUNDS; round++) {
		for (int i = 0; i < 8192; i++)
			((volatile u8 *)machine.memory)[i] = 0;
		machine.pc = 0, machine.r[ONE] = 1, machine.r[LIMIT] = 8000 + round % 100;
		execute(&machine, loaded);
		sum = mix(sum, machine.r[FOUND] + machine.steps);
	}
	return sum;
}
