#include "os.h"
#include "private.h"

typedef void (*func)(void *);

int treadle_call(char *arg, uintptr_t fn) {
	errno = 0;
	((func)fn)(arg);
	return errno;
}

int treadle_call_any(uintptr_t arg, uintptr_t fn) { return treadle_call((char *)arg, fn); }

bool treadle_run(treadle_span *spans, size_t n) {
	// A callback keeps its goroutine on this thread, so the address holds.
	int *err = &errno;
	*err = 0;
	for (treadle_span *s = spans; s < spans + n; s++) {
		for (uintptr_t at = s->high, low = s->low; at > low;) {
			treadle_record *r = (treadle_record *)at - 1;
			at -= r->size;
			if (!r->fn)
				return false;
			((func)(uintptr_t)r->fn)((void *)at);
			// Both are nearly always 0, and looking is cheaper than storing.
			if (__builtin_expect(*err | r->err, 0)) {
				r->err = *err;
				*err = 0;
			}
		}
	}
	return true;
}

void treadle_indirect(void *arg) {
	treadle_record *r = *(treadle_record **)arg;
	((func)(uintptr_t)r->fn)((char *)(r + 1) - r->size);
}

void treadle_nothing(void **pointers) { (void)pointers; }

uintptr_t treadle_thread_id(void) { return os_self(); }

size_t treadle_default_stack(void) { return os_default_stack(); }

void treadle_trim(void) { os_trim(); }
