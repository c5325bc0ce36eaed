//go:build cgo && unix

#include "_cgo_export.h"

#include <errno.h>
#include <time.h>

int study_calls;

void study_count(void *unused) {
	(void)unused;
	study_calls++;
}

static int64_t now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static void stay(int64_t ns) {
	struct timespec left = {.tv_nsec = ns};
	while (nanosleep(&left, &left) != 0 && errno == EINTR) {
	}
}

study_took study_stay_twice(study_call call) {
	int64_t began = now();
	stay(call.stay);
	int64_t woke = now();
	if (call.callback)
		studyCallback();
	if (call.push)
		((int (*)(void *, const void *, size_t))call.push)(call.context, &woke, sizeof woke);
	int64_t half_way = now() - woke;
	stay(call.stay);
	return (study_took){half_way, now() - began};
}
