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

int stay_and_call_back(int us) { return stay(us) + calledBack() + stay(us); }

typedef struct {
	int us, times;
} calls;

static void *caller(void *arg) {
	for (calls *c = arg; c->times > 0; c->times--)
		stay_and_call_back(c->us);
	return 0;
}

int call_back_from_new_thread(int us, int times) {
	pthread_t thread;
	return pthread_create(&thread, 0, caller, &(calls){us, times}) || pthread_join(thread, 0);
}

unsigned long thread_id(void) { return (unsigned long)pthread_self(); }
