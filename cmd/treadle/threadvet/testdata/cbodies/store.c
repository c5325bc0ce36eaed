#include <stdio.h>
#include <string.h>
#include "store.h"

static PER_THREAD struct { char text[64]; } failure;
static __thread int current = 1, depth;
static __thread unsigned seed;

static void fail(const char *why) { snprintf(failure.text, sizeof failure.text, "%s }", why); }

int store_connect(void) {
	/* The braces of both branches must not add up. { */
#if 1
	if (failure.text[0] == '{') {
#else
	if (0) {
#endif
		return 0;
	}
	fail("refused");
	return -1;
}

const char *
store_reason(void)
{
	return failure.text;
}

void store_take(char *to) { strcpy(to, failure.text); failure.text[0] = '\0'; }
void store_clear(void) { failure.text[0] = 0; }

void store_select(int n) { current = n; }
int store_count(void) { return current == 1; }

int store_random(void) {
	if (!seed) seed = 7;
	return seed *= 31;
}

void store_descend(void) { depth++; }
void store_ascend(void) { --depth; }
