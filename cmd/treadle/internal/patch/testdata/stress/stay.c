#include "_cgo_export.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

int stay(int us) {
	struct timespec left = {.tv_nsec = us * 1000L};
	while (us > 0 && nanosleep(&left, &left) != 0 && errno == EINTR) {
	}
	return us;
}

// nap is for stays that are always long.
int nap(int us) { return stay(us); }

static long cpu(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

int burn(int us) {
	for (long end = cpu() + us; cpu() < end;) {
	}
	return us;
}

int load(int *p) { return *(volatile int *)p; }

int stay_and_call_back(int us, uintptr_t handle) { return stay(us) + calledBack(handle) + stay(us); }

typedef struct {
	int us;
	uintptr_t handle;
} calls;

static void *caller(void *arg) {
	calls *c = arg;
	stay_and_call_back(c->us, c->handle);
	calledBack(c->handle); // and the thread ends at once
	return 0;
}

int call_back_from_new_thread(int us, uintptr_t handle) {
	pthread_t thread;
	return pthread_create(&thread, 0, caller, &(calls){us, handle}) || pthread_join(thread, 0);
}

unsigned long thread_id(void) { return (unsigned long)pthread_self(); }
