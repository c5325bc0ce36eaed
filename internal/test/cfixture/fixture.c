#include "fixture.h"
#include "_cgo_export.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int (*push_fn)(void *, const void *, size_t);

static void produce(fx_producer *p);

#ifdef _WIN32
#include <windows.h>

int64_t fx_now(void) {
	LARGE_INTEGER count, hertz;
	QueryPerformanceCounter(&count);
	QueryPerformanceFrequency(&hertz);
	return (int64_t)((double)count.QuadPart / hertz.QuadPart * 1e9);
}

void fx_sleep_for(int64_t ns) { Sleep((DWORD)((ns + 999999) / 1000000)); }
uint64_t fx_thread(void) { return GetCurrentThreadId(); }

static DWORD WINAPI run(void *p) {
	produce(p);
	return 0;
}

int fx_start(fx_producer *p) {
	p->thread = (uintptr_t)CreateThread(NULL, 0, run, p, 0, NULL);
	return p->thread ? 0 : (int)GetLastError();
}

void fx_join(fx_producer *p) {
	WaitForSingleObject((HANDLE)p->thread, INFINITE);
	CloseHandle((HANDLE)p->thread);
}

static void be_cancelled(void) {}
static int64_t cpu_time(void) { return fx_now(); }
#else
#include <pthread.h>
#include <time.h>

int64_t fx_now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

static int64_t cpu_time(void) {
	struct timespec t;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

void fx_sleep_for(int64_t ns) {
	struct timespec t = {ns / 1000000000, ns % 1000000000};
	while (nanosleep(&t, &t) != 0 && errno == EINTR) {
	}
}

uint64_t fx_thread(void) { return (uintptr_t)pthread_self(); }

static void *run(void *p) {
	produce(p);
	return NULL;
}

int fx_start(fx_producer *p) {
	pthread_t t;
	int err = pthread_create(&t, NULL, run, p);
	if (!err)
		p->thread = (uintptr_t)t;
	return err;
}

void fx_join(fx_producer *p) { pthread_join((pthread_t)p->thread, NULL); }

static void be_cancelled(void) {
#ifdef PTHREAD_CANCEL_DISABLE
	pthread_cancel(pthread_self());
#endif
}
#endif

void fx_nothing(void *arg) { (void)arg; }

int64_t fx_add_values(int64_t a, int64_t b) { return a + b; }
int64_t fx_add_unchecked(int64_t a, int64_t b) { return a + b; }

void fx_add(void *arg) {
	int64_t *a = arg;
	a[2] = a[0] + a[1];
}

void fx_count(void *arg) {
	static _Atomic int64_t calls;
	int64_t *a = arg;
	a[0] = ++calls;
	a[1] = (int64_t)fx_thread();
}

void fx_sleep(void *arg) { fx_sleep_for(*(int64_t *)arg); }

void fx_spin(void *arg) {
	for (int64_t end = cpu_time() + *(int64_t *)arg; cpu_time() < end;) {
	}
}

void fx_gate(void *arg) {
	_Atomic int32_t *g = arg;
	g[0]++;
	while (!g[1])
		fx_sleep_for(500000);
	g[2]++;
}

void fx_write(void *arg) {
	int32_t *a = arg;
	a[1] = (int32_t)write(a[0], "x", 1);
}

void fx_fail(void *arg) {
	if (*(int32_t *)arg)
		errno = *(int32_t *)arg;
}

size_t fx_sum_values(const uint8_t *data, size_t len) {
	size_t sum = 0;
	for (size_t i = 0; i < len; i++)
		sum += data[i];
	return sum;
}

void fx_sum(void *arg) {
	struct {
		uint8_t *data;
		size_t len, cap, sum;
	} *a = arg;
	a->sum = fx_sum_values(a->data, a->len);
}

void fx_mix(void *arg) {
	char text[4096];
	double *a = arg;
	memset(text, 0xff, sizeof text);
	snprintf(text, sizeof text, "%.1f", a[0] * 2);
	a[1] = strtod(text, NULL);
}

// Lets p's array escape. Otherwise clang keeps only the elements that are used,
// even of a volatile one.
static void escape(volatile char *p) { __asm__ volatile("" : : "r"(p) : "memory"); }

static __attribute__((noinline)) int64_t descend(int64_t bytes) {
	volatile char frame[1000];
	escape(frame);
	frame[0] = frame[sizeof frame - 1] = 1;
	return (bytes > 1024 ? descend(bytes - 1024) : 0) + frame[0];
}

void fx_stack(void *arg) { descend(*(int64_t *)arg); }

void fx_big_frame(void *arg) {
	volatile char frame[*(int64_t *)arg];
	escape(frame);
	frame[0] = 1;
	*(int64_t *)arg = frame[0];
}

void fx_abort(void *arg) {
	(void)arg;
	abort();
}

void fx_overrun(void *p) {
	volatile char *frame = __builtin_frame_address(0);
	for (int64_t i = 0; i < *(int64_t *)p; i++)
		frame[i] = 'x';
	__builtin_trap();
}

void fx_trap(void *arg) {
	(void)arg;
	__builtin_trap();
}

void fx_frame(void *arg) { *(uintptr_t *)arg = (uintptr_t)__builtin_frame_address(0); }

void fx_call_go(void *arg) { goCall(*(uintptr_t *)arg); }

void fx_push(void *arg) {
	struct {
		push_fn push;
		void *context, *msg;
		size_t n, result;
	} *a = arg;
	a->result = (size_t)a->push(a->context, a->msg, a->n);
}

static void produce(fx_producer *p) {
	struct {
		fx_event event;
		uint8_t extra[256];
	} m;
	if (p->cancelled)
		be_cancelled();
	for (uint32_t seq = 0; seq < p->count;) {
		if (p->pause)
			fx_sleep_for(p->pause);
		uint32_t extra = seq % (p->max_extra + 1);
		memset(m.extra, (uint8_t)seq, extra);
		m.event = (fx_event){p->id, seq, p->took ? fx_now() : 0};
		int result = 0;
		if (p->push)
			result = ((push_fn)p->push)(p->context, &m, sizeof m.event + extra);
		else
			goEvent(p->handle, m.event.sent);
		if (p->took)
			p->took[seq] = fx_now() - m.event.sent;
		if (result > 1)
			return;
		p->accepted += result == 0;
		p->full += result == 1;
		if (result == 1 && p->retry)
			fx_sleep_for(10000);
		else
			seq++;
	}
}
