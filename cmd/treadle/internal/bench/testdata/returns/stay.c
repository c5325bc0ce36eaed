#include "_cgo_export.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

// stay sleeps, and returns the time at which it woke.
int64_t stay(int64_t ns) {
	struct timespec left = {.tv_nsec = ns};
	while (nanosleep(&left, &left) != 0 && errno == EINTR) {
	}
	return now();
}

int64_t stay_twice(int64_t ns) {
	arrived(stay(ns));
	return stay(ns);
}

static void *call_back(void *ns) {
	while (arrived(stay(*(int64_t *)ns))) {
	}
	return 0;
}

// start_caller starts a thread that calls back until Go tells it to stop.
int start_caller(int64_t ns) {
	static int64_t stay_ns;
	if (stay_ns == 0)
		stay_ns = ns;
	pthread_t thread;
	return pthread_create(&thread, 0, call_back, &stay_ns);
}
