#include <errno.h>
#include <time.h>

#include "_cgo_export.h"

int leaf_add(int a, int b) { return a + b; }
void leaf_spin(void) { for (volatile int i = 0; i < 1000; i++) {} }
int leaf_fail(void) { errno = ERANGE; return -1; }
int leaf_load(int *p) { return *(volatile int *)p; }
int leaf_call(uintptr_t handle) { return callback(handle) + callback(handle); }
void leaf_value(pair p) {}
void leaf_address(pair *p) {}
void leaf_dozen(dozen *p) {}
void leaf_any(void *p) {}

// leaf_sleep returns how often a signal interrupted it.
int leaf_sleep(int ms) {
	int interrupted = 0;
	struct timespec left = {ms / 1000, ms % 1000 * 1000000L};
	while (ms > 0 && nanosleep(&left, &left) != 0) interrupted++;
	return interrupted;
}

// leaf_wait raises a flag, and waits for it to be raised further. It returns
// how often a signal interrupted it.
int leaf_wait(int *flag, int until) {
	int interrupted = 0;
	__atomic_add_fetch(flag, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(flag, __ATOMIC_SEQ_CST) < until) interrupted += leaf_sleep(1);
	return interrupted;
}
