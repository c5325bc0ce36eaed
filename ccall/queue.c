// The producers' half of a queue. Atomics are sequentially consistent, as Go's are.
#include "queue.h"
#include "os.h"
#include "private.h"
#include "treadle.h"

#include <stdlib.h>
#include <string.h>

void *treadle_alloc(size_t n) {
	volatile char *p = calloc(1, n);
	if (p) {
		// A real-time producer must not be the first to touch a page.
		for (size_t i = 0; i < n; i += 4096)
			p[i] = 0;
		p[n - 1] = 0;
	}
	return (void *)p;
}

static _Atomic uint64_t *header(control *c, uint64_t position) {
	return (_Atomic uint64_t *)(uintptr_t)(c->ring + (position & (c->size - 1)));
}

static int append(control *c, const void *msg, uint64_t n) {
	if (n > c->size / 2 - 8) {
		c->too_big++;
		return TREADLE_PUSH_TOO_BIG;
	}
	uint64_t need = 8 + ((n + 7) & ~UINT64_C(7)), head = c->head, pad;
	do {
		uint64_t to_end = c->size - (head & (c->size - 1));
		pad = need > to_end ? to_end : 0;
		// Signed, because tail may have passed a stale head. The swap then fails.
		if ((int64_t)(head + pad + need - c->tail) > (int64_t)c->size) {
			c->full++;
			return TREADLE_PUSH_FULL;
		}
	} while (!atomic_compare_exchange_weak(&c->head, &head, head + pad + need));

	if (pad)
		*header(c, head) = (pad - 8) << RECORD_SHIFT | RECORD_PADDING;
	_Atomic uint64_t *h = header(c, head + pad);
	if (n)
		memcpy((char *)h + 8, msg, n);
	*h = n << RECORD_SHIFT | RECORD_MESSAGE;

	if (c->asleep && atomic_exchange(&c->asleep, 0))
		os_notify(c->notifier);
	return TREADLE_PUSH_OK;
}

int treadle_push(void *context, const void *msg, size_t n) {
	uintptr_t ticket = (uintptr_t)context;
	control *c = (control *)(ticket & ~(uintptr_t)(CONTROL_SIZE - 1));
	// The first look keeps a stream of late pushes from holding users above 0.
	if (!c || c->open != ticket)
		return TREADLE_PUSH_CLOSED;
	c->users++;
	int result = c->open == ticket ? append(c, msg, n) : TREADLE_PUSH_CLOSED;
	c->users--;
	return result;
}
